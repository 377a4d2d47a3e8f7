"""The console output of PyTorch's operator_benchmark."""

import re
from dataclasses import dataclass

from parsers import naming, units, values
from parsers.blocks import Blocks, side_of
from parsers.records import Log, Measurement, Options, Value
from parsers.text import describe_lines, single_spaced

NAME = "opbench-console"
TITLE = "operator_benchmark console output"

BANNER = re.compile(r"# (PyTorch(/Caffe2)? Operator Micro-benchmarks|Tag : |-{10})")
OPENING = re.compile(r"# Benchmarking (PyTorch|Caffe2):? (\S+)$")
FIELD = re.compile(r"# (Mode|Name|Input|Input Shape): ?(.*)")
TIME = re.compile(
    rf"(?P<prefix>.*?)(?:Run: \d+, )?(?:(?P<direction>Forward|Backward) )?"
    rf"Execution Time \((?P<unit>{units.UNIT})\) ?: (?P<time>(?>{units.NUMBER}))(?!,\d| ?(?!(?P=unit)){units.UNIT}\b)"
)
METRIC = re.compile(rf"(Peak Memory \(KB\)|Memory Bandwidth \(GB/s\)) : ({units.NUMBER})")
GRADIENT = re.compile(r"_bwd(all|\d+)(?=_|$)")


@dataclass
class _Record:
    """The lines above a time. Name cannot be split, as keys hold underscores: Input has the params."""

    framework: str | None = None
    op: str | None = None
    mode: str | None = None
    name: str | None = None
    inputs: str | None = None
    last: Measurement | None = None


def matches(text: str) -> bool:
    return "Execution Time (" in text and any(map(TIME.match, single_spaced(text)))


def parse(text: str, options: Options) -> Log:
    blocks, record = Blocks(), _Record()
    nameless: list[int] = []
    unfinished: list[int] = []
    opened_at = None
    for number, line in enumerate(single_spaced(text), 1):
        if opening := OPENING.search(line):
            unfinished += [opened_at] if opened_at else []
            record, opened_at = _Record(framework=opening[1], op=opening[2]), number
        elif field := FIELD.search(line):
            record = _with_field(record, field[1], field[2])
        elif time := TIME.match(line):
            measurement = _measurement(record, time)
            if measurement is None:
                nameless.append(number)
                continue
            prefix = time["prefix"].strip(" :[]()")
            blocks.add(measurement, prefix if side_of(prefix) else None)
            record.last, opened_at = measurement, None
        elif (metric := METRIC.match(line)) and record.last:
            record.last.metrics[metric[1]] = float(metric[2])
        elif BANNER.search(line):
            blocks.header()
        elif line and opened_at is None:  # inside a record, it is the op's own output
            blocks.text(number, line)
    log = blocks.log()
    log.skipped += describe_lines(nameless, "a time with no '# Name:' or '# Input:' line above it")
    log.skipped += describe_lines(unfinished + ([opened_at] if opened_at else []), "a benchmark that printed no time")
    return log


def _with_field(record: _Record, key: str, value: str) -> _Record:
    if record.last:  # the log was trimmed of its Benchmarking lines
        record = _Record()
    setattr(record, "inputs" if key.startswith("Input") else key.lower(), value)
    return record


def _measurement(record: _Record, time: re.Match[str]) -> Measurement | None:
    if not (record.name or record.inputs) or _belongs_to_a_lost_record(record, time):
        return None
    name = record.name or f"{record.op or ''} {record.inputs}".strip()
    fields = _fields(record.inputs) if record.inputs else {}
    if gradient := GRADIENT.search(name):  # bwd1 and bwd2 share their Input line
        fields["gradient"] = values.parse(gradient[1])
    op = record.op if record.op and record.inputs else values.mask_addresses(name)
    measurement = naming.from_fields(name, op, fields, (time["direction"] or "forward").lower())
    units.set_time(measurement, time["time"], time["unit"])
    measurement.impl = record.framework
    if record.mode:
        measurement.settings["mode"] = record.mode.lower()
    if not time["direction"]:
        measurement.assumed["direction"] = "forward"
    quantised_or_typed = op.lower().startswith("q") or any("dtype" in key for key in fields)
    return measurement if quantised_or_typed else naming.assume(measurement, dtype="float32")


def _belongs_to_a_lost_record(record: _Record, time: re.Match[str]) -> bool:
    """A record has more than one time only as "Run: 1, ..." or under a prefix such as "NEW"."""
    return record.last is not None and "Run: " not in time[0] and not side_of(time["prefix"])


def _fields(inputs: str) -> dict[str, Value]:
    fields: dict[str, str] = {}
    key = "input"
    for part in values.split(inputs, ","):
        if keyed := re.match(r"\s*(\w+): (.*)", part):
            key = keyed[1]
            fields[key] = keyed[2]
        else:
            fields[key] = f"{fields[key]},{part}" if key in fields else part
    return {key: values.parse(text) for key, text in fields.items()}
