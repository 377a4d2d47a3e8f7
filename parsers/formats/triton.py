"""Triton's perf_report, and any other printed pandas table. Its figures are often rates, so no unit is assumed."""

import re

from parsers import units
from parsers.errors import OpwatchError
from parsers.records import Log, Options
from parsers.tables import cells, reading
from parsers.tables.finding import Row, Table
from parsers.text import Text, describe_lines

TITLE = "a Triton report"

INDEXED = re.compile(r"\s*+(\d{1,9})\s++\S")
PLOT_NAME = re.compile(r"[^\s:]+:")
UNIT = re.compile(r"\([^()]*\)")
ELIDED = "..."


def matches(text: Text) -> bool:
    return any(_starts(text.lines, place) for place, line in enumerate(text.spaced) if line.startswith("0 "))


def parse(text: Text, options: Options) -> Log:
    found, unfit, elided = tables(text)
    log = reading.read(found, unfit, options)
    log.skipped += describe_lines(elided, "pandas left rows or columns out. Import the CSV that save_path writes")
    return log


def tables(text: Text) -> tuple[list[Table], list[int], list[int]]:
    """With the lines that fit no header, and those where pandas left something out."""
    lines = [(number, line) for number, line in enumerate(text.lines, 1) if line.strip()]
    texts = [line for _, line in lines]
    found: list[Table] = []
    above: list[str] = []
    unfit, elided, place, continued = [], [], 0, False
    while place < len(lines):
        if not _starts(texts, place + 1):
            above.append(cells.plain(texts[place].strip()))
            place += 1
            continue
        end = place + 1
        while end < len(lines) and (INDEXED.match(texts[end]) or texts[end].lstrip().startswith("..")):
            end += 1
        rows = [(number, line) for number, line in lines[place + 1 : end] if INDEXED.match(line)]
        elided += [number for number, line in lines[place:end] if ELIDED in line][:1]
        if len(rows) > 1 and rows[-1][0] == text.open_line and len(rows[-1][1]) < len(rows[-2][1].rstrip()):
            unfit.append(rows.pop()[0])
        table = _table(texts[place].rstrip(" \\"), rows, unfit)
        if continued and len(table.rows) == len(found[-1].rows):  # pandas wraps a wide table
            found[-1].header += table.header
            for row, more in zip(found[-1].rows, table.rows, strict=True):
                row.cells.extend(more.cells)
        elif table.rows:
            table.above, above = above, []
            table.title = _title(table.above[-1]) if table.above and PLOT_NAME.fullmatch(table.above[-1]) else ""
            found.append(table)
        continued, place = bool(found) and texts[place].rstrip().endswith("\\"), end
    if found:
        found[-1].below = above
    return found, unfit, elided


def _starts(lines: list[str], place: int) -> bool:
    """Whether this is a table's row 0, under a header that has no name for the index."""
    if not 0 < place < len(lines) or not (first := INDEXED.match(lines[place])) or first[1] != "0":
        return False
    header = next((line for line in reversed(lines[max(0, place - 3) : place]) if line.strip()), "")
    row = lines[place].rstrip(" \\")
    if (
        "|" in header
        or not re.search(r"[A-Za-z]", header)
        or not re.search(rf"\s{units.NUMBER}(\s|$)", row[first.end(1) :])
    ):
        return False
    return len(header) - len(header.lstrip()) > first.end(1) or len(_words(header)) + 1 == len(row.split())


def _words(header: str) -> list[str]:
    names: list[str] = []
    for word in header.rstrip(" \\").split():
        if names and UNIT.fullmatch(word):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _table(header: str, rows: list[tuple[int, str]], unfit: list[int]) -> Table:
    """Names may hold blanks, and end where their column does."""
    lines = [line.rstrip(" \\") for _, line in rows]
    ends = sorted(set.intersection(*({word.end() for word in re.finditer(r"\S+", line)} for line in [header, *lines])))
    if ends and all(len(line) == ends[-1] for line in [header, *lines]) and len(ends) >= len(cells.split(header, " ")):
        spans = list(zip([0, *ends], ends, strict=False))
        names = [header[start:end].strip() for start, end in spans]
        blanked = [re.sub(r"\d+", lambda index: " " * len(index[0]), line, count=1) for line in lines]
        split = [[line[start:end].strip() for start, end in spans] for line in blanked]
    else:
        split = [cells.split(line, cells.WORDS)[1:] for line in lines]
        fitting = [names for names in (_words(header), cells.split(header, " ")) if len(names) == len(split[0])]
        if not fitting:
            raise OpwatchError(
                f"the names above line {rows[0][0]} run together, and are not lined up with their columns. "
                "Import the table as it was printed, or its CSV."
            )
        names = fitting[0]
    unfit += [number for (number, _), row in zip(rows, split, strict=True) if len(row) != len(names)]
    kept = [place for place, name in enumerate(names) if name != ELIDED]
    return Table(
        [names[place] for place in kept],
        [
            Row(number, [row[place] for place in kept])
            for (number, _), row in zip(rows, split, strict=True)
            if len(row) == len(names)
        ],
    )


def _title(plot_name: str) -> str:
    return re.sub(r"[-_]?(performance|perf|benchmark|speed)\b", "", plot_name.removesuffix(":"))
