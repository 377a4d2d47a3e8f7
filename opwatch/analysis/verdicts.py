"""Turns changes and their noise into verdicts."""

import math
from dataclasses import dataclass

import numpy as np

from opwatch import wording
from opwatch.analysis.noise import Floats, Noise

RUN_ALARM_RATE = 0.05  # of any case being called slower, in a run where none is
ORDINARY_RATE = 0.005  # one case exceeds ordinary noise, in one direction, this often
FLOOR = 1.02  # a smaller change is never flagged
SAME_WITHIN = 1.25  # with one process a side, a wide scatter may be real changes, so more is never "same"
BLIND = 2.5  # a case that could not show this ratio is not called the same


@dataclass(frozen=True)
class Judgement:
    verdict: str
    ratio: float
    low: float
    high: float
    detectable: float  # the least ratio that would have been called slower
    reason: str


def judge(noise: Noise, rounding: Floats) -> list[Judgement]:
    """`rounding` is the most that the printed digits can have moved each case's log ratio."""
    change = noise.new - noise.base
    chance = RUN_ALARM_RATE / len(change)
    # Drift widens only the side that it could explain. The ratio itself is never adjusted.
    drift = np.array([[max(noise.drift, 0)], [max(-noise.drift, 0)]])
    margins = noise.margins(chance)
    below, above = margins + drift + rounding
    ordinary = noise.margins(max(chance, ORDINARY_RATE)) + drift + math.log(FLOOR)
    moved = (change > ordinary[0]) | (change < -ordinary[1])
    moved |= (noise.degrees == 0) & (np.abs(change) > math.log(SAME_WITHIN))
    columns = np.exp([change, change - below, change + above, below + math.log(FLOOR)])
    coarse = rounding > margins[0]
    return [_judgement(*case) for case in zip(*columns.tolist(), moved.tolist(), coarse.tolist(), strict=True)]


def _judgement(ratio: float, low: float, high: float, detectable: float, moved: bool, coarse: bool) -> Judgement:
    remedy = "Print more digits" if coarse else "Repeat both runs, on a quieter machine if you can,"
    if low > FLOOR:
        verdict, reason = "slower", f"At least {wording.times(low)} the time, after allowing for noise."
    elif high < 1 / FLOOR:
        verdict, reason = "faster", f"At most {wording.times(high)} the time, after allowing for noise."
    elif moved:
        verdict, reason = (
            "unsure",
            f"It moved, but {'rounding' if coarse else 'noise'} could do that. {remedy} to settle it.",
        )
    elif detectable > BLIND:
        verdict, reason = "unsure", f"Nothing under {wording.times(detectable)} could be seen. {remedy} to settle it."
    else:
        verdict, reason = "same", f"Within noise. {wording.times(detectable)} would have been flagged."
    return Judgement(verdict, ratio, low, high, detectable, reason)
