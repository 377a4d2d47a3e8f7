"""What is stored, and how was it read?"""

from typing import Any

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
    controls_line = ", ".join(f"{name} {wording.seconds(seconds)}" for name, seconds in record["controls"].items())
    parts.notes(
        {
            "How it was made:": [view.origins[run].made] if run in view.origins else [],
            "Peak:": [_peaks(device, own) for device, own in record["peaks"].items()],
            "Controls:": [controls_line] * bool(controls_line),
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


def _peaks(device: str, peaks: dict[str, Any]) -> str:
    rates = [f"{wording.rate(flops, 'FLOPs')} in {dtype}" for dtype, flops in peaks["flops"].items()]
    rates += [f"{wording.rate(peaks['bandwidth'], 'bytes')} from main memory"] if "bandwidth" in peaks else []
    return f"{device} reached {', '.join(rates)}"
