"""Score the verdicts on recorded runs of identical code, with slowdowns put in afterwards, by length of baseline.

    python -m benchmarks.verdicts [NOISE.csv...]     default: those in recordings/

A false alarm is an unchanged run with any case called slower. A slowdown multiplies a tenth of the cases.
"""

import math
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import opwatch
from benchmarks import recorded
from opwatch.analysis import levels, noise, segments, steps
from opwatch.analysis.policy import STEP_FLOOR, Policy
from opwatch.analysis.timings import keep, pool

FACTORS, TOUCHED_SHARE = (1.1, 1.2, 1.5, 2.0), 0.1
FIRST_JUDGED = 20  # so that every length of baseline judges the same runs

Trial = tuple[levels.Levels, list[str]]


def slower(table: levels.Levels, families: list[str], added: np.ndarray) -> np.ndarray:
    extra = np.zeros(table.low.shape)
    extra[-1] = added
    times = {name: getattr(table, name) + extra for name in ("low", "median", "high", "mean_low")}
    found = noise.estimate(replace(table, **times), families)
    return np.asarray(found.new - found.base > np.maximum(found.up, Policy().least()))


def report(title: str, trials: Sequence[Trial]) -> None:
    rng = np.random.default_rng(0)
    alarms = sum(slower(table, families, np.zeros(len(families))).any() for table, families in trials)
    caught = []
    for factor in FACTORS:
        hits = []
        for table, families in trials:
            touched = rng.permutation(len(families)) < TOUCHED_SHARE * len(families)
            hits += slower(table, families, math.log(factor) * touched)[touched].tolist()
        caught.append(f"{np.mean(hits):.0%}")
    print(f"| {title} | {alarms} of {len(trials)} | {' | '.join(caught)} |", flush=True)


def windows(recordings: Sequence[Trial], runs: int) -> list[Trial]:
    return [
        (table[max(0, last - runs) : last + 1], families)
        for table, families in recordings
        for last in range(FIRST_JUDGED, len(table.low))
    ]


def collected() -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        store = opwatch.Store(Path(folder) / "store.duckdb")
        for number, text in enumerate(recorded.matrix_runs()):
            (Path(folder) / f"{number}.jsonl").write_text(text, encoding="utf-8")
            opwatch.import_logs(store, Path(folder) / f"{number}.jsonl")
        timings = pool(store.measurements())
        runs = [keep(timings, {"run": [run]}) for run in store.runs()["run"]]
    return levels.of_timings(*runs), [timing.family for timing in runs[0]]


def false_changes(table: levels.Levels) -> int:
    found = steps.find(segments.find(table.level, table.least_noise), math.log1p(STEP_FLOOR))
    return sum(step.kind in steps.LASTING for step in found)


def main() -> None:
    paths = list(map(Path, sys.argv[1:])) or sorted(recorded.FOLDER.glob("noise-*"))
    sampled = [recorded.noise(path) for path in paths]
    print(f"| Evidence | False alarms | {' | '.join(f'{factor:g}× caught' for factor in FACTORS)} |")
    report("One process, 20 to 59 runs", windows(sampled, 60))
    for runs in (10, 5, 1):
        report(f"One process, {runs} run{'s' * (runs > 1)}", windows(sampled, runs))
    report("One number a case, 1 run", windows([recorded.noise(path, one_number=True) for path in paths], 1))
    table, families = collected()
    count = len(table.low)
    for runs in (count - 1, 4, 1):
        # Each run is judged against those before it, with the last run coming before the first.
        gaps = range(1, count) if runs == 1 else [1]
        rows = [[(last - gap * back) % count for back in range(runs, -1, -1)] for last in range(count) for gap in gaps]
        report(f"Collected, {runs} run{'s' * (runs > 1)}", [(table[own], families) for own in rows])
    found, series = sum(false_changes(own) for own, _ in sampled), sum(len(names) for _, names in sampled)
    print(f"Changes in identical code: {found} in {series} histories; {false_changes(table)} in the collected ones")


if __name__ == "__main__":
    main()
