"""How does it scale? Time against shape or work."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from opwatch import wording
from opwatch.analysis.timings import Timing, keep, varying
from opwatch.dashboard import controls, parts
from opwatch.dashboard.figures import latency as figures
from opwatch.dashboard.figures.roofline import roofline
from opwatch.dashboard.markup import for_plotly
from opwatch.dashboard.view import View
from parsers.work import elements, flops_and_bytes, work

WORK, CASE, ROOFLINE = "(work)", "(case)", "(roofline)"
SERIES = "device and implementation"
SPREAD = (0.1, 0.9)
MOST_CATEGORIES = 80


def show(view: View) -> None:
    with st.sidebar:
        op, catalog = controls.op(view, controls.main_op(view, view.catalog))
        filters = controls.filters(catalog)
        runs = controls.runs(view, catalog, nothing="each case's newest")
    available = keep(view.timings(op=op, runs=runs or None, newest_only=not runs), {"op": set(catalog["op"])})
    timings = keep(available, filters)
    st.header("Latency", anchor=False)
    if not timings:
        parts.nothing_matches()
        return
    params = varying(timings, (key for timing in timings for key in timing.params))
    roofs = _roofs(view, timings)
    left, right, _ = st.columns(3)
    with left:
        options = [*_x_options(timings, params), *[ROOFLINE] * bool(roofs)]
        x = controls.one_of("Against", "x", options, show=lambda option: option.strip("()"))
    with right:
        colour = controls.one_of(
            "Colour by", "colour", [SERIES, *varying(timings, ["op", "dtype", "run", "machine"]), *params]
        )
    # From before the filters, so that filtering does not change a series' colour.
    colours = list(dict.fromkeys(_colour(view, timing, colour) for timing in available))
    points = _points(view, timings, x, colour)
    figure, left_out = (
        _roofline(points, timings, roofs, colours) if x == ROOFLINE else _figure(points, timings, x, colours)
    )
    parts.chart(figure, "latency", opens_cases=True)
    marks = (
        "A roof is the most that the run got from a large matrix product and from a copy through main memory. "
        "A case that fits in the cache can lie above the slope."
        if x == ROOFLINE
        else "Each point is a median, and its bar spans the middle 80% of the samples where there are several."
    )
    st.caption(f"{marks} Click a point for its history.{left_out}")
    parts.caveats(view, timings)
    _table(view, timings)


def _x_options(timings: list[Timing], params: list[str]) -> list[str]:
    """The most telling first: work, then the parameter with the most values."""
    one_op = not varying(timings, ["op"])
    by_variety = sorted(params, key=lambda key: -len({timing.at(key) for timing in timings}))
    units = {amount[1] for amount in map(work, timings) if amount}
    return [*[WORK] * (one_op and len(units) == 1), *[CASE] * (not one_op), *by_variety, *[CASE] * one_op]


def _colour(view: View, timing: Timing, axis: str) -> str:
    if axis == SERIES:
        return " · ".join(filter(None, [timing.device, timing.impl])) or "device unknown"
    if axis == "run":
        return view.run_names[timing.run]
    return f"{axis}={timing.at(axis)}" if axis in timing.params else timing.at(axis)


def _points(view: View, timings: list[Timing], x: str, colour: str) -> pd.DataFrame:
    rows = []
    for timing in timings:
        low, high = np.quantile(timing.samples, SPREAD)
        others = {key: value for key, value in timing.params.items() if key != x}
        rows.append(
            {
                "seconds": timing.seconds,
                "low": low,
                "high": high,
                "colour": _colour(view, timing, colour),
                "run": view.run_names[timing.run],
                "line": f"{timing.family} {timing.dtype} {others} {timing.setup}",
                "hover": _hover(view, timing, low, high),
                "case_id": timing.case_id,
            }
        )
    return pd.DataFrame(rows)


def _figure(points: pd.DataFrame, timings: list[Timing], x: str, colours: list[str]) -> tuple[go.Figure, str]:
    """The figure, and a sentence on what it leaves out."""
    if x == WORK:
        amounts = list(map(work, timings))
        unit = next(amount[1] for amount in amounts if amount)
        placed = points.assign(x=[amount[0] if amount else np.nan for amount in amounts]).dropna(subset="x")
        figure = figures.against_number(placed, f"{unit} per call", colours, unit)
    elif x != CASE and all(elements(timing.params[x]) is not None for timing in timings if x in timing.params):
        placed = points.assign(x=np.array([elements(t.params.get(x)) for t in timings], dtype=float)).dropna(subset="x")
        is_shape = any(isinstance(timing.params.get(x), tuple) for timing in timings)
        figure = figures.against_number(placed, f"{x} (elements)" if is_shape else x, colours)
    else:
        names = [timing.title if x == CASE else f"{x}={timing.at(x)}" for timing in timings]
        kept = sorted(set(names), key=wording.natural_order)[:MOST_CATEGORIES]
        placed = points.assign(x=pd.Categorical([n if n in kept else None for n in names], kept)).dropna(subset="x")
        figure = figures.against_category(placed.sort_values("x", kind="stable"), colours)
    return figure, _left_out(points, placed)


def _roofs(view: View, timings: list[Timing]) -> dict[str, tuple[float, float]]:
    """The newest peaks of each machine, device and dtype that has a case to draw."""
    peaks = dict(zip(view.runs["run"], view.runs["peaks"], strict=True))
    axes = ["device", "dtype", *varying(timings, ["machine", "threads"])]
    roofs = {}
    for timing in timings:
        own = peaks[timing.run].get(timing.device, {})
        if flops_and_bytes(timing) and "bandwidth" in own and timing.dtype in own["flops"]:
            name = " ".join(f"threads={timing.at(axis)}" if axis == "threads" else timing.at(axis) for axis in axes)
            roofs[name] = own["flops"][timing.dtype], own["bandwidth"]
    return roofs


def _roofline(
    points: pd.DataFrame, timings: list[Timing], roofs: dict[str, tuple[float, float]], colours: list[str]
) -> tuple[go.Figure, str]:
    flops, moved = np.array([flops_and_bytes(timing) or (np.nan, np.nan) for timing in timings]).T
    placed = points.assign(flops=flops, bytes=moved).dropna(subset="flops")
    return roofline(placed, roofs, colours), _left_out(points, placed)


def _left_out(points: pd.DataFrame, placed: pd.DataFrame) -> str:
    missing = len(points) - len(placed)
    return f" {missing:,} of {len(points):,} have no place on this axis; the table has them all." if missing else ""


def _hover(view: View, timing: Timing, low: float, high: float) -> str:
    spread = f" ({wording.seconds(low)} – {wording.seconds(high)}, {len(timing.samples)} samples)" if high > low else ""
    lines = [timing.title, f"{timing.series_name} in {view.run_names[timing.run]}", ", ".join(timing.networks)]
    return f"<b>{wording.seconds(timing.seconds)}</b>{spread}<br>" + "<br>".join(
        for_plotly(line, 110) for line in lines if line
    )


def _table(view: View, timings: list[Timing]) -> None:
    ordered = sorted(timings, key=lambda timing: wording.natural_order(timing.title))
    rows = pd.DataFrame(
        {
            "median": timing.seconds,
            "case": timing.title,
            "device": timing.device,
            "implementation": timing.impl,
            "run": view.run_names[timing.run],
            "fastest": timing.samples.min(),
            "samples": len(timing.samples),
            **parts.metrics(timing),
        }
        for timing in ordered
    )
    parts.table(rows, "latency", times=["median", "fastest"], case_ids=[timing.case_id for timing in ordered])
