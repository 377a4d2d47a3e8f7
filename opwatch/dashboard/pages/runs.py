"""What is stored, and how was it read?"""

import pandas as pd
import streamlit as st

from opwatch import wording
from opwatch.dashboard import controls, markup, parts
from opwatch.dashboard.view import View
from opwatch.store import queries


def show(view: View) -> None:
    st.header("Runs", anchor=False)
    records = {record["run"]: record for record in view.runs.iloc[::-1].to_dict("records")}
    listing = pd.DataFrame([wording.run_row(record) for record in records.values()])
    parts.table(listing, "runs")
    controls.resolve_runs(view, "run")
    run = controls.one_of("Details of", "run", list(records), show=view.run_names.__getitem__)
    record = records[run]
    st.markdown(markup.for_markdown(f"Read from {record['source']} as {record['format']}."))
    parts.notes(
        {
            "How it was made:": [view.origins[run].made] if run in view.origins else [],
            "Assumed": record["assumed"],
            "Skipped": record["skipped"],
            "Note:": record["warnings"],
        }
    )
    if record["failures"]:
        parts.table(queries.failures(view.store.path, runs=[run])[["name", "reason"]], "failures")
    if record["environment"]:
        facts = {key: str(value) for key, value in record["environment"].items()}
        parts.table(pd.DataFrame(facts.items(), columns=["environment", "value"]), "environment")
