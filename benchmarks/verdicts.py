"""Score the verdicts on real noise: runs of identical code, with slowdowns put in afterwards.

    python benchmarks/verdicts.py            collects 10 runs first, in about 22 minutes
    python benchmarks/verdicts.py FILE...    uses run files that you have

Every ordered pair of runs is one trial of each scenario. A trial is a false alarm if any untouched
case is called slower. Exits 1 if whole collected runs give false alarms in over 7.5% of the trials.
"""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import opwatch
from opwatch import collecting
from opwatch.analysis import noise, verdicts
from opwatch.analysis.timings import Timing, keep, pool

RUNS, TOUCHED_SHARE, FACTORS, MOST_FALSE_ALARMS = 10, 0.05, (1.0, 1.5, 2.0, 3.0), 0.075


def first_process(timing: Timing) -> Timing:
    first = timing.processes == timing.processes[0]
    return replace(timing, samples=timing.samples[first], processes=timing.processes[first])


def one_number(timing: Timing) -> Timing:
    return replace(timing, samples=first_process(timing).samples.min(keepdims=True), processes=np.zeros(1, int))


EVIDENCE: dict[str, Callable[[Timing], Timing]] = {
    "collected runs": lambda timing: timing,
    "one process's samples": first_process,
    "one number a case": one_number,
}


def score(runs: list[list[Timing]], factor: float) -> tuple[float, float]:
    """The share of trials with a false alarm, and the share of touched cases that were caught."""
    rng = np.random.default_rng(0)
    alarms, caught = [], []
    for base, new in itertools.permutations(runs, 2):
        touched = rng.permutation(len(new)) < (TOUCHED_SHARE * len(new) if factor > 1 else 0)
        slowed = [replace(t, samples=t.samples * factor) if hit else t for t, hit in zip(new, touched, strict=True)]
        found = noise.estimate(base, slowed, [timing.family for timing in new])
        slower = np.array([case.verdict == "slower" for case in verdicts.judge(found, np.zeros(len(new)))])
        alarms.append(slower[~touched].any())
        caught += slower[touched].tolist()
    return float(np.mean(alarms)), float(np.mean(caught or [0]))


def load(files: list[str], folder: Path) -> list[list[Timing]]:
    if not files:
        files = [str(folder / f"{number}.jsonl") for number in range(RUNS)]
        for file in files:
            subprocess.run([*collecting.COMMAND, "--device=cpu", f"--output={file}"], check=True)
    store = opwatch.Store(folder / "store.duckdb")
    opwatch.import_logs(store, files)
    timings = pool(store.measurements())
    return [keep(timings, {"run": [run]}) for run in store.runs()["run"]]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        runs = load(sys.argv[1:], Path(folder))
    print(f"{len(runs)} runs of {len(runs[0])} cases; false alarms / caught")
    worst = {}
    for name, reduce in EVIDENCE.items():
        reduced = [list(map(reduce, run)) for run in runs]
        scores = {factor: score(reduced, factor) for factor in FACTORS}
        print(f"{name:22}", *(f"x{f:g}: {alarms:5.1%} / {caught:3.0%}  " for f, (alarms, caught) in scores.items()))
        worst[name] = max(alarms for alarms, _ in scores.values())
    return int(worst["collected runs"] > MOST_FALSE_ALARMS)


if __name__ == "__main__":
    sys.exit(main())
