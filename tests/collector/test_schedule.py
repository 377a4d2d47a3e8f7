from collections import Counter

import pytest
from scipy.stats import t

from collector import settling
from collector.schedule import Schedule

START = 2.0
COSTS = {**{f"quick {n}": 0.004 for n in range(400)}, **{f"slow {n}": 1.0 for n in range(8)}}


def play(budget, strict):
    """The guesses are half the truth. Returns the time taken, and the rounds that each case was in."""
    schedule = Schedule({job: cost / 2 for job, cost in COSTS.items()}, budget, START, strict)
    elapsed, rounds = 0, Counter()
    while visits := schedule.next_round(budget - elapsed):
        elapsed += START
        rounds.update(set(visits))
        for job in visits:
            if schedule.wants(job, late=strict and elapsed > budget):
                schedule.visited(job, COSTS[job])
                elapsed += COSTS[job]
    return elapsed, rounds


@pytest.mark.parametrize("budget", [25, 60, 100])
def test_a_budget_is_used_and_kept_and_every_case_is_timed(budget):
    elapsed, rounds = play(budget, strict=True)
    assert 0.8 * budget < elapsed < budget + 9  # the slow cases that have had no visit may all come last
    assert set(rounds) == set(COSTS)


def test_without_a_budget_of_the_user_s_every_case_gets_three_processes():
    assert min(play(1, strict=False)[1].values()) == 3


@pytest.mark.parametrize("degrees", [5, 12, 40])
def test_the_t_quantile_is_near_scipy_s(degrees):
    assert settling.student(degrees, 4e-5) == pytest.approx(t.isf(4e-5, degrees), rel=0.1)


@pytest.mark.parametrize(
    ("mean", "spread", "pairs", "settled"),
    [(0.05, 0.005, 8, True), (0, 0.005, 8, True), (0.05, 0.04, 8, False), (0, 0.04, 8, False), (0.5, 0.001, 4, False)],
)
def test_a_case_is_settled_once_it_has_clearly_changed_or_clearly_not(mean, spread, pairs, settled):
    assert settling.is_settled([mean + spread * (-1) ** pair for pair in range(pairs)], cases=60) == settled
