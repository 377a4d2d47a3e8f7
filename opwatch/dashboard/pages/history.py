"""Since when? One case in every run that has it."""

import math

import pandas as pd
import streamlit as st

from opwatch import wording
from opwatch.analysis import pairing, runs
from opwatch.analysis.changing import Event
from opwatch.analysis.policy import Policy
from opwatch.analysis.timings import Timing, keep
from opwatch.dashboard import controls, markup, parts
from opwatch.dashboard.figures.history import history
from opwatch.dashboard.view import View

CHANGES_LISTED, CALLS_LISTED = 3, 16


def show(view: View) -> None:
    st.header("History", anchor=False)
    linked = view.timings(case_id=st.query_params["case"]) if "case" in st.query_params else []
    if "case" in st.query_params and not linked:
        st.warning("The link names a case that has no time in this store.")
    with st.sidebar:
        # Keys of its own: the op and run of the page that led here stay in the URL, and must not narrow this one.
        default = linked[0].family if linked else controls.main_op(view, view.catalog)
        op, catalog = controls.op(view, default, key="case_op")
        filters = controls.filters(catalog)
        chosen_runs = controls.runs(view, catalog, nothing="all", key="in_run")
    offered = keep(view.timings(op=op, newest_only=True), {"op": set(catalog["op"]), **filters})
    titles = {timing.case_id: timing.title for timing in offered}
    if not titles:
        parts.nothing_matches()
        return
    ordered = sorted(titles, key=lambda case_id: wording.natural_order(titles[case_id]))
    case_id = controls.one_of("Case", "case", ordered, offered[-1].case_id, titles.__getitem__)
    timings = keep(view.timings(case_id=case_id), {**filters, "run": chosen_runs})
    if not timings:
        parts.nothing_matches()
        return
    rows = _rows(view, timings)
    steps = _steps(view, timings)
    parts.chart(history(rows, [(view.run_names[event.run["run"]], size) for event, size in steps]), "history")
    marked = " A dashed line is a change, as `opwatch changes` finds it." * bool(steps)
    st.caption("The line joins the medians, and the dots are the samples in the order taken." + marked)
    changed = [f"{row['run']}. {row['changed']}" for row in rows.to_dict("records") if row["changed"]]
    if steps:
        parts.notes({"Change:": list(dict.fromkeys(f"{event.title}: {size}. {event.causes}" for event, size in steps))})
    else:
        parts.notes({"Changed in": list(dict.fromkeys(changed))[-CHANGES_LISTED:]})
    if networks := dict.fromkeys(network for timing in timings for network in timing.networks):
        st.caption(markup.for_markdown(f"A layer of {', '.join(networks)}."))
    if traced := [timing for timing in timings if timing.dispatch is not None]:
        _dispatch(view, traced[-1])
    parts.caveats(view, timings)
    shown = rows.assign(samples=rows["samples"].map(len)).rename(columns={"seconds": "median"})
    parts.table(shown.iloc[::-1], "history", times=["median", "fastest"])


def _dispatch(view: View, timing: Timing) -> None:
    calls = [name if count == 1 else f"{name} ×{count}" for name, count in (timing.dispatch or {}).items()]
    where = f"{view.run_names[timing.run]} ({timing.series_name})"
    st.caption(markup.for_markdown(f"In {where}, a call dispatches {wording.some(calls, CALLS_LISTED) or 'nothing'}."))
    parts.script_button(view, timing, "case", "A script that reproduces it")


def _steps(view: View, timings: list[Timing]) -> list[tuple[Event, str]]:
    """Each change of these series, with its size in words."""
    drawn = {(timing.run, timing.series) for timing in timings}
    return [
        (event, wording.change(math.exp(move.change)))
        for event in view.changes(Policy.of())
        for finding in event.found
        for move in finding.flagged
        if (event.run["run"], move.timing.series) in drawn
    ]


def _rows(view: View, timings: list[Timing]) -> pd.DataFrame:
    records = {record["run"]: record for record in view.runs.to_dict("records")}
    main_line = set(view.runs["run"][Policy.of().on_main_line(view.runs)])
    previous: dict[str, str] = {}
    rows = []
    for timing in timings:
        series = " · ".join(filter(None, [timing.series_name, timing.machine]))
        series += " · opwatch ab" * bool(records[timing.run]["lockstep"])
        changes = runs.environment_changes(records[previous.get(series, timing.run)], records[timing.run])
        if timing.run in main_line or records[timing.run]["lockstep"]:
            previous[series] = timing.run
        else:  # a line of its own, so that a pull request does not look like a step of the main line
            series += (
                f" · {records[timing.run]['branch'] or 'no branch'}{' (dirty)' * bool(records[timing.run]['dirty'])}"
            )
        rows.append(
            {
                "run": view.run_names[timing.run],
                "time (UTC)": f"{timing.time:%Y-%m-%d %H:%M}",
                "seconds": timing.seconds,
                "fastest": timing.samples.min(),
                "samples": timing.samples.tolist(),
                **parts.metrics(timing),
                "series": series,
                "changed": pairing.describe(changes),
            }
        )
    return pd.DataFrame(rows)
