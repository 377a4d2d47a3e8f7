"""Finds the staircases in a fit that are really a slow creep. All in natural logs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opwatch.analysis.arrays import Floats
from opwatch.analysis.stairs import OUTLIER, STEP_COST, error_of

SHORTEST = 10  # runs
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
    ends = np.unique(np.linspace(0, len(values) - 1, ENDS_TRIED).astype(int))
    tried = ends[np.argwhere(ends - ends[:, None] >= SHORTEST)]
    if not len(tried):
        return None
    stairs = np.repeat(levels_of(series, span), np.diff(span))
    tamed = np.where(np.abs(values - stairs) > OUTLIER * noise, stairs, values)
    shapes = np.clip((np.arange(len(values)) - tried[:, :1]) / np.diff(tried), 0, 1)
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    ramps = tamed.mean() + (centred @ tamed / (centred**2).sum(axis=1))[:, None] * centred
    errors = error_of(values - ramps, noise).sum(axis=1)
    best = int(errors.argmin())
    if errors[best] + cost >= error_of(values - stairs, noise).sum() + STEP_COST * (len(span) - 2):
        return None
    first, last = (span[0] + tried[best]).tolist()
    return Ramp(span, ramps[best], first, last, noise / math.sqrt((centred[best] ** 2).sum()))
