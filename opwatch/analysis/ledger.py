"""Recognises a triaged finding in later runs.

A finding's rule and members wobble from run to run, so a decision is tied to what does not: each series, the level it
left and the level it reached. It stops applying to a series that got worse again, or that has been back since.
"""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from opwatch.analysis import steps
from opwatch.analysis.history import WINDOW, History
from opwatch.analysis.policy import Policy
from opwatch.analysis.runs import Run
from opwatch.analysis.verdicts import Move
from opwatch.store.decisions import Decision, Member

Order = int  # a run's place among all the store's runs


@dataclass(frozen=True)
class _Course:
    """What the main line did with one series of a decision."""

    shown: Order | None  # the first run at the new level
    back: Order | None  # the first run of its return


@dataclass
class Ledger:
    """One machine's decisions, newest first, and as much of its history as the caller has read."""

    decisions: Sequence[Decision]
    known: pd.DataFrame
    history: History | None
    policy: Policy
    _courses: dict[tuple[str, str], _Course] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ids = list(self.known["run"]) if self.decisions else []
        self._order = {run: order for order, run in enumerate(ids)}
        self._main = dict(zip(ids, self.policy.on_main_line(self.known), strict=False))
        self._branch = dict(zip(ids, self.known["branch"], strict=False))
        runs = self.history.runs if self.history and ids else []
        self._rows = [row for row, run in enumerate(runs) if self._main[run["run"]]]
        self._orders = [self._order[run["run"]] for run in runs]

    def covered(self, run: Run, moves: Sequence[Move], confirmed: bool) -> Iterator[tuple[Decision, list[Move]]]:
        """Each decision that applies, with its moves. A `confirmed` step's run may be a few off its first flag."""
        free = {move.timing.series: move for move in moves}
        for decision in self.decisions:
            if not self._in_time(decision, run["run"], confirmed):
                continue
            own = [
                free[series]
                for series, member in decision.members.items()
                if series in free and self._covers(decision, member, run["run"], free[series])
            ]
            was_flagged = any(member.flagged for member in decision.members.values())
            if any(move.sign for move in own) or (own and not was_flagged and run["run"] == decision.run):
                yield decision, own
                for move in own:
                    del free[move.timing.series]

    def fixed_in(self, decision: Decision) -> str | None:
        """The run from which every flagged series of a regression has been back at its level."""
        backs = [self._course(decision, member).back for member in decision.members.values() if member.flagged]
        if decision.sign < 0 or not backs or None in backs:
            return None
        return str(self.known["run"].iloc[max(back for back in backs if back is not None)])

    def _in_time(self, decision: Decision, run: str, confirmed: bool) -> bool:
        def rows_up_to(other: str) -> int:
            return bisect.bisect_right(self._orders, self._order[other])

        near = confirmed and rows_up_to(decision.since) - rows_up_to(run) <= steps.NEARBY_RUNS
        if self._order[run] < self._order[decision.since] and not near:
            return False
        if self._order[run] <= self._order[decision.run]:
            return True
        # Whoever said "fixed" spoke of the runs so far. A later run that is still slow shows otherwise.
        return decision.state != "fixed" and rows_up_to(run) - rows_up_to(decision.run) < WINDOW

    def _covers(self, decision: Decision, member: Member, run: str, move: Move) -> bool:
        further = decision.sign * (move.after - member.after)
        if move.sign == -decision.sign or further > move.margin:
            return False
        if run == decision.run:
            return True
        if abs(move.before - member.before) > abs(member.after - member.before) / 2:
            return False
        course, now = self._course(decision, member), self._order[run]
        if course.back is not None and course.back <= now:
            return False
        if self._main[decision.run] or self._branch[run] == self._branch[decision.run]:
            return True
        # What a branch was expected to cost holds once it is merged. Its noise says nothing of any other run.
        merged = self._main[run] or (course.shown is not None and course.shown < now)
        return merged and decision.state != "noise"

    def _course(self, decision: Decision, member: Member) -> _Course:
        key = decision.finding, member.series
        if key not in self._courses:
            self._courses[key] = self._follow(decision, member)
        return self._courses[key]

    def _follow(self, decision: Decision, member: Member) -> _Course:
        if not self.history or member.series not in self.history.columns:
            return _Course(None, None)
        column, history = self.history.columns[member.series], self.history.segments
        start = bisect.bisect_right(self._orders, self._order[decision.run]) - 1
        if not self._main[decision.run]:
            past_halfway = decision.sign * (history.cleaned[:, column] - (member.before + member.after) / 2) > 0
            start = next((row for row in self._rows if row > start and past_halfway[row]), len(self._orders))
        if start == len(self._orders):
            return _Course(None, None)
        back = steps.recovery(history, column, start, member.before, member.after)
        return _Course(self._orders[max(start, 0)], None if back is None else self._orders[back])


def first_run_of(moves: Sequence[Move], run: Run, history: History | None) -> str:
    """The start of the unbroken line of main-line runs, up to `run`, that show these moves."""
    known = [move for move in moves if history and move.timing.series in history.columns]
    if not history or not known:
        return str(run["run"])
    table = history.levels.level[:-1, [history.columns[move.timing.series] for move in known]]
    progress = (table - [move.before for move in known]) / [move.change or 1 for move in known]
    first = run
    for earlier, row in reversed(list(zip(history.runs, progress, strict=False))):
        if np.isfinite(row).any():
            if np.nanmedian(row) < 0.5:
                break
            first = earlier
    return str(first["run"])
