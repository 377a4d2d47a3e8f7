"""The Markdown tables that NVBench prints."""

import re

from parsers import naming, numbers, nvbench, units
from parsers.blocks import Blocks
from parsers.records import Log, Options
from parsers.tables import finding, words
from parsers.text import Text, describe_lines

TITLE = "NVBench console output"

HEADER = re.compile(r"Samples \| CPU Time \| Noise \| GPU Time")
GPU = re.compile(r"#+ \[(\d{1,3})\] (.+)")
BENCHMARK = re.compile(r"## (.+)")
TIMES = {"GPU Time": "cold", "Batch GPU": "hot"}


def matches(text: Text) -> bool:
    return "GPU Time" in text and any(map(HEADER.search, text.spaced))


def parse(text: Text, options: Options) -> Log:
    tables, unfit = finding.find(text)
    blocks, benchmark, gpu, gpus = Blocks(), "unnamed op", 0, dict[str, None]()
    for table in tables:
        for line in table.above:
            if device := GPU.fullmatch(line):
                gpu, gpus[device[2]] = int(device[1]), None
            elif (heading := BENCHMARK.fullmatch(line)) and heading[1].lower() not in ("before", "after"):
                benchmark = heading[1]
            elif line != "# Benchmark Results":
                blocks.caption(line)
        blocks.header()
        if "Samples" not in table.header:
            continue
        for number, cells in table.rows:
            leading = zip(table.header, cells[: table.header.index("Samples")], strict=False)
            axes = {
                name: cell for name, cell in leading if not words.SIZE_UNIT.search(cell) and not cell.endswith(" B")
            }
            state = " ".join(f"{name}={cell}" for name, cell in axes.items())
            for name, cell in zip(table.header, cells, strict=True):
                if name in TIMES and (figure := numbers.quantity(cell)) and figure.unit:
                    fields = {name: words.value(cell) for name, cell in axes.items()}
                    measurement = nvbench.case(benchmark, state, fields, gpu, TIMES[name])
                    units.set_time(measurement, numbers.plain(figure.number, False), figure.unit)
                    blocks.add(measurement)
                elif name in TIMES and cell:
                    unfit.append(number)
    log = blocks.log()
    for run in log.runs:
        run.machine = naming.machine(None, None, ", ".join(gpus))
    log.skipped += describe_lines(unfit, "a row that is cut short or does not fit the header")
    return log
