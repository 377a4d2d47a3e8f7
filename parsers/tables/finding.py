"""Finds the tables in a text, with the lines around each."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from parsers import limits, numbers
from parsers.tables import cells
from parsers.tables.cells import SPACES, WORDS
from parsers.text import Text

DELIMITERS = ("|", "\t", ";", ",", SPACES, WORDS)
BLANK = re.compile(r'[\s|│;,"]*')
RULE = re.compile(r"[\s|:;,+=\u2500-\u257f—–-]*")
QUOTED = re.compile(r"\s{0,8}>(?: |$)")
PANDAS_INDEX = re.compile(r"Unnamed: \d+")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    header: list[str]
    rows: list[Row] = field(default_factory=list)
    above: list[str] = field(default_factory=list)  # the text since the table before
    below: list[str] = field(default_factory=list)  # of the last table alone
    # What a tool's own layout settles, where a pasted table leaves it to be worked out.
    keys: int | None = None  # how many columns name the case
    title: str = ""
    unit: str | None = None
    usual_unit: str | None = None

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.rows]


class _Line(NamedTuple):
    number: int
    text: str
    after_rule: bool
    after_blank: bool


@dataclass
class _Layout:
    """How the table being read splits its lines."""

    delimiter: str
    width: int
    header_line: str
    closed: bool  # by a pipe at each end
    aligned: bool = True

    def fit(self, line: str) -> list[str] | None:
        row = _split(line, self.delimiter, self.closed)
        if self.delimiter == SPACES and len(row) != self.width:
            words = cells.split(line, WORDS)
            placed = cells.under(self.header_line, line) if self.aligned and len(row) > 1 else None
            row = words if len(words) == self.width else placed or row
        elif self.delimiter == SPACES:
            self.aligned = self.aligned and cells.under(self.header_line, line) == row
        if self.closed and self.delimiter == "|" and line.rstrip().endswith("|") and len(row) > 1:
            row += [""] * (self.width - len(row))
        return row[: self.width] if len(row) >= self.width and not any(row[self.width :]) else None


def find(text: Text) -> tuple[list[Table], list[int]]:
    """The tables, and the lines that look like rows but fit no header."""
    lines, place = _content(text), 0
    tables: list[Table] = []
    unfit: list[int] = []
    above: list[str] = []
    layout = None
    while place < len(lines):
        line = lines[place]
        row = layout.fit(line.text) if layout else None
        ruled_off = place + 1 < len(lines) and lines[place + 1].after_rule
        if row and _is_data(row, ruled_off and (bool(above) or (not line.after_rule and line.after_blank)), tables[-1]):
            if above:  # one header may serve several captioned groups of rows
                tables.append(replace(tables[-1], rows=[], above=above))
            tables[-1].rows.append(Row(line.number, row))
            above = []
        elif found := _header(lines[place : place + 3], layout if not above and not line.after_blank else None):
            layout, header, used = found
            tables.append(Table(header, above=above))
            above, place = [], place + used - 1
        elif row and _filled(row) > 1 and not above and not line.after_blank:
            tables[-1].rows.append(Row(line.number, row))  # every time of it is missing
        elif layout and not above and _has_number(parts := cells.split(line.text, layout.delimiter)) and len(parts) > 1:
            unfit.append(line.number)
        elif caption := cells.plain(line.text.strip(' \t|│;,"')):
            above.append(caption)
        place += 1
    tables = [table for table in tables if table.rows]
    if tables:
        tables[-1].below = above
        if layout and tables[-1].rows[-1].line == text.open_line and _is_cut(tables[-1], layout, lines):
            unfit.append(tables[-1].rows.pop().line)
    return [table for table in tables if table.rows], unfit


def _content(text: Text) -> list[_Line]:
    lines, after_rule, after_blank = [], False, False
    for number, printed in enumerate(text.lines, 1):
        line = printed[quote.end() :] if (quote := QUOTED.match(printed)) else printed
        if BLANK.fullmatch(line):
            after_blank = True
        elif RULE.fullmatch(line):
            after_rule = True
        else:
            lines.append(_Line(number, line, after_rule, after_blank))
            after_rule = after_blank = False
    return lines


def _split(line: str, delimiter: str, closed: bool) -> list[str]:
    row = cells.split(line, delimiter)
    return row[1:] if closed and line.lstrip()[0] in "|│┃" else row


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _has_number(row: list[str]) -> bool:
    return any(numbers.quantity(cell) or numbers.two_in(cell) for cell in row if cell)


def _is_data(row: list[str], set_apart: bool, table: Table) -> bool:
    """Sizes may head the columns of the next table, and then only the rule under them tells."""
    if row == table.header or not _has_number(row[1:]) or (set_apart and not any(map(_looks_measured, row))):
        return False
    # A heading such as "1 thread" has a number too, but not where the table has its own.
    model = table.rows[-1].cells if table.rows else row
    return any(map(_is_bare, row)) or not any(map(_is_bare, model))


def _is_bare(cell: str) -> bool:
    found = numbers.quantity(cell)
    return bool(found and not found.other) or bool(numbers.two_in(cell))


def _looks_measured(cell: str) -> bool:
    found = numbers.quantity(cell)
    return bool(found and (found.unit or re.search(r"[.,]\d{3}|\d\d[.,]\d", found.number)))


def _header(lines: list[_Line], current: _Layout | None) -> tuple[_Layout, list[str], int] | None:
    """If a header begins here: its layout, its names, and how many lines it takes."""
    if len(lines) < 2 or (current and current.delimiter in (SPACES, WORDS) and not lines[1].after_rule):
        return None
    for delimiter in DELIMITERS:
        if delimiter not in (SPACES, WORDS, "|") and delimiter not in lines[0].text:
            continue
        closed = delimiter == "|" and all(line.text.lstrip()[0] in "|│┃" for line in lines[:2])
        top, *rest = (_split(line.text, delimiter, closed) for line in lines)
        if not _may_head(top, delimiter, lines[1].after_rule):
            continue
        used = 1
        if len(rest) > 1 and delimiter not in (SPACES, WORDS) and _is_second_header(top, rest[0], rest[1]):
            top, used = _joined(top, rest[0]), 2
        elif _filled(top) < 2 and (top[0] or delimiter in (SPACES, WORDS)):
            continue
        header = _padded(top, rest[used - 1], delimiter, lines[0].text)
        layout = _Layout(delimiter, len(header), lines[0].text, closed)
        rows = [layout.fit(line.text) for line in lines[used:]]
        if _is_enough(rows, delimiter, lines[1].after_rule):
            return layout, ["" if PANDAS_INDEX.fullmatch(name) else name for name in header], used
    return None


def _may_head(top: list[str], delimiter: str, ruled: bool) -> bool:
    if not 2 <= len(top) <= limits.TABLE_COLUMNS or not re.search(r"[^\W\d]", "".join(top)):
        return False
    if delimiter in (";", ",") and any("  " in name or name.count("(") != name.count(")") for name in top):
        return False
    if any((found := numbers.quantity(name)) and found.unit for name in top):
        return False
    return ruled or not any(map(_looks_measured, top))


def _is_second_header(top: list[str], second: list[str], first_row: list[str]) -> bool:
    """Names under a spanning name, or units under the names."""
    spans = _filled(top) > 1 or not top[0]
    named = [cell for cell, below in zip(second, first_row, strict=False) if _is_bare(below)]
    missing = any(re.fullmatch(numbers.MISSING, cell) for cell in named if cell)
    return spans and len(top) == len(second) and any(named) and not any(map(_is_bare, second)) and not missing


def _joined(top: list[str], second: list[str]) -> list[str]:
    spread = [next(filter(None, top[place::-1]), "") for place in range(len(top))]
    return [f"{over} {name}".strip() if name else own for over, own, name in zip(spread, top, second, strict=True)]


def _padded(top: list[str], first_row: list[str], delimiter: str, line: str) -> list[str]:
    """Without empty columns at the end, and with one for the rows' names where the corner is blank."""
    if delimiter == SPACES and len(first_row) == len(top) + 1 and line.startswith(("  ", "\t")):
        return ["", *top]
    return top[: max(place for place, name in enumerate(top) if name) + 1]


def _is_enough(rows: list[list[str] | None], delimiter: str, ruled: bool) -> bool:
    """Two lines of prose may happen to split alike, so blanks must show more."""
    timed = [bool(row and len(row) > 1 and _has_number(row[1:])) for row in rows]
    if delimiter in (SPACES, WORDS) and not ruled:
        single = delimiter == SPACES and timed[0] and len(rows[0] or ()) > 2
        return single or (len(timed) > 1 and all(timed))
    return timed[0] or (rows[0] is not None and (ruled or delimiter in "|\t") and any(timed))


def _is_cut(table: Table, layout: _Layout, lines: list[_Line]) -> bool:
    if layout.closed and len(table.rows) > 1:
        return not lines[-1].text.endswith(("|", "│")) and lines[-2].text.rstrip().endswith(("|", "│"))
    *others, last = (cell for cell in table.column(-1))
    return numbers.is_cut_short(last, others)
