"""Printed torch.utils.benchmark Measurements. The time is already per run."""

import re

from parsers import naming, units, values
from parsers.blocks import Blocks
from parsers.records import Log, Measurement, Options
from parsers.tables import words
from parsers.text import Text, describe_lines

TITLE = "torch.utils.benchmark Measurement output"

OPENING = re.compile(r"<torch\.utils\._?benchmark\.[\w.]*?(\w+) object at 0x")
TIME = re.compile(rf"(?:Median: )?({units.NUMBER}) ({units.UNIT})")
COUNTS = re.compile(r"\d+ (?:measurements?, \d+ runs|runs per measurement)[^,]*, (\d+) threads?")
IGNORED = ("IQR:", "WARNING: Interquartile", "This could indicate", "This suggests")
CALLED = re.compile(r"([A-Za-z_]\w*+)\(")


def matches(text: Text) -> bool:
    return "Measurement object at" in text or ("measurement" in text and any(map(COUNTS.match, text.spaced)))


def parse(text: Text, options: Options) -> Log:
    blocks = Blocks()
    body: list[str] = []
    opened, kind = 0, "Measurement"
    unfinished, counted = [], []
    for number, line in enumerate(text.spaced, 1):
        counts = COUNTS.match(line)
        if counts:
            if kind != "Measurement":
                counted.append(opened)
            elif measurement := _measurement(body, int(counts[1]), trimmed=not opened):
                blocks.add(measurement)
            else:
                unfinished.append(opened or number)
            body, opened, kind = [], 0, "Measurement"
        if opening := OPENING.search(line):
            unfinished += [opened] * bool(opened)
            for earlier in [] if opened or counts else [*body, line[: opening.start()].strip("[, ")]:
                if earlier:
                    blocks.text(number, earlier)
            body, opened, kind = [], number, opening[1]
        elif not counts and not line.startswith(IGNORED):
            body.append(line)
    log = blocks.log()
    log.skipped += describe_lines(counted, "instruction counts, which are not times")
    log.skipped += describe_lines(unfinished + [opened] * bool(opened), "a measurement that is cut short")
    return log


def _measurement(body: list[str], threads: int, trimmed: bool) -> Measurement | None:
    """`trimmed` of its opening line, a block begins after the last blank one before its title."""
    time = TIME.fullmatch(body[-1]) if body else None
    ends = next((place for place, line in enumerate(body) if line.startswith("setup:")), len(body) - 1)
    title = "\n".join(body[:ends]).strip()
    lines = (title.rpartition("\n\n")[2] if trimmed else title).split("\n")
    if not time or not title:
        return None
    name = values.mask_addresses(" ".join(filter(None, lines)))
    called = CALLED.findall(name)
    label, _, sub_label = lines[0].partition(": ")
    if called and not sub_label and (len(lines) > 1 or re.match(r"[\w.( =*@+-]+\(", name)):
        op, fields = called[0] if len(called) == 1 else name, {"statement": name} if len(called) == 1 else {}
        measurement = naming.from_fields(name, op, dict(fields))
    else:
        inside, rest = words.fields_in(sub_label)
        measurement = naming.from_fields(
            name, values.mask_addresses(label), inside | ({"input": words.value(rest)} if rest else {})
        )
        measurement.impl = values.mask_addresses(" ".join(filter(None, lines[1:]))) or None
    measurement.settings["threads"] = threads
    if setup := " ".join(filter(None, body[ends:-1])).removeprefix("setup:").strip():
        measurement.name = f"{name} · setup: {setup}"  # which tells two sizes of one statement apart
    units.set_time(measurement, time[1], time[2])
    return measurement
