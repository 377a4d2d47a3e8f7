"""Tells a table's columns apart: those that name the case, the times, the ratios, and the other figures."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from parsers import numbers, ratios, units
from parsers.numbers import Quantity
from parsers.ratios import Rounded
from parsers.tables import words
from parsers.tables.finding import Row, Table


def _any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


SURELY_RATIO = re.compile(
    r"speed.?up|imp[ro]{2}v|slow.?down|accelerat(ion|e)\b|(?<![a-z])(gain|delta)|Δ", re.IGNORECASE
)
RATIO = _any_word(
    r"ratio|rate|gap|diff(erence)?|change|faster|slower|regress\w*|overhead|sav(ings?|ed)|reduction|boost|factor|"
    r"rel(ative)?|vs|percent(age)?|pct|uplift|increase|decrease|normali[sz]ed|scaling|efficiency"
)
FILLER = _any_word(r"abs(olute)?|in|of|the|total")
OTHER_FIGURE = _any_word(
    r"(peak )?mem(ory)?(?!.?eff)|vram|rss|allocs?|allocations|iter(ation)?s|calls|count|rounds|runs|samples|cycles|"
    r"instructions|acc(uracy)?|err(or)?|loss|score|util\w*|occupancy|perplexity|ppl|power|energy|p.?value|outliers|"
    r"rmse|mse|mae|psnr|[ar]tol|ulps?|speed"
)
SPREAD = _any_word(r"st(an)?d(ard)?.?(dev(iation)?|err(or)?)|stdev|iqr|cv|noise|error|ci|sigma|\u03c3|variance|±|\+/-")
STATISTIC = _any_word(r"median|med|p50|mean|avg|average|min(imum)?|best|max(imum)?|worst|p\d\d\d?|std|var")
PREFERRED = ("median", "med", "p50", "mean", "avg", "average", "", "min", "minimum", "best")
PARAMETER = _any_word(
    r"[a-z]|sizes?|shapes?|dims?|dimensions?|len|length|batch|batchsize|bs|bsz|num|number|threads?|cores|density|"
    r"sparsity|nnz|channels?|n?heads?|width|height|depth|stride|padding|groups?|rank|numel|elements|tokens|seq|"
    r"seqlen|ctx|features|hidden|vocab|block|axis|bits|rows|cols|columns|alpha|beta|eps|dropout|ic|oc|inputs?|"
    r"dtype|type|device|direction|dir|layout|contiguous|mode"
)
INDEX = re.compile(r"|#|no\.?|nr\.?|id|idx|index|row|case|case #|test #", re.IGNORECASE)
REPETITION = re.compile(
    r"(run|trial|rep|repeat|repetition|round|iteration|sample|attempt)( ?(#|no\.?|id))?", re.IGNORECASE
)
TWO_NAMES = re.compile(r"([^\s(]+(?: PR)?) ?(?: vs\.? |->|→|=>|/) ?((?:this )?[^\s)]+)", re.IGNORECASE)
MOST_COMPARED, ROWS_COMPARED = 12, 30  # columns and rows in which a ratio's two times are looked for


@dataclass(eq=False)
class Column:
    place: int
    name: str
    cells: list[str]
    commas: bool | None = None

    @cached_property
    def quantities(self) -> list[Quantity | None]:
        return list(map(numbers.quantity, self.cells))

    @cached_property
    def figures(self) -> list[Quantity]:
        return [found for found in self.quantities if found]

    @cached_property
    def is_numeric(self) -> bool:
        said = sum(not re.fullmatch(numbers.MISSING, cell) for cell in self.cells)
        return bool(self.figures) and (2 * len(self.figures) >= said or any(found.unit for found in self.figures))

    @cached_property
    def unit(self) -> str | None:
        return words.unit_in(self.name)

    @cached_property
    def states_time(self) -> bool:
        return any(found.unit for found in self.figures) or bool(self.unit and self.suffix is None)

    @cached_property
    def suffix(self) -> str | None:
        """What most of its numbers end in, if that is no unit of time."""
        others = [found.other for found in self.figures if found.other]
        return others[0] if 2 * len(others) > len(self.figures) else None

    def rounded(self, row: int) -> Rounded | None:
        """In seconds, if it has a unit."""
        if not (found := self.quantities[row]):
            return None
        number = Rounded.printed("-" * found.negative + numbers.plain(found.number, self.commas), found.other == "%")
        scale = 10.0 ** units.POWERS[found.unit or self.unit or "s"]
        return Rounded(number.value * scale, number.step * scale)

    @cached_property
    def values(self) -> list[float]:
        return [float(numbers.plain(found.number, self.commas)) for found in self.figures]


@dataclass
class Roles:
    keys: list[Column] = field(default_factory=list)
    times: list[Column] = field(default_factory=list)
    ratios: list[Column] = field(default_factory=list)
    others: list[Column] = field(default_factory=list)  # figures that are not times
    guessed: bool = False  # nothing but their values says that the times are times


def columns_of(table: Table) -> list[Column]:
    """A column with two times in each cell becomes two."""
    found = []
    for place, name in enumerate(table.header):
        cells = table.column(place)
        pairs = list(map(numbers.two_in, cells))
        names = TWO_NAMES.search(words.without_unit(name))
        timed = words.unit_in(name) or any(pair and (last := numbers.quantity(pair[1])) and last.unit for pair in pairs)
        if 2 * sum(map(bool, pairs)) <= len(cells) or not (timed or (names and words.side_in(names[1])[0])):
            found.append(Column(place, name, cells))
            continue
        arrow = any(re.search("->|→|=>", cell) for cell in cells)
        halves = names.groups() if names else ("before", "after") if arrow else ("first", "second")
        shared = words.tidy(name.replace(names[0], " ")) if names else name
        for half, own in enumerate(halves):
            found.append(Column(place, f"{shared} {own}".strip(), [pair[half] if pair else "" for pair in pairs]))
    for column in found:
        column.commas = numbers.decimal_commas(figure.number for figure in column.figures)
    return [column for column in found if any(column.cells)]


def as_named(table: Table, named: Sequence[str]) -> Roles:
    """The user's time columns, by name or by number from 1."""
    columns, wanted = columns_of(table), {name.strip().casefold() for name in named}
    times = [c for c in columns if wanted & {table.header[c.place].casefold(), str(c.place + 1)} and c.is_numeric]
    if not times:
        return Roles()
    unaided = work_out(table)
    figures = {c.place for c in unaided.ratios + unaided.others + unaided.times} - {c.place for c in times}
    keys = {c.place for c in unaided.keys} | {c.place for c in columns if c.place < times[0].place} - figures
    return Roles(
        keys=[c for c in columns if c.place in keys and c not in times],
        times=times,
        others=[c for c in columns if c.place in figures],
    )


