"""Finds the staircases in a fit that are really a slow creep. All in natural logs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opwatch.analysis.arrays import Floats, Ints
from opwatch.analysis.stairs import OUTLIER, STEP_COST, error_of

SHORTEST = 8  # runs
ENDS_TRIED = 24


@dataclass(frozen=True)
class Ramp:
    span: list[int]  # the bounds of the stairs that it replaces
    fitted: Floats  # over that span
    first: int  # the last run at the old level
    last: int  # the first at the new one
    error: float  # the standard error of its rise


def levels_of(values: Floats, bounds: list[int]) -> Floats:
    """`bounds` are where each level begins, and then where the last one ends."""
    return np.array([np.median(values[first:end]) for first, end in itertools.pairwise(bounds)])


def find(values: Floats, noise: float, bounds: list[int], cost: float) -> Iterator[Ramp]:
    """A ramp replaces steps that go one way when it fits better, at `cost` against theirs."""
    rises = np.diff(levels_of(values, bounds)) > 0
    for _, same_way in itertools.groupby(range(len(rises)), key=lambda step: rises[step]):
        steps = list(same_way)
        yield from _within(values, noise, bounds[steps[0] : steps[-1] + 3], cost)


def _within(values: Floats, noise: float, span: list[int], cost: float) -> Iterator[Ramp]:
    if len(span) < 3:
        return
    if ramp := _best(values, noise, span, cost):
        yield ramp
        return
    true_step = 1 + int(np.abs(np.diff(levels_of(values, span))).argmax())
    yield from _within(values, noise, span[: true_step + 1], cost)
    yield from _within(values, noise, span[true_step:], cost)


def _best(series: Floats, noise: float, span: list[int], cost: float) -> Ramp | None:
    values = series[span[0] : span[-1]]
    if len(values) <= SHORTEST:
        return None
    ends = np.unique(np.linspace(0, len(values) - 1, ENDS_TRIED).astype(int))
    rough, reach = _closest(values, noise, ends, ends)[0], int(np.diff(ends).max())
    near = [np.unique(np.clip(np.linspace(end - reach, end + reach, 9).astype(int), 0, ends[-1])) for end in rough]
    (first, last), fitted, shape = _closest(
        values, noise, *(np.append(own, end) for own, end in zip(near, rough, strict=True))
    )
    stairs = np.repeat(levels_of(series, span), np.diff(span))
    saved = error_of(values - stairs, noise).sum() - error_of(values - fitted, noise).sum()
    if saved + STEP_COST * (len(span) - 2) <= cost:
        return None
    return Ramp(span, fitted, span[0] + first, span[0] + last, noise / math.sqrt(shape @ shape))


def _closest(values: Floats, noise: float, firsts: Ints, lasts: Ints) -> tuple[list[int], Floats, Floats]:
    """The ends of the ramp that fits best, its values, and its shape less its mean."""
    pairs = np.argwhere(lasts - firsts[:, None] >= SHORTEST)
    tried = np.column_stack([firsts[pairs[:, 0]], lasts[pairs[:, 1]]])
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, mode="edge"), 5), axis=1)
    tamed = np.where(np.abs(values - smooth) > OUTLIER * noise, smooth, values)
    shapes = np.clip((np.arange(len(values)) - tried[:, :1]) / np.diff(tried), 0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    ramps = tamed.mean() + (shapes @ tamed / (shapes**2).sum(axis=1))[:, None] * shapes
    best = int(((ramps - tamed) ** 2).sum(axis=1).argmin())
    return tried[best].tolist(), ramps[best], shapes[best]
