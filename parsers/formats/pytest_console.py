"""pytest-benchmark's table. Each group has its own unit."""

import re

from parsers import naming, numbers, units
from parsers.blocks import Blocks
from parsers.records import Log, Options
from parsers.text import Text, describe_lines

TITLE = "pytest-benchmark console output"

HEADER = re.compile(rf"Name \(time in ({units.UNIT})\) (.+)")
FIGURE = re.compile(r"[\d,.;]+")
RELATIVE = re.compile(r" \((?:[\d.]++|>1000\.0|inf)\)(?= |$)")
SAVED_RUN = re.compile(r"(.+) \((NOW|\d{4}_\S*)\)")  # under --benchmark-compare
TYPICAL = ("Median", "Mean", "Min")


def matches(text: Text) -> bool:
    return "(time in " in text and any(map(HEADER.match, text.spaced))


def parse(text: Text, options: Options) -> Log:
    blocks, unit, names, unfit = Blocks(), "", list[str](), []
    oldest = min(re.findall(r" \((\d{4}_[^\s()]*+)\)", text.whole), default=None)
    for number, line in enumerate(text.spaced, 1):
        cells = RELATIVE.sub("", line).split(" ")
        name, figures = " ".join(cells[: -len(names)]), cells[-len(names) :]
        column = next((names.index(statistic) for statistic in TYPICAL if statistic in names), None)
        if header := HEADER.match(line):
            unit, names = header[1], re.sub(r" \(\S+\)", "", header[2]).split(" ")
            blocks.header()
        elif (
            name
            and column is not None
            and all(map(FIGURE.fullmatch, figures))
            and (figure := numbers.quantity(figures[column]))
        ):
            saved = SAVED_RUN.fullmatch(name)
            measurement = naming.from_test(saved[1] if saved else name)
            units.set_time(measurement, numbers.plain(figure.number, False), unit)
            if names[column] == "Min":
                measurement.assumed["statistic"] = "the minimum, since no median or mean is printed"
            blocks.add(measurement, saved and saved[2], saved and ("base" if saved[2] == oldest else saved[2]))
        elif names and line.startswith("test") and len(cells) > 1 and FIGURE.fullmatch(cells[1]):
            unfit.append(number)
        elif line and not line.startswith("--"):
            blocks.text(number, line)
    log = blocks.log()
    log.skipped += describe_lines(unfit, "a row that is cut short or does not fit the header")
    return log
