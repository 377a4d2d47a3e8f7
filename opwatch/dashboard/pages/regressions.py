"""Did anything get slower? What `check`, `compare`, `changes` and `triage` say."""

import streamlit as st

from opwatch import wording
from opwatch.analysis.policy import FLOOR, STEP_FLOOR, Policy
from opwatch.dashboard import controls
from opwatch.dashboard.pages import changes, triaged, verdicts
from opwatch.dashboard.view import View

VIEWS = {"run": "One run", "changes": "Over time", "triaged": "Triaged"}


def show(view: View) -> None:
    title, switch = st.columns(2, vertical_alignment="center")
    title.header("Regressions", anchor=False)
    with switch, st.container(horizontal_alignment="right"):
        chosen = controls.switch("View", "view", VIEWS)
    filters = st.sidebar.container()
    with st.sidebar.expander(
        "What counts", expanded=bool({"floor", "threshold", "main", "dirty"} & set(st.query_params))
    ):
        policy = _policy(view, chosen)
    if chosen == "run":
        verdicts.show(view, policy, filters)
    elif chosen == "changes":
        changes.show(view, policy, filters)
    else:
        triaged.show(view, policy)


def _policy(view: View, chosen: str) -> Policy:
    def size(label: str, nothing: str, why: str) -> float | None:
        text = controls.text(label, label.lower(), nothing, why)
        return wording.read_size(text) if text else None

    default = STEP_FLOOR if chosen == "changes" else FLOOR
    floor = size("Floor", f"{100 * default:g}%", "No smaller change is flagged.")
    threshold = size("Threshold", "none", "Every larger change is flagged, noise or not.") if chosen == "run" else None
    branches = sorted(set(view.runs["branch"].dropna()))
    main = controls.any_of("Main line", "main", branches, ", ".join(Policy.of().main))
    return Policy.of(floor, threshold, main, controls.toggle("Runs with uncommitted changes too", "dirty"))
