"""How far noise alone can move each case between two runs. Levels and margins are natural logs.

docs/verdicts.md gives the reasons for each step.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

Floats = NDArray[np.float64]
Groups = NDArray[np.intp]

LOW_QUANTILE = 0.05
FEWEST_SAMPLES = 3  # for a low quantile to mean anything
FEWEST_PROCESSES = 3  # for their spread to mean anything
LEAST_DRIFT = 0.05

# With several processes a side.
BORROWED_DEGREES = 20  # the weight of its op's variance in a case's
FAMILY_CASES = 5  # an op with fewer has no shift or variance of its own

# With one process a side.
PRIOR_SCALE, PRIOR_CASES = 0.08, 4  # what is assumed of a log too short to show its own noise
MOST_SCALE = 0.15  # a wider scatter is taken for real changes
UNSEEN_SCALE = 0.03  # stands in for the samples' spread when there is one number a case
SPREAD_SHARE = 1 / 3
TAIL_DEGREES, TAIL_CEILING = 3, math.log(1.8)
TAIL_SHARE, FEWEST_CASES_FOR_A_TAIL, MOST_TAIL = 0.15, 40, 0.3


class Sampled(Protocol):
    @property
    def samples(self) -> Floats: ...

    @property
    def processes(self) -> NDArray[np.int64]: ...


@dataclass(frozen=True)
class Noise:
    base: Floats  # each case's level
    new: Floats
    shift: float  # the change that the run's cases share
    drift: float  # the part of the shift that the machine may account for
    scale: Floats  # of the noise in new - base
    degrees: Floats  # of its Student t; 0 where one process a side leaves the tail unknown
    tails: tuple[float, float]  # for those cases: the exponential scales of noise upwards and downwards

    def margins(self, chance: float) -> Floats:
        """Two rows: how much slower, and how much faster, noise makes each case look with this probability."""
        known = self.scale * stdtrit(np.maximum(self.degrees, 1), 1 - chance)
        heavy = np.minimum(self.scale * stdtrit(TAIL_DEGREES, 1 - chance), TAIL_CEILING)
        assumed = np.maximum(heavy, self.scale * ndtri(1 - chance))
        seen = np.array(self.tails)[:, None] * -math.log(2 * chance)
        return np.where(self.degrees > 0, known, np.maximum(assumed, seen))


@dataclass(frozen=True)
class _Side:
    level: Floats
    spread: Floats  # from the level up to the median sample
    variance: Floats  # between processes
    processes: Floats


def estimate(base: Sequence[Sampled], new: Sequence[Sampled], families: Sequence[str]) -> Noise:
    family = _groups(families)
    sampled = np.array([min(len(b.samples), len(n.samples)) >= FEWEST_SAMPLES for b, n in zip(base, new, strict=True)])
    replicated = (
        np.array([min(len(set(b.processes)), len(set(n.processes))) for b, n in zip(base, new, strict=True)])
        >= FEWEST_PROCESSES
    )
    before, after = _summarise(base, sampled, replicated), _summarise(new, sampled, replicated)
    change = after.level - before.level
    centres = np.array([np.median(change[family == group]) for group in range(family.max() + 1)])
    shift = float(np.median(centres))  # each op counts once, so that the largest cannot pass for the machine
    spread = (before.spread + after.spread) / 2
    unrest = float(np.mean(spread[sampled])) if sampled.any() else UNSEEN_SCALE / SPREAD_SHARE
    scale = _scale_from_other_cases(change, centres[family], np.where(sampled, spread, unrest), unrest)
    degrees = np.zeros(len(change))
    if replicated.any():
        scale[replicated], degrees[replicated] = _scale_from_processes(before, after, family, replicated)
    allowed = max(LEAST_DRIFT, unrest)
    drift = float(np.clip(shift, -allowed, allowed))
    # Noise that makes some cases look faster makes others look slower, so each direction vouches for the other.
    fell, rose = np.minimum(centres[family], drift) - change, change - np.maximum(centres[family], drift)
    return Noise(before.level, after.level, shift, drift, scale, degrees, (_tail(fell), _tail(rose)))


def _tail(moves: Floats) -> float:
    """The scale of an exponential tail through the move that `TAIL_SHARE` of the cases exceed."""
    if len(moves) < FEWEST_CASES_FOR_A_TAIL:
        return 0.0
    return float(np.clip(np.quantile(moves, 1 - TAIL_SHARE) / -math.log(2 * TAIL_SHARE), 0, MOST_TAIL))


def _groups(families: Sequence[str]) -> Groups:
    """A number for each op, and one for all the small ops together."""
    _, group, sizes = np.unique(families, return_inverse=True, return_counts=True)
    return np.unique(np.where(sizes[group] >= FAMILY_CASES, group, -1), return_inverse=True)[1]


def _summarise(cases: Sequence[Sampled], sampled: NDArray[np.bool_], replicated: NDArray[np.bool_]) -> _Side:
    rows = []
    for case, has_samples, has_processes in zip(cases, sampled, replicated, strict=True):
        logs = np.log(case.samples)
        median = float(np.median(logs))
        if has_processes:
            lows = np.array([_low(logs[case.processes == process]) for process in set(case.processes)])
            rows.append((lows.mean(), max(0, median - lows.mean()), lows.var(ddof=1), len(lows)))
        else:  # a lone number is a typical time, so it is set against the other side's median
            level = _low(logs) if has_samples else median
            rows.append((level, median - level, 0, 1))
    return _Side(*np.array(rows, dtype=float).T)


def _low(logs: Floats) -> float:
    return float(np.sort(logs)[int(LOW_QUANTILE * len(logs))])


def _scale_from_processes(
    before: _Side, after: _Side, family: Groups, which: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Welch's standard error, with each case's variance shrunk towards its op's mean."""
    own = (before.variance / before.processes + after.variance / after.processes)[which]
    own_degrees = (before.processes + after.processes - 2)[which]
    group = family[which]
    peers = np.bincount(group)[group]
    borrowed = np.minimum(BORROWED_DEGREES, (peers - 1) * own_degrees)
    typical = np.bincount(group, weights=own)[group] / peers
    return np.sqrt((own_degrees * own + borrowed * typical) / (own_degrees + borrowed)), own_degrees + borrowed


def _scale_from_other_cases(change: Floats, centres: Floats, spread: Floats, unrest: float) -> Floats:
    """Most cases do not change, so their scatter is the noise. Restless samples add to it."""
    about_centre = float(np.median(np.abs(change - centres))) / ndtri(0.75)
    # Where half the cases did change, the stillest quarter shows the noise. Doubled, as it is a rough guide.
    about_zero = 2 * float(np.quantile(np.abs(change), 0.25)) / ndtri(0.625)
    scatter = min(about_centre, about_zero, MOST_SCALE)
    others = len(change) - 1
    prior = min(PRIOR_SCALE, math.hypot(UNSEEN_SCALE, unrest))
    pooled = (others * scatter**2 + PRIOR_CASES * prior**2) / (others + PRIOR_CASES)
    return np.sqrt(pooled + SPREAD_SHARE**2 * (spread**2 + unrest**2) / 2)
