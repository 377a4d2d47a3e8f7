"""What a row's leading cells say of its case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

from parsers import numbers, units, values
from parsers.records import Value
from parsers.tables import columns, words
from parsers.tables.columns import Column

DITTO = {'"', "''", "〃", "ditto", "^"}
TOTAL = re.compile(r"(grand |overall )?(total|average|avg|geo.?mean|geometric mean|overall)\b.{0,20}", re.IGNORECASE)
TOTAL_OR_OP = {"sum", "mean", "median", "min", "max"}
OP_COLUMN = re.compile(
    r"(op|operator|operation|function|func|fn|benchmark|bench|test|kernel|model|layer)s?(_name)?|name"
)
VARIANT_COLUMN = re.compile(
    r"impl(ementation)?|backend|variant|provider|method|version|branch|build|library|framework|env"
)
DIMS = re.compile(r"(?<!\w)([a-wyzA-Z](?:(?:, ?| ?[x×] ?)[a-wyzA-Z])+)(?!\w)")  # as in "Shape (M, N, K)"
RENAMED = {
    **dict.fromkeys(["type", "data_type", "datatype"], "dtype"),
    **dict.fromkeys(["is_contiguous", "contiguity", "cont"], "contiguous"),
    **dict.fromkeys(words.THREAD_KEYS, "threads"),
    "dir": "direction",
}
CONTIGUITY = {"cont": True, "contiguous": True, "noncont": False, "noncontiguous": False, "uncont": False}


@dataclass
class Label:
    printed: list[str] = field(default_factory=list)
    op: str | None = None
    fields: dict[str, Value] = field(default_factory=dict)
    variant: str = ""
    unit: str | None = None


def labels(keys: list[Column], count: int, sized_columns: bool) -> Iterator[Label | None]:
    """None for a row that is no case: a total, a ratio or a rate. With `sized_columns`, the rows are the variants."""
    roles = _roles(keys, sized_columns)
    above = [""] * len(keys)
    named = [place for place, role in enumerate(roles) if role not in ("index", "repetition")]
    for row in range(count):
        cells = [key.cells[row] for key in keys]
        first = next((place for place in named if cells[place]), None)
        if named and (first is None or _is_no_case(cells[first], keys[first], row == count - 1)):
            yield None
            continue
        # A blank cell before the first filled one repeats the one above.
        above = [
            earlier if cell in DITTO or (not cell and place < (first or 0)) else cell
            for place, (cell, earlier) in enumerate(zip(cells, above, strict=True))
        ]
        label = Label()
        for key, role, cell in zip(keys, roles, above, strict=True):
            if cell and role not in ("index", "repetition"):
                _add(label, key, role, cell)
        if not named and "repetition" not in roles and count > 1:
            label.fields["row"], label.printed = row + 1, [f"row {row + 1}"]
        yield None if label.unit == "" else label


def _roles(keys: list[Column], sized_columns: bool) -> list[str]:
    roles = []
    for key in keys:
        name, filled = _key_name(key), [cell for cell in key.cells if cell]
        counts_up = key.is_numeric and key.values == [key.values[0] + step for step in range(len(key.values))]
        wordy = all(cell[0].isalpha() and "=" not in cell for cell in filled)
        if counts_up and columns.INDEX.fullmatch(key.name) and len(keys) > 1:
            roles.append("index")
        elif key.is_numeric and columns.REPETITION.fullmatch(key.name):
            roles.append("repetition")
        elif name in ("unit", "units", "time_unit"):
            roles.append("unit")
        elif VARIANT_COLUMN.fullmatch(name) or (
            wordy and {"base", "new"} <= {words.side_in(c)[0] for c in filled[:50]}
        ):
            roles.append("variant")
        elif (
            OP_COLUMN.fullmatch(name)
            and all(cell[0].isalpha() or cell[0] == "_" for cell in filled)
            and "op" not in roles
        ):
            roles.append("op")
        else:
            unclaimed = ("variant" not in roles or keys[0].name == "env") and name not in (
                "dtype",
                "device",
                "direction",
            )
            roles.append("variant" if sized_columns and wordy and unclaimed else "field")
    return roles


def _key_name(key: Column) -> str:
    plain = words.without_unit(key.name) if key.unit else key.name
    name = re.sub(r"\W+", "_", plain).strip("_")
    return RENAMED.get(name.lower(), name if len(name) == 1 else name.lower()) or "input"


def _is_no_case(cell: str, key: Column, last: bool) -> bool:
    if TOTAL.fullmatch(cell) and not re.search("pool", cell, re.IGNORECASE):
        return True
    return last and cell.lower() in TOTAL_OR_OP and not any(other[:1].isalpha() for other in key.cells[:-1])


def _add(label: Label, key: Column, role: str, cell: str) -> None:
    """A unit of "" marks a row whose figures are not times."""
    if role == "unit":
        label.unit = units.spelled(cell) or words.unit_in(cell) or ""
        return
    label.printed.append(cell)
    if cell[0].isalpha() and label.unit != "":
        bracketed_size = re.search(r"[(\[]([kmg]i?b|bytes|%|x)[)\]]", cell, re.IGNORECASE)
        derived = columns.SURELY_RATIO.match(cell) or columns.RATIO.fullmatch(cell) or columns.SPREAD.fullmatch(cell)
        rate = words.RATE.search(cell) and not re.search(r"[_.]|\bops\b|\bbw\b|\w/\w{3}", cell, re.IGNORECASE)
        if bracketed_size or (role != "op" and derived) or rate or columns.SURELY_RATIO.fullmatch(cell):
            label.unit = ""
        elif re.search(r"[)\]]$", cell) and (unit := words.unit_in(cell)):
            label.unit, cell = unit, words.without_unit(cell)
    if role == "variant":
        label.variant = f"{label.variant} {cell}".strip()
    elif role == "op":
        label.op = cell
    elif cell:
        _add_fields(label.fields, key, cell)


def _add_fields(fields: dict[str, Value], key: Column, cell: str) -> None:
    name = _key_name(key)
    while name in fields:
        name += "_"
    word = re.sub(r"[\W_]", "", cell.lower())
    dims = DIMS.search(key.name)
    if dims and values.rank(shape := words.value(cell)) == len(names := re.findall(r"[^\Wx]", dims[1])):
        fields |= (
            dict(zip(names, cast(tuple[int, ...], shape), strict=True))
            if len(set(names)) == len(names)
            else {name: shape}
        )
    elif name == "contiguous" and word in CONTIGUITY:
        fields[name] = CONTIGUITY[word]
    elif key.is_numeric and re.fullmatch(r"[\d.,]+", cell) and not re.search("shape", name) and numbers.quantity(cell):
        fields[name] = words.value(
            numbers.plain(cell, key.commas) if key.commas or numbers.GROUPED.fullmatch(cell) else cell
        )
    elif name in ("dtype", "device", "direction") or not re.search(r"[a-zA-Z]{2}|=", cell):
        fields[name] = words.value(cell)
    else:
        inside, rest = words.fields_in(
            cell, only=("dtype", "device", "direction") if " " in cell or name == "input" else ()
        )
        fields |= {own: value for own, value in inside.items() if own not in fields}
        if rest or inside.keys() - fields.keys():
            fields[name if name not in inside else f"{name}_"] = words.value(rest)
