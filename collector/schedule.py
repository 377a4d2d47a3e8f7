"""Shares a run's time out among its cases and rounds."""

import random
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Job = TypeVar("Job", bound=Hashable)

PROCESSES = 3  # every case gets this many, unless a budget forbids it
FEWEST_ROUNDS, MOST_ROUNDS = 4, 16
MOST_VISITS = 10  # to a case in a round. More would only repeat that process's luck
START_SHARE, TIGHT_SHARE = 0.1, 0.6  # of the time: for starting processes, and the most that the minimum may take
LEAST_SECONDS = 0.06  # for a case over the whole run, without a budget


class Schedule(Generic[Job]):
    """Every case gets the same time, so a quick one gets many visits and a slow one its minimum."""

    def __init__(self, costs: dict[Job, float], seconds: float, start_seconds: float, strict: bool) -> None:
        """`costs` are guesses at the seconds of a visit. Only a `strict` budget lowers the minimum."""
        self._costs, self._start_seconds, self._strict = dict(costs), start_seconds, strict
        self._visits: Counter[Job] = Counter()
        self._least = 1 if strict and PROCESSES * sum(costs.values()) > TIGHT_SHARE * seconds else PROCESSES
        rounds = min(max(round(START_SHARE * seconds / start_seconds), FEWEST_ROUNDS), MOST_ROUNDS)
        if strict:
            rounds = max(1, min(rounds, int(TIGHT_SHARE * seconds / start_seconds)))
        self._rounds = self._rounds_left = rounds
        self._least = min(self._least, rounds)
        self._random = random.Random()
        self.seconds_left = seconds

    def next_round(self, seconds: float) -> list[Job]:
        """Shuffled, so that a busy spell does not look like a region of neighbouring shapes. Empty at the end."""
        visits: list[Job] = []
        while self._rounds_left and not visits:
            rounds, self._rounds_left = self._rounds_left, self._rounds_left - 1
            starts = rounds * self._start_seconds
            counts = self._counts(seconds - starts, rounds)
            self.seconds_left = starts - self._start_seconds + sum(self._costs[job] * n for job, n in counts.items())
            visits = [job for job, n in counts.items() for _ in range(int(n / rounds + self._random.random()))]
        self._random.shuffle(visits)
        return visits

    def wants(self, job: Job, late: bool) -> bool:
        return job in self._costs and not (late and self._visits[job])

    def visited(self, job: Job, seconds: float) -> None:
        self._visits[job] += 1
        self._costs[job] += (seconds - self._costs[job]) / self._visits[job]
        self.seconds_left = max(0, self.seconds_left - seconds)

    def drop(self, job: Job) -> None:
        del self._costs[job]

    def _counts(self, seconds: float, rounds: int) -> dict[Job, float]:
        """Each case's visits over the rounds that are left."""

        def at(share: float) -> dict[Job, float]:
            return {
                job: min(max(share / cost, self._least - self._visits[job]), MOST_VISITS * rounds)
                for job, cost in self._costs.items()
            }

        share = _largest(lambda s: sum(self._costs[job] * n for job, n in at(s).items()) <= seconds, max(seconds, 0))
        return at(share if self._strict else max(share, LEAST_SECONDS * rounds / self._rounds))


def _largest(holds: Callable[[float], bool], limit: float) -> float:
    low, high = 0.0, limit
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
