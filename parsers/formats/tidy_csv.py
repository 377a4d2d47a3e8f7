"""Tidy CSV, the format for anything else: one sample a row, under `name` and `seconds`."""

import csv
import re
from collections import defaultdict

from parsers import naming, tables, units, values
from parsers.errors import OpwatchError
from parsers.records import Log, Measurement, Options, Run
from parsers.text import describe_lines

NAME = "tidy-csv"
TITLE = "tidy CSV"

RUN_COLUMNS = ("run", "time", "machine", "branch", "commit")
KNOWN_COLUMNS = (*RUN_COLUMNS, "name", "device", "dtype", "impl", "seconds")
DELIMITERS = ",;\t|"
HEADER_WITHIN = 20  # lines; a title may stand above it
MISSING = {"", "nan", "na", "n/a", "null", "none", "-"}


def matches(text: str) -> bool:
    return _find_header(text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]) is not None


def parse(text: str, options: Options) -> Log:
    lines = text.split("\n")
    found = _find_header(lines[:HEADER_WITHIN])
    if found is None:
        raise OpwatchError("a tidy CSV needs a header with the columns name and seconds.")
    header, rows = _rows(lines, *found)
    at = header.index("seconds")
    # A spreadsheet that separates with semicolons writes decimal commas.
    commas = found[1] == ";" or tables.uses_decimal_commas([row[at] for _, row in rows])
    samples: dict[tuple[str, ...], list[float]] = defaultdict(list)
    untimed = []
    for number, row in rows:
        cell, row[at] = row[at], ""
        if cell.lower() in MISSING:
            untimed.append(number)
        else:
            samples[tuple(row)].append(_seconds(cell, commas and "," in cell, number))
    # Typed, "2.1" and "2.10" would be one value, so a column that holds both stays text.
    distinct = [set(column) for column in zip(*samples, strict=True)]
    as_text = {
        name for name, cells in zip(header, distinct, strict=False) if len(set(map(values.parse, cells))) < len(cells)
    }
    runs: dict[tuple[str, ...], Run] = {}
    for key, times in samples.items():
        cells = {column: cell for column, cell in zip(header, key, strict=True) if column and cell}
        run_key = tuple(cells.get(column, "") for column in RUN_COLUMNS)
        if run_key not in runs:
            runs[run_key] = _run(cells)
        runs[run_key].measurements.append(_measurement(cells, times, as_text))
    log = Log(list(runs.values()), skipped=describe_lines(untimed, "no value under seconds"))
    if extra := [column for column in header if column and column not in KNOWN_COLUMNS]:
        log.warnings.append(f"read as parameters, so rows that differ in them are different cases: {', '.join(extra)}")
    return log


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    for position, line in enumerate(lines):
        for delimiter in DELIMITERS:
            if "seconds" in line.lower() and {"name", "seconds"} <= set(tables.cells(line.lower(), delimiter)):
                return position, delimiter
    return None


def _rows(lines: list[str], start: int, delimiter: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    reader = csv.reader((line + "\n" for line in lines[start:]), delimiter=delimiter, skipinitialspace=True)
    printed = [name.strip() for name in next(reader)]
    header = [name.lower() if name.lower() in KNOWN_COLUMNS else name for name in printed]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise OpwatchError(f"the header has the column {twice[0]!r} twice. Remove or rename one.")
    name_at, rows = header.index("name"), []
    for raw in reader:
        row, number = [cell.strip() for cell in raw], start + reader.line_num
        if row == printed or not "".join(row).strip("-:"):  # files joined with cat, a rule, an empty row
            continue
        if len(row) < len(header) or any(row[len(header) :]):
            raise OpwatchError(
                f"line {number} has {len(row)} cells and the header has {len(header)}. "
                f"Complete the row, or put quotes around a cell that holds {delimiter!r}."
            )
        if not row[name_at]:
            raise OpwatchError(f"line {number} has no name. Give it one, or remove the row.")
        # A column with no heading is a data frame's index, and tells no cases apart.
        rows.append((number, [cell if column else "" for column, cell in zip(header, row, strict=False)]))
    return header, rows


def _seconds(cell: str, decimal_commas: bool, line: int) -> float:
    number = tables.plain_number(cell, decimal_commas=True) if decimal_commas else cell
    if not re.fullmatch(units.NUMBER, number):
        raise OpwatchError(
            f"line {line} has {cell!r} under seconds. Write seconds per call as in 0.00125, with no unit."
        )
    return float(number)


def _run(cells: dict[str, str]) -> Run:
    return Run(
        label=cells.get("run"),
        heading=cells.get("commit", "")[:12] or cells.get("time") or cells.get("machine") or cells.get("branch"),
        time=units.parse_date(cells["time"]) if "time" in cells else None,
        machine=cells.get("machine"),
        branch=cells.get("branch"),
        commit=cells.get("commit"),
    )


def _measurement(cells: dict[str, str], samples: list[float], as_text: set[str]) -> Measurement:
    extra = {
        key: cell if key in as_text else values.parse(cell)
        for key, cell in cells.items()
        if key not in (*RUN_COLUMNS, "name", "impl")
    }
    measurement = naming.from_name(cells["name"], extra)
    measurement.impl = cells.get("impl", measurement.impl)
    measurement.samples = samples
    return measurement
