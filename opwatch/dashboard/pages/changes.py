"""The Regressions page's view over time: where each history stepped."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from opwatch import wording
from opwatch.analysis import changing
from opwatch.analysis.policy import Policy
from opwatch.analysis.timings import keep
from opwatch.dashboard import controls, findings, markup, parts
from opwatch.dashboard.view import View

EVENTS_DRAWN = 12


def show(view: View, policy: Policy, sidebar: DeltaGenerator) -> None:
    with sidebar:
        filters = controls.filters(view.catalog, ["op", "device", "dtype", "impl", "machine"])
        events = view.changes(policy, controls.toggle("Short excursions too", "excursions"))
    if not events:
        st.info(changing.nothing_found(view.runs, policy))
        return
    shown = [(event, [f for f in event.found if keep((m.timing for m in f.flagged), filters)]) for event in events]
    shown = [(event, found) for event, found in reversed(shown) if found]
    if not shown:
        parts.nothing_matches()
        return
    still_open = sum(finding.fails for _, found in shown for finding in found)
    st.subheader(
        f"{wording.count(still_open, 'open regression')} in {wording.count(len(shown), 'change')}", anchor=False
    )
    parts.warnings(changing.warnings([event for event, _ in shown]))
    for position, (event, found) in enumerate(shown[:EVENTS_DRAWN]):
        st.markdown(f"**{markup.for_markdown(event.title)}**  \n{markup.for_markdown(event.causes)}")
        findings.show(view, found, policy, key=f"{position}-")
    if len(shown) > EVENTS_DRAWN:
        st.caption(f"The latest {EVENTS_DRAWN} changes are shown. The table has them all.")
    ids = {(event.run["run"], finding.id) for event, found in shown for finding in found}
    rows = changing.table([event for event, _ in shown])
    rows = rows[[key in ids for key in zip(rows["run"], rows["finding"], strict=True)]]
    names = {"label": "since", "base_seconds": "before", "new_seconds": "after"}
    rows = rows.assign(case=wording.distinct_titles(rows.to_dict("records"))).rename(columns=names)
    parts.table(
        rows[["since", "kind", "ratio", "low", "high", "case", "before", "after", "state", "finding"]],
        "changes",
        times=["before", "after"],
        ratios=["ratio", "low", "high"],
        case_ids=list(rows["case_id"]),
    )
