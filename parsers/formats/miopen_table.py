"""The ROCm-against-MIOpen tables of MIOpen's pull requests: two implementations in each row."""

import re
from dataclasses import dataclass, field, replace

from parsers import naming, tables, units, values
from parsers.blocks import Blocks
from parsers.errors import OpwatchError
from parsers.records import Log, Measurement, Options, Value
from parsers.text import describe_lines

NAME = "miopen-table"
TITLE = "MIOpen comparison table"

IMPLS = ("ROCm", "MIOpen")
FASTEST_KERNEL_NS = 500  # a launch alone takes longer
ALSO_ENGLISH = {"half", "double", "long"}
TOTALS = {"total", "sum", "average", "mean", "geomean"}
DELIMITERS = "|\t;, "
RATIO_HEADER = re.compile(r"imp[ro]{2}v|speed ?up|ratio\b|gain|rocm.*miopen|miopen.*rocm", re.IGNORECASE)
HEADER_UNIT = re.compile(rf"(?<![^\W_])(?<!')({units.UNIT})(?![^\W_])")
NOT_A_TIME = re.compile(r"/ ?s(ec)?\b|flop|bandwidth|throughput|mem(ory)?\b|\b[kmg]i?b\b|%", re.IGNORECASE)
CAPTION_UNIT = re.compile(rf"(?:\bin |\bunits?:? |(?<!\w)\()({units.UNIT}|(?:nano|micro|milli)?seconds)\b")
UNIT_WORDS = {"nanoseconds": "ns", "microseconds": "us", "milliseconds": "ms", "seconds": "s"}
TIME_CELL = re.compile(rf"(\d[\d,.]*(?:[ \u202f]\d{{3}}[\d,.]*)*(?:[eE][+-]?\d{{1,2}})?) ?({units.UNIT})?")
RULE = re.compile(r"[\s|:;,-]*")
OP_TITLE = re.compile(r"(?:implement|add)(?:ed|s)? (\w+)", re.IGNORECASE)
COLUMN_NAMES = {
    **dict.fromkeys(["op_name", "op", "operator", "operation"], "op"),
    **dict.fromkeys(["type", "data_type"], "dtype"),
    **dict.fromkeys(["is_contiguous", "contiguity", "cont"], "contiguous"),
    "dir": "direction",
}
CONTIGUITY = {"cont": True, "contiguous": True, "noncont": False, "noncontiguous": False, "uncont": False}


@dataclass
class _Table:
    header: list[str]
    delimiter: str
    time_columns: dict[str, int]
    captioned: dict[str, str]  # op, dtype and direction, as the lines above the table give them
    above: list[str] = field(default_factory=list)  # those lines
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def matches(text: str) -> bool:
    return any(re.search(r"\srocm\s+miopen\s", line, re.IGNORECASE) or _table(line, {}) for line in text.split("\n"))


def parse(text: str, options: Options) -> Log:
    found, unread = _tables(text)
    if not found:
        raise OpwatchError("the table's columns run together. Save it with tabs, pipes or commas between them.")
    blocks, unit = Blocks(), _captioned_unit(text) or options.unit
    decimal_commas = tables.uses_decimal_commas([number for table in found for number in _numbers(table)])
    untimed, disagreeing = [], []
    for table in found:
        for line in table.above:
            blocks.caption(line)
        blocks.header()
        for number, row in table.rows:
            pair = [m for impl in IMPLS if (m := _measurement(table, row, impl, unit, decimal_commas))]
            for measurement in pair:
                blocks.add(measurement)
            if len(pair) < len(IMPLS):
                untimed.append(number)
            elif not _ratio_agrees(table, row, *pair):
                disagreeing.append(number)
    log = blocks.log()
    log.skipped += describe_lines(unread, "a total, or a row that does not fit the header")
    log.skipped += describe_lines(untimed, "a cell holds no time")
    log.warnings += describe_lines(disagreeing, "the printed ratio is not ROCm / MIOpen. The times were kept")
    if ratios := {name: None for table in found for name in table.header if RATIO_HEADER.search(name)}:
        log.skipped.append(f"the ratio column ({', '.join(ratios)}), which is not a time")
    return log


def _numbers(table: _Table) -> list[str]:
    """Of the times and the ratios: "1,42" in a ratio shows that "600.548" is a whole number."""
    columns = [*table.time_columns.values(), *(i for i, name in enumerate(table.header) if RATIO_HEADER.search(name))]
    return [cell[1] for _, row in table.rows for column in columns if (cell := TIME_CELL.fullmatch(row[column]))]


def _captioned_unit(text: str) -> str | None:
    """From a sentence such as "All times in us", above or below the tables."""
    stated = {
        UNIT_WORDS.get(unit, unit)
        for line in text.split("\n")
        if not _table(line, {})
        for unit in CAPTION_UNIT.findall(line)
    }
    if len({units.POWERS[unit] for unit in stated}) > 1:
        raise OpwatchError("the captions state more than one unit. Import the tables one by one.")
    return next(iter(stated), None)


