"""The console output of PyTorch's operator_benchmark."""

import re
from dataclasses import dataclass

from parsers import operator_benchmark, units
from parsers.blocks import Blocks, side_of
from parsers.records import Log, Measurement, Options
from parsers.text import Text, describe_lines

TITLE = "operator_benchmark console output"

BANNER = re.compile(r"# (PyTorch(/Caffe2)? Operator Micro-benchmarks|Tag : |-{10})")
FIELD = re.compile(r"# (?:Benchmarking (PyTorch|Caffe2):? (\S+)$|(Mode|Name|Input|Input Shape): ?(.*))")
TIME = re.compile(
    rf"(?P<run>Run: \d+, )?(?:(?P<direction>Forward|Backward) )?"
    rf"Execution Time \((?P<unit>{units.UNIT})\) ?: (?P<time>{units.NUMBER})(?!,\d| ?(?!(?P=unit)){units.UNIT}\b)"
)
METRIC = re.compile(rf"(Peak Memory \(KB\)|Memory Bandwidth \(GB/s\)) : ({units.NUMBER})")
DECIMALS = 3


@dataclass(slots=True)
class _Record:
    """The lines above a time. Name cannot be split, as keys hold underscores: Input has the params."""

    framework: str | None = None
    op: str | None = None
    mode: str | None = None
    name: str | None = None
    inputs: str | None = None
    last: Measurement | None = None


def matches(text: Text) -> bool:
    return "Execution Time" in text and any(map(TIME.search, text.spaced))


def parse(text: Text, options: Options) -> Log:
    blocks, record = Blocks(), _Record()
    nameless: list[int] = []
    unfinished: list[int] = []
    opened_at = None
    for number, line in enumerate(text.spaced, 1):
        if not line:
            continue
        if field := FIELD.search(line):
            framework, op, key, value = field.groups()
            if op:
                unfinished += [opened_at] if opened_at else []
                record, opened_at = _Record(framework, op), number
                continue
            if record.last:  # the log was trimmed of its Benchmarking lines
                record = _Record()
            setattr(record, "inputs" if key[0] == "I" else key.lower(), value)
        elif time := TIME.search(line):
            prefix = line[: time.start()].strip(" :[]()")
            prefix = prefix if prefix and side_of(prefix) else ""
            if number == text.open_line and _is_cut_short(time, line, text):
                opened_at = opened_at or number
            elif (record.name or record.inputs) and (record.last is None or time["run"] or prefix):
                record.last, opened_at = _measurement(record, time), None
                blocks.add(record.last, prefix or None)
            else:  # a record has more than one time only as "Run: 1, ..." or under a prefix such as "NEW"
                nameless.append(number)
        elif (metric := METRIC.match(line)) and record.last:
            record.last.metrics[metric[1]] = float(metric[2])
        elif BANNER.search(line):
            blocks.header()
        elif opened_at is None:  # inside a record, it is the op's own output
            blocks.text(number, line)
    log = blocks.log()
    log.skipped += describe_lines(nameless, "a time with no '# Name:' or '# Input:' line above it")
    log.skipped += describe_lines(
        unfinished + ([opened_at] if opened_at else []), "a benchmark that printed no time, or only part of one"
    )
    return log


def _is_cut_short(time: re.Match[str], line: str, text: Text) -> bool:
    first = next(found for other in text.spaced if (found := TIME.search(other)))
    decimals = [len(found["time"].partition(".")[2]) for found in (time, first)]
    return time.end() == len(line) and decimals[0] < decimals[1] == DECIMALS


def _measurement(record: _Record, time: re.Match[str]) -> Measurement:
    name = record.name or f"{record.op or ''} {record.inputs}".strip()
    measurement = operator_benchmark.case(
        name, record.op, record.inputs, time["direction"], record.framework, record.mode
    )
    units.set_time(measurement, time["time"], time["unit"])
    return measurement
