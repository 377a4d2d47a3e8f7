"""Did anything get slower? Two runs compared, worst first."""

import pandas as pd
import streamlit as st

from opwatch import wording
from opwatch.analysis import comparison
from opwatch.dashboard import controls, markup, parts
from opwatch.dashboard.figures import regressions as figures
from opwatch.dashboard.view import View

CASES_DRAWN = 15
RUNS_TRIED = 10


def show(view: View) -> None:
    st.header("Regressions", anchor=False)
    runs = list(view.runs["run"])[::-1]
    if len(runs) < 2:
        st.info("This takes two runs, and the store has one. Import a second log, or run `opwatch collect` again.")
        return
    controls.report_missing_runs(view, "base", "new")
    left, right, last = st.columns(3, vertical_alignment="bottom")
    with right:
        new = controls.one_of("New run", "new", runs, _default_run(view, runs), view.run_names.__getitem__)
    with left:
        natural = view.latest_before(new)
        others = [run for run in runs if run != new]
        base = controls.one_of("Base run", "base", others, natural and natural[0], view.run_names.__getitem__)
    if natural is None and not {"base", "new"} & set(st.query_params):
        st.info("No recent run shares a case with an earlier one. Add a second run of the same benchmarks.")
        return
    pinned = {"base": base, "new": new}
    if any(st.query_params.get(key) != run for key, run in pinned.items()):
        last.button(
            "Pin these runs in the URL",
            on_click=st.query_params.update,
            args=[pinned],
            type="tertiary",
            icon=":material/link:",
        )
    result = view.compare(base, new)
    with st.sidebar:
        filters = controls.filters(
            view.catalog[view.catalog["run"].isin([base, new])], ["op", "device", "dtype", "impl"]
        )
    cases = _filtered(result.cases, filters)
    if cases.empty:
        parts.nothing_matches()
        return
    st.subheader(comparison.headline(cases).capitalize(), anchor=False)
    parts.warnings(result.warnings)
    st.markdown("\n".join(f"- {markup.for_markdown(line)}" for line in [*comparison.summary(cases), *result.notes]))
    parts.stand_ins(view, [base, new])
    cases = cases.assign(shown_as=wording.distinct_titles(cases.to_dict("records")))
    _figures(cases.dropna(subset="ratio"))
    _table(cases)
    st.caption("Where a case has samples, base and new are its fastest ones, which noise moves less than the median.")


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
    columns = ["verdict", "ratio", "low", "high", "shown_as", "base_seconds", "new_seconds", "detectable", "reason"]
    parts.table(
        cases[columns].rename(columns=names),
        "regressions",
        times=["base", "new"],
        ratios=["ratio", "low", "high", "detectable"],
        case_ids=list(cases["case_id"]),
    )
