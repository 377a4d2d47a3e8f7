"""Two runs, case by case."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from opwatch import wording
from opwatch.analysis import noise, pairing, runs, verdicts
from opwatch.analysis.timings import Timing, pool
from opwatch.store import Store, queries
from parsers.errors import OpwatchError

VERDICTS = ("slower", "unsure", "faster", "gone", "new", "same")  # as listed, worst first
NUMBERS = ("base_seconds", "new_seconds", "ratio", "low", "high", "detectable")
NOTABLE_SHIFT = 1.1
FEWEST_CASES_FOR_A_SHIFT = 5
OPS_LISTED = 8
FAILURES_LISTED = 3


@dataclass(frozen=True)
class Comparison:
    base: str  # the runs' ids
    new: str
    cases: pd.DataFrame  # worst first
    warnings: list[str]  # why the comparison may mislead
    notes: list[str]


def compare(store: Store, base: str, new: str) -> Comparison:
    """Judge each case of the run `new` against the run `base`. Each is an id or a label."""
    known = store.runs()
    (base_run, base_notes), (new_run, new_notes) = runs.find(known, base), runs.find(known, new)
    ids = [base_run["run"], new_run["run"]]
    timings = pool(queries.measurements(store.path, runs=ids))
    sides = [[timing for timing in timings if timing.run == run] for run in ids]
    matched = pairing.pair(sides[0], sides[1])
    if not matched.pairs:
        raise OpwatchError(
            f"{base_run['label']} and {new_run['label']} have no case in common. "
            f"The first holds {_contents(sides[0])}; the second holds {_contents(sides[1])}. "
            "Choose two runs of the same benchmarks."
        )
    failures = queries.failures(store.path, runs=ids) if base_run["failures"] or new_run["failures"] else None
    paired, found = _paired_rows(matched.pairs)
    rows = [
        *paired,
        *(_lone_row(timing, "gone", new_run, failures) for timing in matched.only_base),
        *(_lone_row(timing, "new", base_run, failures) for timing in matched.only_new),
    ]
    changes = runs.environment_changes(base_run, new_run)
    notes = [f"Changed between the runs: {pairing.describe(changes)}"] if changes else []
    if any(row["verdict"] == "slower" and not degrees for row, degrees in zip(paired, found.degrees, strict=True)):
        notes.append("With one process a side, a lone case can jump by chance. Repeat the runs before you act on one.")
    return Comparison(
        base=ids[0],
        new=ids[1],
        cases=pd.DataFrame(sorted(rows, key=_worst_first)),
        warnings=[
            *base_notes,
            *new_notes,
            *_warnings(base_run, new_run, matched, math.exp(found.shift)),
            *_failed(new_run, failures),
        ],
        notes=notes,
    )


def headline(cases: pd.DataFrame) -> str:
    counts = Counter(cases["verdict"])
    others = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS[1:] if counts[verdict])
    slower = (
        f"{counts['slower']:,} of {wording.count(len(cases), 'case')} slower"
        if counts["slower"]
        else "no case is slower"
    )
    return f"{slower} ({others})" if others else slower


def summary(cases: pd.DataFrame) -> list[str]:
    """Where the flags fall, and how small a slowdown the rest could have shown."""
    paired = cases.dropna(subset="ratio")
    ops = np.array(wording.distinct_titles(paired.drop(columns="params").to_dict("records")))
    lines = []
    for verdict in ("slower", "faster"):
        flagged = (paired["verdict"] == verdict).to_numpy()
        for op, count in Counter(ops[flagged].tolist()).most_common():
            ratios = paired["ratio"][flagged & (ops == op)]
            size = wording.interval(ratios.min(), ratios.max()) if count > 1 else wording.times(ratios.max())
            lines.append(f"{op}: {count} of {(ops == op).sum()} {verdict}, at {size} the time")
    if len(lines) > OPS_LISTED:
        lines[OPS_LISTED - 1 :] = [f"and {len(lines) - OPS_LISTED + 1} more ops"]
    if len(paired):
        lines.append(f"Noise hides a slowdown under {wording.times(paired['detectable'].median())} in the typical case")
    return lines


def _paired_rows(pairs: list[tuple[Timing, Timing]]) -> tuple[list[dict[str, Any]], noise.Noise]:
    bases, news = zip(*pairs, strict=True)
    found = noise.estimate(bases, news, [f"{timing.family} {timing.device}" for timing in news])
    rounding = np.array([sum(-math.log1p(-min(0.5, t.resolution / t.seconds / 2)) for t in pair) for pair in pairs])
    rows = [
        {**new.columns(), "base_seconds": math.exp(before), "new_seconds": math.exp(after), **asdict(judgement)}
        for new, before, after, judgement in zip(
            news, found.base, found.new, verdicts.judge(found, rounding), strict=True
        )
    ]
    return rows, found


def _lone_row(timing: Timing, verdict: str, other: runs.Run, failures: pd.DataFrame | None) -> dict[str, Any]:
    reason = f"Not in {other['label']}{', which is partial' * other['partial']}."
    if failures is not None:
        own = (failures["run"] == other["run"]) & (failures["case_id"] == timing.case_id)
        for failure in failures["reason"][own & failures["device"].isin([timing.device])]:
            reason = f"Failed in {other['label']}: {failure}"
    seconds = {"base_seconds" if verdict == "gone" else "new_seconds": timing.seconds}
    return {**timing.columns(), **dict.fromkeys(NUMBERS, math.nan), **seconds, "verdict": verdict, "reason": reason}


def _worst_first(row: dict[str, Any]) -> tuple[int, float]:
    size = 0 if math.isnan(row["ratio"]) else row["ratio"]
    return VERDICTS.index(row["verdict"]), size if row["verdict"] == "faster" else -size


def _warnings(base: runs.Run, new: runs.Run, matched: pairing.Pairing, shift: float) -> list[str]:
    warnings = [f"{run['label']} is partial: it was stopped before its end." for run in (base, new) if run["partial"]]
    if base["run"] == new["run"]:
        warnings.append("Both names mean the same run.")
    if matched.differences:
        warnings.append(
            f"The set-ups differ, so a flag need not be the code's doing. {pairing.describe(matched.differences)}."
        )
    if len(matched.pairs) >= FEWEST_CASES_FOR_A_SHIFT and not 1 / NOTABLE_SHIFT < shift < NOTABLE_SHIFT:
        warnings.append(
            f"The whole run moved: its typical op takes {wording.times(shift)} the time. "
            "A new build can do that, and so can the machine's load. Repeat the base to tell which."
        )
    return warnings


def _failed(run: runs.Run, failures: pd.DataFrame | None) -> list[str]:
    if failures is None or not run["failures"]:
        return []
    own = failures[failures["run"] == run["run"]]
    listed = "; ".join(
        [*(own["name"] + ": " + own["reason"])[:FAILURES_LISTED], *["..."] * (len(own) > FAILURES_LISTED)]
    )
    return [f"{wording.count(len(own), 'case')} failed in {run['label']}. {listed}"]


def _contents(timings: list[Timing]) -> str:
    kinds = list(dict.fromkeys(f"{t.family} ({t.dtype or 'dtype unknown'}, {t.series_name})" for t in timings))
    return ", ".join(kinds[:3] + ["..."] * (len(kinds) > 3)) or "no times"
