"""The main-line runs of one machine, as a table with a column a series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from opwatch.analysis import levels, segments
from opwatch.analysis.policy import Policy
from opwatch.analysis.runs import Run
from opwatch.analysis.timings import Timing, places_by_device, pool
from opwatch.store import Store, queries

WINDOW = 60  # runs. Older ones say little about today's noise, and a check need not read them


@dataclass(frozen=True)
class History:
    runs: list[Run]  # oldest first
    timings: list[Timing]  # one that names each column's series
    levels: levels.Levels

    @cached_property
    def columns(self) -> dict[str, int]:
        return {timing.series: column for column, timing in enumerate(self.timings)}

    @cached_property
    def segments(self) -> segments.Segments:
        table, least_noise = self.levels.level, self.levels.least_noise
        whole = segments.Segments(np.empty(table.shape), np.empty(table.shape), np.empty(table.shape[1]))
        for columns in places_by_device(self.timings):
            part = segments.find(table[:, columns], least_noise[columns])
            whole.cleaned[:, columns], whole.fitted[:, columns] = part.cleaned, part.fitted
            whole.noise[columns] = part.noise
        return whole


def main_line(known: pd.DataFrame, machine: str | None, policy: Policy) -> pd.DataFrame:
    on_machine = known["machine"].isna() if machine is None else known["machine"] == machine
    return known[on_machine & policy.on_main_line(known) & (known["measurements"] > 0)]


def before(known: pd.DataFrame, run: Run, policy: Policy) -> pd.DataFrame:
    """The runs that may be in the baseline of `run`."""
    return main_line(known.iloc[: np.flatnonzero(known["run"] == run["run"])[0]], run["machine"], policy)


def whole(store: Store, known: pd.DataFrame, machine: str | None, policy: Policy) -> History | None:
    runs = main_line(known, machine, policy)
    if runs.empty:
        return None
    timings = pool(queries.measurements(store.path, runs=list(runs["run"]), newest_only=True))
    return _load(store, runs.to_dict("records"), timings, None)


def leading_to(store: Store, earlier: pd.DataFrame, run: Run, timings: Sequence[Timing]) -> History | None:
    """`run` is the last row, after each series' latest runs among `earlier`. A series that has none is left out."""
    if not timings:
        return None
    history = _load(store, [*earlier.to_dict("records"), run], timings, WINDOW + 1)
    kept = np.flatnonzero(np.isfinite(history.levels.median[:-1]).any(axis=0)).tolist()
    return History(history.runs, [timings[column] for column in kept], history.levels[:, kept]) if kept else None


def _load(store: Store, runs: list[Run], timings: Sequence[Timing], newest: int | None) -> History:
    found = queries.samples(store.path, [run["run"] for run in runs], [timing.series for timing in timings], newest)
    used, row = np.unique(found["run"], return_inverse=True)
    shape = len(used), len(timings)
    cell = row * len(timings) + found["series"]
    table = levels.summarise(shape, cell, found["seconds"], found["process"], found["resolution"])
    return History([runs[index] for index in used], list(timings), table)