def _tables(text: str) -> tuple[list[_Table], list[int]]:
    found: list[_Table] = []
    unread: list[int] = []
    captioned: dict[str, str] = {}
    above: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if RULE.fullmatch(line):
            continue
        if table := _table(line, captioned):
            found.append(replace(table, above=above))
            above = []
            continue
        row, width = (tables.cells(line, found[-1].delimiter), len(found[-1].header)) if found else ([], 0)
        filled = len(list(filter(None, row)))
        fits = filled > 1 and len(row) >= width and not any(row[width:])
        if fits and row[0].lower() not in TOTALS:
            if above:  # one header may serve several captioned groups of rows
                found.append(replace(found[-1], captioned=dict(captioned), above=above, rows=[]))
                above = []
            found[-1].rows.append((number, row))
        elif filled > 2:
            unread.append(number)
        else:
            above.append(re.sub(r"</?\w+>", " ", line).strip("|;, \t"))
            captioned |= _caption(above[-1])
    return found, unread


def _table(line: str, captioned: dict[str, str]) -> _Table | None:
    """The table that `line` heads, if it has a ROCm column and a MIOpen column."""
    if not all(impl.lower() in line.lower() for impl in IMPLS):
        return None
    for delimiter in DELIMITERS:
        header = tables.cells(line, delimiter)
        while header and not header[-1]:
            header.pop()
        columns = {
            impl: [
                i
                for i, name in enumerate(header)
                if name.lower().startswith(impl.lower()) and not RATIO_HEADER.search(name)
            ]
            for impl in IMPLS
        }
        if len(header) > 2 and all(columns.values()):
            if any(len(found) > 1 for found in columns.values()):
                raise OpwatchError("a table has several ROCm or MIOpen columns. Keep one of each, and import again.")
            if rate := next((header[i] for [i] in columns.values() if NOT_A_TIME.search(header[i])), None):
                raise OpwatchError(f"the column {rate!r} holds no times. Import a table of times.")
            return _Table(header, delimiter, {impl: found[0] for impl, found in columns.items()}, dict(captioned))
    return None


def _caption(line: str) -> dict[str, str]:
    """What a heading such as "Implement embedding" or "<summary>fp16 backward</summary>" says."""
    text = line.strip("#*: ").lower()
    said = {"op": title[1]} if (title := OP_TITLE.match(line.strip("#* "))) else {}
    if re.fullmatch(r"\w+[\s|;,]+[\d.,\s|;]+", text):  # a row of the summary table
        return said
    words = re.findall(r"\w+", text)
    words = words if len(words) <= 3 else [word for word in words if word not in ALSO_ENGLISH]
    for key, known in (("dtype", values.DTYPES), ("direction", values.DIRECTIONS)):
        named = {known[word]: word for word in words if word in known}
        if len(named) == 1:
            [said[key]] = named.values()
    if len(contiguity := re.findall(r"(?:non.?)?contiguous", text)) == 1:
        said["contiguous"] = contiguity[0]
    return said


def _measurement(table: _Table, row: list[str], impl: str, unit: str | None, commas: bool) -> Measurement | None:
    column = table.time_columns[impl]
    cell = TIME_CELL.fullmatch(row[column])
    number = tables.plain_number("".join(cell[1].split()), commas) if cell else ""
    if not cell or not re.fullmatch(units.NUMBER, number):
        return None
    printed = {
        _column_name(name): row[i]
        for i, name in enumerate(table.header)
        if name and row[i] and i not in table.time_columns.values() and not RATIO_HEADER.search(name)
    }
    printed = {key: text for key, text in table.captioned.items() if key not in printed} | printed
    fields = {key: _value(key, text) for key, text in printed.items() if key != "op"}
    measurement = naming.from_fields(" ".join(printed.values()), printed.get("op", "unnamed op"), fields)
    header_unit = HEADER_UNIT.search(table.header[column])
    unit = cell[2] or (header_unit[1] if header_unit else unit)
    if unit is None and 0 < float(number) < FASTEST_KERNEL_NS:
        raise OpwatchError(
            f"the table states no unit, and {row[column]} is too small to be a kernel's nanoseconds. "
            "Give the unit with --unit."
        )
    units.set_time(measurement, number, unit)
    if "direction" not in printed:
        measurement.assumed["direction"] = "forward"
    measurement.impl = impl
    return naming.assume(measurement, device="gpu")


def _column_name(name: str) -> str:
    key = re.sub(r"\W+", "_", name.lower()).strip("_")
    return COLUMN_NAMES.get(key, key)


def _value(key: str, text: str) -> Value:
    word = re.sub(r"[\W_]", "", text.lower())
    return CONTIGUITY[word] if key == "contiguous" and word in CONTIGUITY else values.parse(text)


def _ratio_agrees(table: _Table, row: list[str], rocm: Measurement, miopen: Measurement) -> bool:
    """A check on the reading: a misplaced comma or column would show here."""
    for name, cell in zip(table.header, row, strict=False):
        if RATIO_HEADER.search(name) and re.fullmatch(r"\d+[.,]\d+", cell) and miopen.samples[0] > 0:
            ratio = rocm.samples[0] / miopen.samples[0]
            last_digit = units.resolution(cell.replace(",", "."), "s")
            return abs(float(cell.replace(",", ".")) - ratio) <= last_digit + 0.02 * ratio
    return True
