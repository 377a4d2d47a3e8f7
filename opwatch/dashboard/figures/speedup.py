"""The speedup heatmap."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from opwatch import wording
from opwatch.dashboard.figures import style
from opwatch.dashboard.markup import for_plotly

MOST_ROWS, MOST_COLUMNS = 40, 16
MOST_FIELDS_SEARCHED = 10
SCALE = [[0, "#F0833A"], [0.5, "#F2F2F2"], [1, "#4FA8DE"]]  # light enough for black text throughout
SATURATED_FROM = 0.9  # so that one extreme cell does not bleach the rest
LEAST_REACH = math.log2(1.5)  # or a few percent of noise would fill the whole scale


def heatmap(
    cells: pd.DataFrame, speedups: "pd.Series[float]", rows: Sequence[str], columns: Sequence[str]
) -> go.Figure:
    """`cells` has each case's fields as text. A cell that holds several cases shows their geometric mean."""
    cases = _cases(cells)
    row_keys, column_keys = _keys(cases, rows), _keys(cases, columns)
    row_names, column_names = (sorted(set(keys), key=wording.natural_order) for keys in (row_keys, column_keys))
    grouped = pd.Series(np.log2(speedups.to_numpy())).groupby([pd.Index(row_keys), pd.Index(column_keys)])
    means, counts = (
        part.unstack().reindex(index=row_names, columns=column_names) for part in (grouped.mean(), grouped.size())
    )
    hover = [
        [_hover(row, column, means.at[row, column], counts.at[row, column]) for column in column_names]
        for row in row_names
    ]
    reach = max(LEAST_REACH, float(np.nanquantile(np.abs(means.to_numpy()), SATURATED_FROM)))
    ticks = [reach * step / 2 for step in range(-2, 3)]
    figure = style.new_figure(min(1100, 190 + 30 * len(row_names)))
    figure.add_heatmap(
        z=[[None if math.isnan(mean) else mean for mean in row] for row in means.to_numpy().tolist()],
        text=[[wording.times(2**mean) for mean in row] for row in means.to_numpy().tolist()],
        texttemplate="%{text}" if len(column_names) <= MOST_COLUMNS and len(row_names) <= MOST_ROWS else None,
        textfont={"color": "black"},
        hovertext=hover,
        hoverinfo="text",
        hoverongaps=False,
        zmin=-reach,
        zmax=reach,
        colorscale=SCALE,
        colorbar={
            "title": "speedup",
            "tickvals": ticks,
            "ticktext": [wording.times(2**tick) for tick in ticks],
            "thickness": 14,
        },
        xgap=2,
        ygap=2,
    )
    stacked = [for_plotly(name, 60).replace("  ", "<br>") for name in column_names]
    figure.update_xaxes(
        tickvals=list(range(len(stacked))), ticktext=stacked, side="top", showgrid=False, zeroline=False
    )
    figure.update_yaxes(style.row_axis(row_names), showgrid=False)
    return figure


def in_ranges(cells: pd.DataFrame) -> pd.DataFrame:
    """A size with too many values for an axis, as GEMM's have, is grouped between powers of two."""

    def ranged(sizes: "pd.Series[str]") -> "pd.Series[str]":
        if sizes.nunique() <= MOST_COLUMNS or not sizes.str.fullmatch(r"[1-9][0-9]*|").all():
            return sizes
        lows = [1 << int(size).bit_length() - 1 if size else 0 for size in sizes]
        return pd.Series([f"{low}–{2 * low - 1}" if low > 1 else "1" * low for low in lows], index=sizes.index)

    return pd.DataFrame({field: ranged(cells[field]) for field in cells.columns}, index=cells.index)


def layout(cells: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Splits the fields between rows and columns so that each case has a cell of its own, and few are empty.

    Scattered shapes, as GEMM's are, allow no such split: then two fields are shown, and cells hold means.
    """
    fields = list(cells.columns)
    if len(fields) < 2 or len(fields) > MOST_FIELDS_SEARCHED:
        return fields, []
    splits = [
        ([field for field in fields if field not in columns], list(columns))
        for size in range(min(len(fields), 4))
        for columns in itertools.combinations(fields, size)
    ]
    cases = _cases(cells)
    sized = [(len(set(_keys(cases, rows))), len(set(_keys(cases, columns))), rows, columns) for rows, columns in splits]
    fitting = [split for split in sized if split[0] <= MOST_ROWS and split[1] <= MOST_COLUMNS]
    if fitting:
        _, _, rows, columns = min(fitting, key=lambda split: (split[0] * split[1], split[0] + 1.5 * split[1]))
        return rows, columns
    by_variety = sorted(fields, key=lambda field: -cells[field].nunique())
    return [by_variety[0]], [by_variety[1]]


def _cases(cells: pd.DataFrame) -> list[dict[Any, Any]]:
    return cells.to_dict("records") or [{}] * len(cells)  # a frame with no columns gives no records


def _keys(cases: list[dict[Any, Any]], fields: Sequence[str]) -> list[str]:
    def part(field: str, value: str) -> str:
        return value if field in ("op", "dtype", "device", "impl") else f"{field}={value}"

    return ["  ".join(part(field, case[field]) for field in fields if case[field]) for case in cases]


def _hover(row: str, column: str, mean: object, count: object) -> str:
    if not isinstance(mean, float) or math.isnan(mean):
        return ""
    pooled = f" (geometric mean of {count:.0f} cases)" if count != 1 else ""
    return f"<b>{wording.times(2**mean)}</b>{pooled}<br>{for_plotly(row)}<br>{for_plotly(column)}"