def work_out(table: Table) -> Roles:
    columns, roles = columns_of(table), Roles()
    if table.keys is not None:
        roles.keys = [
            column for column in columns if column.place < table.keys and not SURELY_RATIO.search(column.name)
        ]
    else:
        roles.keys = _leading_keys(columns)
    trailing = [column for column in columns if column not in roles.keys]
    stated = any(column.states_time and not _is_derived(column) for column in trailing)
    for column in trailing:
        if not column.is_numeric:
            roles.keys += [column] * (_names_a_parameter(column) or _is_unit_column(column))
        elif _is_derived(column):
            roles.ratios.append(column)
        elif _is_other_figure(column):
            roles.others.append(column)
        elif table.keys is None and not _sounds_timed(column) and _names_a_parameter(column) and _looks_chosen(column):
            roles.keys.append(column)
        else:
            (roles.times if not stated or _sounds_timed(column) else roles.others).append(column)
    _find_unnamed_ratio(roles)
    _keep_one_statistic(roles)
    _tell_rows_apart(roles, [column for column in trailing if not column.is_numeric and column not in roles.keys])
    roles.guessed = table.keys is None and not all(map(_sounds_timed, roles.times))
    return roles


def disagreeing_rows(roles: Roles, rows: list[Row]) -> list[int]:
    """The lines whose ratio is not what the column's other rows make of two times."""
    lines = []
    for column in roles.ratios:
        relation, share = _best_relation(column, roles.times, ratios.FORMS)
        if relation and not column.states_time and (share >= 0.5 or not roles.others):
            lines += [row.line for place, row in enumerate(rows) if _holds(column, relation, place) is False]
    return sorted(set(lines))


