"""Figures of a comparison's cases."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from opwatch import wording
from opwatch.dashboard.figures import style
from opwatch.dashboard.markup import for_plotly

RATIO_TITLE = "new time ÷ base time"


def intervals(cases: pd.DataFrame) -> go.Figure:
    """A row a case, in the order given: its ratio and its interval."""
    cases = cases.reset_index(drop=True)
    figure = style.new_figure(130 + 24 * len(cases))
    for trace, group in _traces(cases, size=11):
        whiskers = style.whiskers(group["ratio"], group["low"], group["high"], trace["marker"]["color"])
        figure.add_scatter(x=group["ratio"].tolist(), y=group.index.tolist(), error_x=whiskers, **trace)
    figure.add_scatter(x=[1, 1], y=[-1, len(cases)], **_UNCHANGED)
    figure.update_xaxes(
        style.log_axis(RATIO_TITLE, [1, *cases[["low", "ratio", "high"]].stack().dropna()], _tick), side="top"
    )
    figure.update_layout(legend={"y": 0, "yanchor": "top"})
    shared, rest = _without_shared_start(list(cases["shown_as"]))
    figure.update_yaxes(style.row_axis(rest), title=for_plotly(shared, 50))
    return figure


def overview(cases: pd.DataFrame) -> go.Figure:
    """Every case's ratio against its size, with those inside the noise receding."""
    figure = style.new_figure(340)
    for trace, group in reversed(list(_traces(cases, size=7))):
        trace["marker"] |= {"symbol": trace["marker"]["symbol"].replace("right", "up").replace("left", "down")}
        figure.add_scatter(x=group["base_seconds"].tolist(), y=group["ratio"].tolist(), **trace)
    figure.add_scatter(x=[cases["base_seconds"].min(), cases["base_seconds"].max()], y=[1, 1], **_UNCHANGED)
    figure.update_xaxes(style.time_axis(cases["base_seconds"]) | {"title": "base time per call"})
    figure.update_yaxes(style.log_axis(RATIO_TITLE, [0.9, 1.1, *cases["ratio"]], _tick))
    return figure


_UNCHANGED = {"mode": "lines", "line": {"color": style.NEUTRAL, "width": 1.5}, "showlegend": False, "hoverinfo": "skip"}


def _traces(cases: pd.DataFrame, size: int) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for rank, (verdict, (colour, symbol)) in enumerate(style.VERDICT_MARKS.items()):
        group = cases[cases["verdict"] == verdict]
        if group.empty:
            continue
        trace = {
            "name": verdict,
            "legendrank": rank,
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": size - 2 * (verdict == "same")},
            "customdata": [[case_id] for case_id in group["case_id"]],
            "hovertext": [_hover(case) for case in group.to_dict("records")],
            "hoverinfo": "text",
        }
        yield trace, group


def _without_shared_start(titles: list[str]) -> tuple[str, list[str]]:
    """The op that a tall chart's rows all begin with is said once, which leaves room for the intervals."""
    columns = zip(*(title.split(" ")[:-1] for title in titles), strict=False)
    words = [column[0] for column in itertools.takewhile(lambda column: len(set(column)) == 1, columns)]
    shared = " ".join(words) if len(titles) > 5 else ""
    return shared, [title.removeprefix(shared).strip() for title in titles]


def _hover(case: dict[Any, Any]) -> str:
    return (
        f"<b>{for_plotly(case['shown_as'], 120)}</b><br>"
        f"{wording.seconds(case['base_seconds'])} → {wording.seconds(case['new_seconds'])}: "
        f"{wording.times(case['ratio'])} ({wording.interval(case['low'], case['high'])}), {case['verdict']}"
    )


def _tick(ratio: float) -> str:
    return f"{ratio:.3g}×"
