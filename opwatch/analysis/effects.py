"""What a change means: whether the cost of a call or the rate moved, and what it does to each network."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opwatch import wording
from opwatch.analysis.arrays import Floats
from opwatch.analysis.verdicts import Move

FEWEST_CASES, LEAST_SPAN = 4, 3.0  # the cases' times must differ by this factor to tell the two apart
CLEAR_ERRORS, LEAST_PART = 3.0, 0.25  # a part counts when this certain, and this large a share of the change
MISFIT = 0.2  # the share of the change that a fixed cost may leave unexplained, beyond noise


@dataclass(frozen=True)
class Cost:
    kind: str  # fixed, rate, both or unknown
    words: str


RATE = Cost("rate", "The rate moved, not the fixed cost: the change in time grows with the size.")


def cost(inside: Sequence[Move], others: Sequence[Move]) -> Cost:
    """Fits new = base + fixed + share x base. `others` are the op's unflagged cases outside the region."""
    added = float(np.median([math.exp(move.after) - math.exp(move.before) for move in inside]))
    # A fixed cost is flagged on small cases alone, so larger cases that could hide it are evidence too.
    hiding = [move for move in others if abs(added) / math.exp(move.before) < move.margin]
    moves = [*inside, *hiding] if _span(inside) < LEAST_SPAN and _has_taper(hiding, added) else inside
    if len(moves) < FEWEST_CASES or _span(moves) < LEAST_SPAN:
        return Cost("unknown", "These cases are too alike in size to tell a fixed cost from a rate.")
    base = np.exp([move.before for move in moves])
    growth = np.expm1([move.change for move in moves])
    weights = 1 / (np.array([move.scale for move in moves]) * (1 + growth))
    terms = np.column_stack([base.min() / base, np.ones(len(base))]) * weights[:, None]
    fit = np.linalg.lstsq(terms, growth * weights)[0]
    scatter = max(1.0, float(np.sum((terms @ fit - growth * weights) ** 2)) / (len(base) - 2))
    errors = np.sqrt(scatter * np.diag(np.linalg.inv(terms.T @ terms)))
    if fit[0] * added > 0 and np.mean((terms @ fit - growth * weights) ** 2) > _allowed_misfit(growth * weights):
        return _uneven(base, growth)
    parts = fit * math.copysign(1, added)  # of the smallest case's change
    fixed, rate = (parts > CLEAR_ERRORS * errors) & (parts > LEAST_PART * np.abs(parts).sum() * np.array([1, 0.5]))
    call = f"{wording.seconds(abs(fit[0]) * base.min())} {'more' if added > 0 else 'less'}"
    if fixed and rate:
        share = f"{abs(fit[1]):.0%} {'more' if added > 0 else 'less'}"
        return Cost("both", f"The fixed cost and the rate both moved: {call} a call, and {share} time besides.")
    if fixed:
        return Cost("fixed", f"The fixed cost moved, not the rate: each call takes about {call}.")
    if rate:
        return RATE
    return Cost("unknown", "The cases are too noisy to tell a fixed cost from a rate.")


def networks(inside: Sequence[Move], family: Sequence[Move]) -> dict[str, float]:
    """Each network's listed layers, new time over base, with only `inside` changed. The most changed come first."""
    series = {(move.timing.dtype, move.timing.series_name) for move in inside}
    changed = set(inside)
    totals: dict[str, float] = defaultdict(float)
    added: dict[str, float] = defaultdict(float)
    for move in family:
        timing = move.timing
        for network, layers in timing.networks.items() if (timing.dtype, timing.series_name) in series else ():
            name = network if len(series) == 1 else f"{network} ({timing.dtype}, {timing.series_name})"
            totals[name] += layers * math.exp(move.before)
            if move in changed:
                added[name] += layers * (math.exp(move.after) - math.exp(move.before))
    ratios = {name: 1 + seconds / totals[name] for name, seconds in added.items()}
    return dict(sorted(ratios.items(), key=lambda item: -abs(math.log(item[1]))))


def _allowed_misfit(growth_in_scales: Floats) -> float:
    return float(CLEAR_ERRORS**2 + MISFIT**2 * np.mean(growth_in_scales**2))


def _uneven(base: Floats, growth: Floats) -> Cost:
    """No one fixed cost fits. It is still the rate if the larger cases changed by more time."""
    moved = growth != 0
    if np.polyfit(np.log(base[moved]), np.log(np.abs(growth * base)[moved]), 1)[0] > 0.5:
        return RATE
    return Cost("unknown", "The change is too uneven to be one fixed cost or one rate.")


def _span(moves: Sequence[Move]) -> float:
    low, high = np.quantile([move.before for move in moves], [0.05, 0.95])
    return math.exp(high - low)


def _has_taper(hiding: Sequence[Move], added: float) -> bool:
    """The cases just too large to flag gained about the same time, where a change of rate would have left them be."""
    expected = np.array([math.log1p(max(-0.9, added / math.exp(move.before))) / move.scale for move in hiding])
    seen = np.array([move.change / move.scale for move in hiding])
    return bool(expected @ expected > CLEAR_ERRORS**2 and seen @ expected > expected @ expected / 2)