def _leading_keys(columns: list[Column]) -> list[Column]:
    keys: list[Column] = []
    for position, column in enumerate(columns):
        later = [other for other in columns[position + 1 :] if other.is_numeric]
        if column.is_numeric and (SURELY_RATIO.search(column.name) or words.RATE.search(column.name)) and position:
            continue
        if column.is_numeric and (not later or not _leads(column, keys, columns[position + 1 :])):
            break
        keys.append(column)
    return keys


def _leads(column: Column, keys: list[Column], following: list[Column]) -> bool:
    """Whether a numeric column, after only keys, is one too."""
    if _sounds_timed(column):
        return False
    later = [other for other in following if other.is_numeric]
    if not keys or column.suffix or any(other.states_time and not _is_derived(other) for other in later):
        return bool(keys) or _looks_chosen(column) or not re.search(r"[^\W\d]", column.name)
    if (_names_a_parameter(column) or _is_other_figure(column)) and _looks_chosen(column):
        return True
    if any(not other.is_numeric and _names_a_parameter(other) and other.place < later[-1].place for other in following):
        return True
    if not all(value.is_integer() for value in column.values) or _heads_a_value(column):
        return False
    fractions = any(not value.is_integer() for other in later if not _is_derived(other) for value in other.values)
    padded = all(re.search(r"[.,]0+$", figure.number) for figure in column.figures) and len(column.figures) > 2
    rounds = all(value <= 16 or value % 16 == 0 or value % 100 == 0 for value in column.values)
    alike = len(set(zip(*(key.cells for key in keys if not INDEX.fullmatch(key.name)), strict=True))) < len(
        column.cells
    )
    return fractions and (padded or rounds or alike or 2 * len(set(column.values)) <= len(column.values))


def _sounds_timed(column: Column) -> bool:
    if column.states_time:
        return True
    named = words.TIME_WORD.search(column.name) or words.side_in(column.name)[0]
    return bool(named) and not column.suffix and not re.search(r"time.?steps?|size|shape", column.name, re.IGNORECASE)


def _heads_a_value(column: Column) -> bool:
    """As in "4 threads" or "N=128"."""
    return bool(re.search(r"(?<![^\W_])\d|=|^[a-zA-Z]{1,2}\d\d", column.name))


def _names_a_parameter(column: Column) -> bool:
    return bool(PARAMETER.search(words.without_unit(column.name))) and not _heads_a_value(column)


def _is_unit_column(column: Column) -> bool:
    return column.name.lower() in ("unit", "units", "time_unit", "time unit")


def _looks_chosen(column: Column) -> bool:
    """Someone picks 1024 or 0.25, and measures 1023.7."""
    return all(
        value.is_integer() or (value < 3 and round(value, 3) == value) or value < 1e-4 for value in column.values
    )


def _is_derived(column: Column) -> bool:
    if column.states_time:  # a difference of times has their unit, and so has "after change (us)"
        rest = FILLER.sub("", words.without_unit(column.name))
        return (
            bool(rest.strip())
            and not re.search(r"\w", RATIO.sub("", re.sub(r"\w*(?i:imp[ro]{2}v|gain|delta|Δ|speed.?up)\w*", "", rest)))
        ) or any(found.negative for found in column.figures)
    if column.suffix in ("%", "x", "X", "×") or SURELY_RATIO.search(column.name) or "%" in column.name:
        return not _is_other_figure(replace(column, cells=[]))
    sides = [words.side_in(part)[0] for part in re.split(r"(?<!w)/|÷", column.name)]
    of_sides = len(sides) == 2 and all(sides)
    return of_sides or (
        bool(RATIO.search(column.name)) and not words.side_in(column.name)[0] and not words.RATE.search(column.name)
    )


def _is_other_figure(column: Column) -> bool:
    if SPREAD.search(column.name) or (words.RATE.search(column.name) and not any(f.unit for f in column.figures)):
        return True
    if column.states_time:
        return False
    sized = words.SIZE_UNIT.search(column.name) and not _heads_a_value(column)
    return bool(
        column.suffix or sized or (OTHER_FIGURE.search(column.name) and not words.TIME_WORD.search(column.name))
    )


