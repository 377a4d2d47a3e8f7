"""The Regressions page's list of what has been decided."""

import streamlit as st

from opwatch.analysis.policy import Policy
from opwatch.dashboard import controls, findings, parts
from opwatch.dashboard.view import View


def show(view: View, policy: Policy) -> None:
    rows = view.triaged(policy)
    if rows.empty:
        st.info("Nothing has been triaged. Each finding in the other two views has a Triage button.")
        return
    columns = ["finding", "state", "statement", "note", "link", "label", "fixed_in"]
    parts.table(rows[columns].rename(columns={"label": "run", "fixed_in": "fixed since"}), "triaged")
    known = {row["finding"]: row for row in rows.to_dict("records")}
    chosen = controls.one_of(
        "Change one", "finding", list(known), show=lambda name: f"{name}: {known[name]['statement']}"
    )
    row = known[chosen]
    findings.form(view, chosen, (row["state"], row["note"], row["link"]), policy, f"triage-{chosen}")
