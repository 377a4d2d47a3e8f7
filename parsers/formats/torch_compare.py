"""The tables of torch.utils.benchmark.Compare. The unit comes after each one, and differs between them."""

import re

from parsers.records import Log, Options
from parsers.tables import reading
from parsers.tables.finding import Row, Table
from parsers.text import Text

TITLE = "torch.utils.benchmark Compare output"

LABEL = re.compile(r"\[-++ (.*) -+\]")
THREADS = re.compile(r"(\d{1,5}) threads?: ?-*")
ENV = re.compile(r"\(([^()]*)\) ++(\S.*)")
LEGEND = "(! XX%)"
KEYS = ["env", "", "threads"]


def matches(text: Text) -> bool:
    return "[-" in text and "|" in text and any(map(LABEL.fullmatch, text.spaced))


def parse(text: Text, options: Options) -> Log:
    tables: list[Table] = []
    above: list[str] = []
    unfit: list[int] = []
    title, threads = None, ""
    for number, printed in enumerate(text.lines, 1):
        line = printed.strip()
        if label := LABEL.fullmatch(line):
            title = label[1].strip()
        elif title is not None and "|" in line:
            header = [cell.strip() for cell in line.split("|")[1:]]
            tables.append(Table(KEYS + header, above=above, keys=len(KEYS), title=title))
            title, threads, above = None, "", []
        elif group := THREADS.fullmatch(line):
            threads = group[1]
        elif tables and not above and "|" in line:
            # A row's label may hold pipes too, so its cells are counted from the right.
            name, *cells = (cell.strip() for cell in line.rsplit("|", len(tables[-1].header) - len(KEYS)))
            if len(cells) + len(KEYS) == len(tables[-1].header) and number != text.open_line:
                tables[-1].rows.append(Row(number, ["", name, threads, *cells]))
            else:
                unfit.append(number)
        elif line.strip("- ") and not line.startswith(LEGEND):
            above.append(line)
    tables = [table for table in tables if table.rows]
    for table in tables:
        _split_envs(table)
    if tables:
        tables[-1].below = above
    return reading.read(tables, unfit, options)


def _split_envs(table: Table) -> None:
    """An env is printed on its group's first row alone. A label may begin with a shape in brackets too."""
    found = [ENV.fullmatch(row.cells[1]) for row in table.rows]
    if found[0] and all(re.search(r"[^\W\d]|\d\.\d", env[1]) and "," not in env[1] for env in found if env):
        current = ""
        for row, env in zip(table.rows, found, strict=True):
            current = env[1] if env else current
            row.cells[:2] = current, env[2] if env else row.cells[1]
    for row in table.rows:
        row.cells[1] = " ".join(row.cells[1].split()) or "-"
