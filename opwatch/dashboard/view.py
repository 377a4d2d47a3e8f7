"""The store that the pages show, with its reads cached until it changes."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
import streamlit as st

from opwatch import examples, wording
from opwatch.analysis import changing, checking, comparison, triaging
from opwatch.analysis.policy import Policy
from opwatch.analysis.timings import Timing, pool
from opwatch.store import Store, queries


@dataclass(frozen=True)
class View:
    store: Store
    revision: str
    origins: dict[str, examples.Origin] = field(default_factory=dict)  # by run; only the examples have any

    @cached_property
    def runs(self) -> pd.DataFrame:
        return _runs(self.store.path, self.revision)

    @cached_property
    def catalog(self) -> pd.DataFrame:
        """A row for each run, op, dtype, device and implementation, spelt as the filters spell them."""
        return _catalog(self.store.path, self.revision)

    @cached_property
    def run_names(self) -> dict[str, str]:
        """Each run's label, with its id where the label alone is ambiguous."""
        uses = Counter(self.runs["label"])
        labels = zip(self.runs["run"], self.runs["label"], strict=True)
        return {run: label if uses[label] == 1 else f"{label} ({run})" for run, label in labels}

    def timings(
        self,
        *,
        runs: list[str] | None = None,
        op: str | None = None,
        case_id: str | None = None,
        newest_only: bool = False,
    ) -> list[Timing]:
        return list(_timings(self.store.path, self.revision, runs, op, case_id, newest_only))

    def compare(self, base: str, new: str, policy: Policy) -> comparison.Comparison:
        return _compare(self.store.path, self.revision, base, new, policy)

    def check(self, run: str, policy: Policy) -> checking.Check:
        return _check(self.store.path, self.revision, run, policy)

    def changes(self, policy: Policy, excursions: bool = False) -> list[changing.Event]:
        return _changes(self.store.path, self.revision, policy, excursions)

    def triaged(self, policy: Policy) -> pd.DataFrame:
        return _triaged(self.store.path, self.revision, policy)

    def latest_before(self, run: str) -> tuple[str, bool] | None:
        return _latest_before(self.store.path, self.revision, run)


def current() -> View:
    """The user's store, or the examples while that has no run."""
    store = Store()
    view = View(store, queries.revision(store.path))
    if not view.runs.empty:
        return view
    store, origins, _ = _examples()
    return View(store, queries.revision(store.path), origins)


@st.cache_resource(show_spinner="Reading the examples")
def _examples() -> tuple[Store, dict[str, examples.Origin], tempfile.TemporaryDirectory[str]]:
    folder = tempfile.TemporaryDirectory(prefix="opwatch-examples-")  # returned, so that it lives on
    store = Store(Path(folder.name) / "examples.duckdb")
    return store, examples.load(store), folder


# The results are shared between sessions, not copied, so the pages must not change them.
_cached = st.cache_resource(max_entries=16, show_spinner=False)


@_cached
def _runs(path: Path, revision: str) -> pd.DataFrame:
    return queries.runs(path)


@_cached
def _catalog(path: Path, revision: str) -> pd.DataFrame:
    catalog = queries.catalog(path).fillna(wording.UNKNOWN)
    families = list(map(wording.family, catalog["op"], catalog["direction"]))
    return catalog.assign(stored_op=catalog["op"], op=families)


@_cached
def _timings(
    path: Path, revision: str, runs: list[str] | None, op: str | None, case_id: str | None, newest_only: bool
) -> list[Timing]:
    return pool(queries.measurements(path, runs=runs, op=op, case_id=case_id, newest_only=newest_only))


@_cached
def _compare(path: Path, revision: str, base: str, new: str, policy: Policy) -> comparison.Comparison:
    return comparison.between(Store(path), base, new, policy)


@_cached
def _check(path: Path, revision: str, run: str, policy: Policy) -> checking.Check:
    return checking.against_baseline(Store(path), run, policy)


@_cached
def _changes(path: Path, revision: str, policy: Policy, excursions: bool) -> list[changing.Event]:
    return changing.events(Store(path), policy, excursions)


@_cached
def _triaged(path: Path, revision: str, policy: Policy) -> pd.DataFrame:
    return triaging.listing(Store(path), policy)


@_cached
def _latest_before(path: Path, revision: str, run: str) -> tuple[str, bool] | None:
    return queries.latest_before(path, run)
