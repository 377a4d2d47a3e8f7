"""What Google Benchmark's console, its JSON and TensorFlow's older harness have in common."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection

from parsers import dates, naming, units
from parsers.blocks import Blocks
from parsers.records import Log, Measurement
from parsers.text import Text

STATISTICS = ("mean", "median", "stddev", "cv", "min", "max", "BigO", "RMS")
AGGREGATE = re.compile(rf"(.+)_({'|'.join(STATISTICS)})")
ENDS_IN_ARGUMENT = re.compile(r"[/:](?:-?\d+[kMG]?|real_time|manual_time|process_time)$")
ABBREVIATED = re.compile(r"(?<=[/:])(\d{1,9})([kMG])(?=/|$)")  # old versions print 4096 as 4k
STANDS_IN = ("median", "mean")  # in order of preference, for a case that has no repetition rows
CONTEXT = re.compile(r"Running |Run on |CPU Caches:|CPU: |L\d (Data|Instruction|Unified) |Load Average:|WARNING\*\*\*")
# The header of two columns of times, which look like a time and a CPU time or a count of iterations.
COMPARISON = re.compile(
    r"(\S+ )?(base|old|before|was|main|master)\b\S*( \(\S+\))? (new|after|now|pr)\b|Benchmark .*\b(Base|New|Old)\b",
    re.IGNORECASE,
)
RULE = re.compile(r"-{5,}")


def lines(text: Text) -> list[str]:
    """Each line with single spaces, and without the quote or comment mark that pasting gave it."""
    return [line.lstrip("/#>* ") for line in text.spaced]


def read_context(line: str, blocks: Blocks) -> bool:
    """Take a line of the preamble. False if it is none."""
    if RULE.fullmatch(line):
        return True
    if not (CONTEXT.match(line) or dates.DATE.fullmatch(line)):
        return False
    blocks.time = dates.find(line) or blocks.time
    if cores := re.search(r"\((\d{1,6}) X [\d.]+ MHz", line):
        blocks.environment["cores"] = int(cores[1])
    if line.startswith("CPU: "):
        blocks.environment["cpu"] = line.removeprefix("CPU: ")
    return True


def timed(name: str, number: str, unit: str | None, usual: str | None = "ns") -> Measurement:
    """A row that holds a time, or an aggregate of times: `fold_aggregates` tells them apart."""
    measurement = _named(name)
    units.set_time(measurement, number, unit, usual)
    return measurement


def failed(name: str, reason: str) -> Measurement:
    measurement = _named(name)
    measurement.failure = reason
    return measurement


def fold_aggregates(log: Log, known_plain: Collection[str] = ()) -> Log:
    """Drop the rows that summarise repetitions. A case with nothing else keeps its median or mean."""
    dropped = stood_in = 0
    for run in log.runs:
        plain = {row.name for row in run.measurements}
        aggregates: dict[str, set[str]] = defaultdict(set)
        for name in plain:
            if name.endswith(STATISTICS) and (match := AGGREGATE.fullmatch(name)):
                aggregates[match[1]].add(match[2])
        if not aggregates:
            continue
        kept = []
        for row in run.measurements:
            match = AGGREGATE.fullmatch(row.name)
            stem = row.name.rpartition("_")[0]
            if (
                not match
                and row.name not in aggregates
                and "stddev" in aggregates.get(stem, ())
                and ENDS_IN_ARGUMENT.search(stem)
            ):
                dropped += 1  # a statistic of the user's own, such as _iqr
            elif row.name in known_plain or not match or not _summarises(match[1], match[2], aggregates[match[1]]):
                kept.append(row)
            elif match[1] not in plain and match[2] == next((k for k in STANDS_IN if k in aggregates[match[1]]), None):
                case = _named(match[1])
                case.samples, case.resolution, case.metrics = row.samples, row.resolution, row.metrics
                case.unitless = row.unitless
                case.settings |= row.settings
                case.assumed |= {key: value for key, value in row.assumed.items() if key == "unit"}
                kept.append(case)
                stood_in += 1
            else:
                dropped += 1
        run.measurements = kept
    if dropped:
        log.skipped.append(f"{dropped} aggregate rows (mean, stddev and the like), which are not samples")
    if stood_in:
        log.warnings.append(f"{stood_in} cases print only aggregates: the median, else the mean, is their one sample")
    return log


def prefer_wall_time(log: Log) -> Log:
    """A table of CPU times is read only for the cases that no table gives the wall time of."""
    rows = [row for run in log.runs for row in run.measurements]
    on_the_wall = {row.name for row in rows if "clock" not in row.settings}
    for run in log.runs:
        run.measurements = [
            row for row in run.measurements if "clock" not in row.settings or row.name not in on_the_wall
        ]
    if dropped := len(rows) - sum(len(run.measurements) for run in log.runs):
        log.skipped.append(f"{dropped} CPU times of cases whose wall time is given too")
    return log


def _summarises(stem: str, kind: str, kinds: set[str]) -> bool:
    """`BM_reduce_mean` and `BM_reduce_max` are benchmarks, unless a `BM_reduce_stddev` gives them away."""
    return bool(ENDS_IN_ARGUMENT.search(stem)) or {"mean", "stddev"} <= kinds or kind in ("BigO", "RMS")


def _named(name: str) -> Measurement:
    return _known(name).copy()


@functools.lru_cache(maxsize=naming.NAMES_KEPT)
def _known(name: str) -> Measurement:
    measurement = naming.from_name(
        ABBREVIATED.sub(lambda size: str(int(size[1]) * 1024 ** " kMG".index(size[2])), name)
    )
    measurement.name = name
    return measurement
