"""The Regressions page's view of one run, against its baseline or another run, worst first."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from opwatch import wording
from opwatch.analysis import results
from opwatch.analysis.policy import Policy
from opwatch.analysis.runs import find, partner
from opwatch.analysis.timings import keep
from opwatch.dashboard import controls, findings, markup, parts
from opwatch.dashboard.figures import regressions as figures
from opwatch.dashboard.view import View

CASES_DRAWN = 15
RUNS_TRIED = 10
BASELINE = "baseline"


def show(view: View, policy: Policy, sidebar: DeltaGenerator) -> None:
    chosen = _runs(view, policy)
    if not chosen:
        return
    base, new = chosen
    result = view.check(new, policy) if base == BASELINE else view.compare(base, new, policy)
    with sidebar:
        filters = controls.filters(
            view.catalog[view.catalog["run"].isin([base, new])], ["op", "device", "dtype", "impl"]
        )
    cases = _filtered(result.cases, filters)
    if cases.empty and any(filters.values()):
        parts.nothing_matches()
        return
    st.subheader(results.headline(cases, result.failed).capitalize(), anchor=False)
    parts.warnings([*result.warnings, *results.vanished(cases)])
    findings.show(view, [f for f in result.found if keep((move.timing for move in f.region.moves), filters)], policy)
    findings.memory_growth(result.memory if cases["memory_grew"].any() else [])
    st.caption("\n".join(f"- {markup.for_markdown(line)}" for line in [*results.sharpness(cases), *result.notes]))
    parts.stand_ins(view, [base, new])
    if cases.empty:
        return
    cases = cases.assign(shown_as=wording.distinct_titles(cases.to_dict("records")))
    _figures(cases.dropna(subset="ratio"))
    _table(cases)
    if base != partner(view.runs, find(view.runs, new)[0]):
        st.caption(
            "Where a case has samples, base and new are its faster ones, which noise moves less than the median."
        )


def _runs(view: View, policy: Policy) -> tuple[str, str] | None:
    """The base, which may be the baseline, and the new run."""
    runs = list(view.runs["run"])[::-1]
    if len(runs) < 2:
        st.info("This takes two runs, and the store has one. Import a second log, or run `opwatch collect` again.")
        return None
    controls.resolve_runs(view, "base", "new", besides=BASELINE)
    names = view.run_names | {BASELINE: "its baseline"}
    left, right, last = st.columns(3, vertical_alignment="bottom")
    with left:
        new = controls.one_of("Run", "new", runs, _default_run(view, runs), names.__getitem__)
    natural = view.latest_before(new)
    default = natural[0] if natural and not view.check(new, policy).checked else BASELINE
    default = partner(view.runs, find(view.runs, new)[0]) or default
    with right:
        others = [BASELINE, *(run for run in runs if run != new)]
        base = controls.one_of("Against", "base", others, default, names.__getitem__)
    if natural is None and not {"base", "new"} & set(st.query_params):
        st.info("No recent run shares a case with an earlier one. Add a second run of the same benchmarks.")
        return None
    pinned = {"base": base, "new": new}
    if any(st.query_params.get(key) != run for key, run in pinned.items()):
        last.button(
            "Pin these runs in the URL",
            on_click=st.query_params.update,
            args=[pinned],
            type="tertiary",
            icon=":material/link:",
        )
    return base, new


def _default_run(view: View, newest_first: list[str]) -> str:
    """The newest that continues a history, else the newest that shares a case with an earlier run."""
    fallback = None
    for run in newest_first[:RUNS_TRIED]:
        if earlier := view.latest_before(run):
            if earlier[1]:
                return run
            fallback = fallback or run
    return fallback or newest_first[0]


def _filtered(cases: pd.DataFrame, filters: dict[str, list[str]]) -> pd.DataFrame:
    spelt = cases[["dtype", "device", "impl"]].astype(object).fillna(wording.UNKNOWN)
    spelt["op"] = list(map(wording.family, cases["op"], cases["direction"]))
    chosen = {axis: wanted for axis, wanted in filters.items() if wanted}
    return cases[spelt[list(chosen)].isin(chosen).all(axis=1)] if chosen else cases


def _figures(paired: pd.DataFrame) -> None:
    if paired.empty:
        return
    parts.chart(figures.intervals(paired.head(CASES_DRAWN)), "intervals", opens_cases=True)
    which = f"The worst {CASES_DRAWN} of {len(paired):,} cases" if len(paired) > CASES_DRAWN else "Every case"
    st.caption(
        f"{which}, with intervals. A case is flagged only when its whole interval is clear of 1×. "
        "Click one for its history."
    )
    if len(paired) > CASES_DRAWN:
        parts.chart(figures.overview(paired), "overview", opens_cases=True)


def _table(cases: pd.DataFrame) -> None:
    names = {"shown_as": "case", "base_seconds": "base", "new_seconds": "new"}
    columns = ["verdict", "ratio", "low", "high", "shown_as", "base_seconds", "new_seconds", "detectable", "state"]
    columns += ["finding", "reason"]
    if cases["new_bytes"].notna().any():
        names |= {"base_bytes": "base memory", "new_bytes": "new memory", "dispatch_change": "dispatch"}
        columns += ["base_bytes", "new_bytes", "dispatch_change"]
    parts.table(
        cases[columns].rename(columns=names),
        "regressions",
        times=["base", "new"],
        ratios=["ratio", "low", "high", "detectable"],
        case_ids=list(cases["case_id"]),
    )