Relation = tuple[ratios.Form, Column, Column]


def _holds(column: Column, relation: Relation, row: int) -> bool | None:
    form, above, below = relation
    printed, top, bottom = column.rounded(row), above.rounded(row), below.rounded(row)
    if not (printed and top and bottom and top.value and bottom.value):
        return None
    percent = "%" in column.name and not column.suffix
    if percent:
        printed = Rounded(printed.value / 100, printed.step / 100)
    if re.search("slower|regress", column.cells[row]) and ratios.agrees(printed, form, bottom, top):
        return True
    unsigned = Rounded(-printed.value, printed.step) if (percent or column.suffix == "%") else printed
    return ratios.agrees(printed, form, top, bottom) or ratios.agrees(unsigned, form, top, bottom)


def _best_relation(column: Column, times: list[Column], forms: Sequence[ratios.Form]) -> tuple[Relation | None, float]:
    best: tuple[Relation | None, float] = None, -1
    for above, below in itertools.permutations(times if len(times) <= MOST_COMPARED else [], 2):
        for form in forms:
            checks = [_holds(column, (form, above, below), row) for row in range(min(ROWS_COMPARED, len(column.cells)))]
            if (judged := len(checks) - checks.count(None)) and checks.count(True) / judged > best[1]:
                best = (form, above, below), checks.count(True) / judged
            if best[1] == 1:
                return best
    return best


def _find_unnamed_ratio(roles: Roles) -> None:
    """By arithmetic. If c is a / b then b is a / c, so a name like a/b decides, and else the place."""
    hinted = {column: bool(re.search(r"(?<!w)/|\bx\b", column.name)) for column in roles.times}
    for column in sorted(roles.times, key=lambda column: (not hinted[column], -column.place)):
        if column.states_time or (not hinted[column] and (len(column.figures) < 3 or _sounds_timed(column))):
            continue
        rest = [other for other in roles.times if other is not column]
        if _best_relation(column, rest, [ratios.quotient])[1] >= 0.8 and any(abs(v - 1) > 0.1 for v in column.values):
            roles.times.remove(column)
            roles.ratios.append(column)


def _keep_one_statistic(roles: Roles) -> None:
    """Of a mean, a minimum and a maximum, the most typical. Those may be three ops too, but then are out of order."""
    groups: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in roles.times:
        said = STATISTIC.findall(column.name) and STATISTIC.search(column.name)
        rest = words.tidy(STATISTIC.sub(" ", words.without_unit(column.name))).lower()
        groups[rest].setdefault(said[0].lower() if said else "", column)
    for group in groups.values():
        kept = next((group[name] for name in PREFERRED if name in group), None)
        if kept is None or len(group) == 1:
            continue
        lower = [column for name, column in group.items() if name in ("min", "minimum", "best", "std", "var")]
        higher = [column for name, column in group.items() if name in ("max", "maximum", "worst")]
        if all(_never_above(column, kept) for column in lower) and all(_never_above(kept, c) for c in higher):
            dropped = [column for column in group.values() if column is not kept]
            roles.times = [column for column in roles.times if column not in dropped]
            roles.others += dropped
            kept.name = words.tidy(STATISTIC.sub(" ", kept.name)) if not kept.unit else STATISTIC.sub(" ", kept.name)


def _never_above(low: Column, high: Column) -> bool:
    pairs = ((low.rounded(row), high.rounded(row)) for row in range(len(low.cells)))
    return all(one.value <= other.value + other.step for one, other in pairs if one and other)


def _tell_rows_apart(roles: Roles, texts: list[Column]) -> None:
    """Text after the times is a remark, unless the rows differ in nothing else."""
    for column in texts:
        named = [key.cells for key in roles.keys if not INDEX.fullmatch(key.name) or not key.is_numeric]
        distinct = len(set(zip(*named, strict=True))) if named else 1
        if len(set(zip(*named, column.cells, strict=True))) > distinct and all(column.cells):
            roles.keys.append(column)
