"""Drop files or paste text, see how they were read, then store them."""

import statistics
from datetime import UTC, datetime

import pandas as pd
import streamlit as st

from opwatch import importing, wording
from opwatch.dashboard import markup, parts
from opwatch.dashboard.view import View
from opwatch.store import Store
from opwatch.store.writes import Source
from parsers.errors import OpwatchError
from parsers.read import FORMATS
from parsers.records import Options


def show(view: View) -> None:
    st.header("Import", anchor=False)
    _confirm(st.session_state.pop("imported", []))
    batch = st.session_state.setdefault("import_batch", 0)  # a new number empties the widgets
    inputs, options = _inputs(batch), _options(batch)
    sources = []
    for name, content in inputs:
        try:
            sources.append(importing.read_bytes(name, content, options, datetime.now(UTC)))
        except OpwatchError as error:
            st.error(markup.for_markdown(error))
    if not sources:
        return
    reports = list(map(importing.summarise, sources))
    total = sum(report.measurements for report in reports)
    left_out = f", without the {wording.count(len(inputs) - len(sources), 'file')} refused" * (
        len(sources) < len(inputs)
    )
    if st.button(f"Store {wording.count(total, 'measurement')}{left_out}", type="primary"):
        st.session_state["imported"] = importing.store_sources(Store(), sources)  # never the examples' store
        st.session_state["import_batch"] += 1
        st.rerun()
    for position, (source, report) in enumerate(zip(sources, reports, strict=True)):
        _preview(source, report, f"preview-{position}")


def _confirm(reports: list[importing.Imported]) -> None:
    for report in reports:
        what = f"{wording.count(report.measurements, 'measurement')} from {report.source}"
        if report.stored:
            st.success(markup.for_markdown(f"Stored {what}. The Latency page now shows them."))
        else:
            st.info(markup.for_markdown(f"The store has these {what} already, as {', '.join(report.runs.values())}."))
        parts.notes({"Note:": report.warnings})


def _inputs(batch: int) -> list[tuple[str, bytes]]:
    left, right = st.columns(2)
    files = left.file_uploader("Log files", accept_multiple_files=True, key=f"files-{batch}")
    left.caption(f"Reads {', '.join(known.TITLE for known in FORMATS.values())}.")
    pasted = right.text_area("Or paste a log", height=170, key=f"pasted-{batch}")
    return [(file.name, file.getvalue()) for file in files] + [("pasted", pasted.encode(errors="replace"))] * bool(
        pasted
    )


def _options(batch: int) -> Options:
    label, machine, branch, device, unit, chosen_format = st.columns(6)
    off_main = "A run from any branch but main or master stays out of the baseline."
    unstated = "Used only where the log states none."
    return Options(
        label=label.text_input("Label", placeholder="the file's name", key=f"label-{batch}").strip() or None,
        machine=machine.text_input("Machine", key=f"machine-{batch}").strip() or None,
        branch=branch.text_input("Branch", help=off_main, key=f"branch-{batch}").strip() or None,
        device=device.text_input("Device", help=unstated, key=f"device-{batch}").strip() or None,
        unit=unit.selectbox(
            "Unit", ["ns", "us", "ms", "s"], None, help=unstated, placeholder="the log's", key=f"unit-{batch}"
        ),
        format=chosen_format.selectbox("Format", list(FORMATS), None, placeholder="detect", key=f"format-{batch}"),
    )


def _preview(source: Source, report: importing.Imported, key: str) -> None:
    counts = f"{wording.count(report.measurements, 'measurement')} in {wording.count(len(report.runs), 'run')}"
    st.subheader(markup.for_markdown(f"{source.name}: {counts}"), anchor=False)
    read_as = [FORMATS[report.format].TITLE]
    parts.notes({"Read as": read_as, "Assumed": report.assumed, "Skipped": report.skipped, "Note:": report.warnings})
    rows = pd.DataFrame(
        {
            "run": run.label,
            "median": statistics.median(measurement.samples) if measurement.samples else float("nan"),
            "samples": len(measurement.samples),
            "op": wording.family(measurement.case.op, measurement.case.direction),
            "parameters": wording.params(measurement.case.params),
            "dtype": measurement.case.dtype,
            "device": measurement.device,
            "implementation": measurement.impl,
            "printed name": measurement.name,
            "failure": measurement.failure,
        }
        for run in source.log.runs
        for measurement in run.measurements
    )
    parts.table(rows.dropna(axis=1, how="all"), key, times=["median"])
