"""Turns tables into runs of measurements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parsers import naming, numbers, ratios, units
from parsers.blocks import Blocks
from parsers.errors import OpwatchError
from parsers.records import Log, Measurement, Options
from parsers.tables import captions, columns, rows, variants, words
from parsers.tables.captions import Caption
from parsers.tables.columns import Column, Roles
from parsers.tables.finding import Table
from parsers.tables.variants import Meaning
from parsers.text import describe_lines

NO_OP = "unnamed op"
Notes = dict[str, list[int]]  # why a line was skipped -> the lines


@dataclass
class _Time:
    measurement: Measurement
    meaning: Meaning
    row: int


def read(tables: list[Table], unfit: list[int], options: Options) -> Log:
    if not tables:
        raise OpwatchError("no table with a header and rows of numbers was found. Import the whole table.")
    found = [_roles(table, options.time_columns) for table in tables]
    said = captions.read(tables)
    left_out = _leave_out_rates(found, said) if not options.time_columns else []
    _check_for_times(tables, found, left_out, options.time_columns)
    _settle_decimal_marks(found, tables, options.decimal)
    blocks, disagreeing = Blocks(named_alike=False), []
    notes: Notes = defaultdict(list, {"a row that is cut short or does not fit the header": unfit})
    for table, roles, caption in zip(tables, found, said, strict=True):
        for line in table.above:
            if not captions.FOOTER.match(line):
                blocks.caption(line)
        numbered = any(columns.REPETITION.fullmatch(key.name) for key in roles.keys)
        _add(list(_times(table, roles, caption, notes)) if roles.times else [], blocks, numbered)
        disagreeing += columns.disagreeing_rows(roles, table.rows)
    log = blocks.log()
    log.skipped += [note for why, lines in notes.items() for note in describe_lines(sorted(set(lines)), why)] + left_out
    if others := _names([column for roles in found for column in roles.ratios + roles.others]):
        log.skipped.append(f"columns that are not times: {others}")
    if guessed := _names([column for roles in found if roles.guessed for column in roles.times]):
        log.warnings.append(f"read as times: {guessed}. --time-column names others")
    log.warnings += ratios.disagreement(disagreeing)
    log.unit_advice = (
        f"If {_names([column for roles in found for column in roles.times])} are columns of times, give it with --unit "
        "ns, us, ms or s. Rates such as TFLOPS or GB/s cannot be imported."
    )
    return log


def _roles(table: Table, named: Sequence[str]) -> Roles:
    return columns.as_named(table, named) if named else columns.work_out(table)


def _names(found: list[Column]) -> str:
    names = list(dict.fromkeys(repr(column.name) for column in found))
    return ", ".join(names[:12] + ["..."] * (len(names) > 12))


def _leave_out_rates(found: list[Roles], said: list[Caption]) -> list[str]:
    notes = []
    for roles, caption in zip(found, said, strict=True):
        corner = next(
            (key.name for key in roles.keys if not key.is_numeric and captions.RATE_UNIT.search(key.name)), None
        )
        if (rate := caption.rate or corner) and roles.times and not any(column.states_time for column in roles.times):
            notes.append(f"a table of {rate}, which is not a time")
            roles.times = []
    return list(dict.fromkeys(notes))


def _check_for_times(tables: list[Table], found: list[Roles], left_out: list[str], named: Sequence[str]) -> None:
    headers = ", ".join(map(repr, list(dict.fromkeys(name for table in tables for name in table.header))[:30]))
    known = {
        name
        for table, roles in zip(tables, found, strict=True)
        for column in roles.times
        for name in (table.header[column.place].casefold(), str(column.place + 1))
    }
    if missing := [name for name in named if name.strip().casefold() not in known]:
        raise OpwatchError(f"no table has a column of numbers called {missing[0]!r}. The columns are {headers}.")
    if not any(roles.times for roles in found):
        what = f"it is {left_out[0]}" if left_out else "its table holds no times, only rates, ratios or counts"
        raise OpwatchError(f"{what}. If one of {headers} does hold times, name it with --time-column.")


def _settle_decimal_marks(found: list[Roles], tables: list[Table], given: str | None) -> None:
    """1,250 is read as its column's other numbers say, else as the file's do. Nothing is guessed."""
    times = [column for roles in found for column in roles.times]
    printed = [
        f.number for roles in found for column in roles.times + roles.ratios + roles.others for f in column.figures
    ]
    in_file = numbers.decimal_commas(printed)
    whole = any(figure.number.isdigit() for column in times for figure in column.figures)
    if in_file is None and (whole or any(table.usual_unit == "ns" for table in tables)):
        in_file = False  # whoever prints three decimals prints them always, and no kernel's nanoseconds have any
    for column in times:
        column.commas = given == "comma" if given else in_file if column.commas is None else column.commas
        unclear = next((figure.number for figure in column.figures if "," in figure.number), None)
        if column.commas is None and unclear:
            raise OpwatchError(
                f"{unclear} under {column.name!r} may have a decimal comma or a thousands mark. "
                "Say which mark comes before the decimals, with --decimal comma or --decimal point."
            )


def _times(table: Table, roles: Roles, caption: Caption, notes: Notes) -> Iterator[_Time]:
    sizes = {column: variants.size_field(column.name) for column in roles.times if variants.is_size(column.name)}
    labels = list(rows.labels(roles.keys, len(table.rows), sized_columns=bool(sizes)))
    corner = next((key.unit for key in roles.keys if key.unit), None)
    titled, title = words.fields_in(words.without_unit(table.title))

    def heading(label: rows.Label, column: Column) -> str:
        return label.variant if column in sizes else f"{label.variant} {column.name}".strip()

    meanings = variants.meanings(heading(label, column) for label in labels if label for column in roles.times)
    for place, (row, label) in enumerate(zip(table.rows, labels, strict=True)):
        if label is None:
            notes["a total, or a row of ratios or rates"].append(row.line)
            continue
        for column in roles.times:
            figure = column.quantities[place]
            if not figure or not figure.may_be_time:
                notes["a cell holds no time"] += [row.line] * bool(column.cells[place])
                continue
            meaning = meanings[heading(label, column)]
            own = sizes.get(column, {}) | meaning.fields
            own = {f"{key}_" if label.fields.get(key, value) != value else key: value for key, value in own.items()}
            fields = caption.fields | titled | label.fields | own
            name = " · ".join(filter(None, [*caption.headings, table.title, " ".join(label.printed), column.name]))
            if label.op:
                measurement = naming.from_name(label.op, fields)
                measurement.name = name
            else:
                measurement = naming.from_fields(name, title or caption.op or NO_OP, fields)
            measurement.impl = " ".join(filter(None, [measurement.impl, meaning.impl])) or None
            unit = figure.unit or label.unit or column.unit or corner or caption.unit
            usual = caption.usual_unit or table.usual_unit
            units.set_time(measurement, numbers.plain(figure.number, column.commas), unit, usual)
            yield _Time(measurement, meaning, place)


def _add(times: list[_Time], blocks: Blocks, numbered: bool) -> None:
    """A case that comes back after other rows begins another block, unless the rows are `numbered`."""
    sections: list[list[_Time]] = [[]]
    last_row: dict[object, tuple[int, str]] = {}
    for time in times:
        key = time.meaning.side, time.measurement.series
        row, name = last_row.get(key, (time.row, ""))
        if row < time.row - 1 and name == time.measurement.name and not numbered:
            sections.append([])
            last_row = {}
        last_row[key] = time.row, time.measurement.name
        sections[-1].append(time)
    for section in sections:
        blocks.header()
        for time in sorted(section, key=lambda time: time.meaning.side or ""):
            blocks.add(time.measurement, time.meaning.heading, time.meaning.side)
