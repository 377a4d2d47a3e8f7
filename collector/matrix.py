"""Expands the TOML suites into the cases to time."""

import itertools
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from collector.errors import CollectorError

SUITE_FOLDER = Path(__file__).parent / "suites"
DTYPES = {
    "float32": ("float", "fp32", "f32"),
    "float16": ("half", "fp16", "f16"),
    "bfloat16": ("bf16",),
    "float64": ("double", "fp64", "f64"),
}


@dataclass
class Case:
    name: str
    op: str
    direction: str
    dtype: str
    params: dict[str, Any]
    layers: dict[str, list[int]] = field(default_factory=dict)  # network -> positions, from 0


def select(suites: Sequence[str], dtypes: Sequence[str], keywords: Sequence[str]) -> list[Case]:
    """The cases of `suites` (all, if none is named) whose name or networks hold every keyword."""
    known = sorted(path.stem for path in SUITE_FOLDER.glob("*.toml"))
    for suite in suites:
        if suite not in known:
            raise CollectorError(f"There is no suite {suite!r}. Choose from: {', '.join(known)}.")
    dtypes = list(dict.fromkeys(map(_dtype, dtypes)))
    words = " ".join(keywords).lower().split()
    cases = [
        case
        for suite in dict.fromkeys(suites or known)
        for case in _expand(suite, dtypes)
        if all(word in " ".join([case.name, *case.layers]).lower() for word in words)
    ]
    if not cases:
        raise CollectorError(
            f"No case's name holds every word of -k {' '.join(keywords)!r}. See the names with --list."
        )
    return cases


def _dtype(name: str) -> str:
    for dtype, aliases in DTYPES.items():
        if name.lower().removeprefix("torch.") in (dtype, *aliases):
            return dtype
    raise CollectorError(f"There is no --dtype {name!r}. Choose from: {', '.join(DTYPES)}.")


def _expand(suite_name: str, dtypes: Sequence[str]) -> list[Case]:
    suite = tomllib.loads((SUITE_FOLDER / f"{suite_name}.toml").read_text(encoding="utf-8"))
    cases: dict[str, Case] = {}
    for dtype, grid in itertools.product(dtypes or suite["dtypes"], suite["grid"]):
        for position, params in enumerate(_points(grid)):
            name = "/".join([suite_name, *(f"{key}:{_show(value)}" for key, value in params.items()), dtype])
            case = cases.setdefault(name, Case(name, suite["op"], suite["direction"], dtype, params))
            if "network" in grid:
                case.layers.setdefault(grid["network"], []).append(position)
    return list(cases.values())


def _points(grid: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each of the grid's `rows`, times the product of its other lists."""
    axes = {key: values for key, values in grid.items() if key not in ("network", "columns", "rows")}
    keys = [*grid.get("columns", []), *axes]
    for row, *rest in itertools.product(grid.get("rows", [[]]), *axes.values()):
        values = [None if value == "None" else value for value in (*row, *rest)]  # TOML has no null
        yield dict(zip(keys, values, strict=True))


def _show(value: object) -> str:
    return "x".join(map(str, value)) if isinstance(value, list) else str(value)
