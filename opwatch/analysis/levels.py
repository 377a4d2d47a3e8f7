"""Reduces the samples of each series in each run to the few numbers that the statistics use."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from opwatch.analysis.arrays import Flags, Floats, Ints, median, quantile
from opwatch.analysis.timings import Timing

LOW, HIGH = 0.05, 0.85  # quantiles of the samples
NEAR = 0.1  # a sample this much slower than the low ones counts about a third as much
FEWEST_SAMPLES = 3  # for a low quantile to mean anything
FEWEST_PROCESSES = 3  # for their spread to mean anything


@dataclass(frozen=True)
class Levels:
    """Tables of one shape. Times are natural logs."""

    low: Floats  # noise only adds time, so the fastest samples move least
    median: Floats
    high: Floats
    mean_low: Floats  # of each process's own low
    variance: Floats  # of that mean
    samples: Floats  # how many
    processes: Floats
    rounding: Floats  # the most that the printed digits can have moved it

    def __getitem__(self, index: Any) -> "Levels":
        return Levels(*(getattr(self, field.name)[index] for field in fields(self)))

    @cached_property
    def sampled(self) -> Flags:
        return self._as_a_rule(self.samples >= FEWEST_SAMPLES)

    @cached_property
    def replicated(self) -> Flags:
        return self._as_a_rule(self.processes >= FEWEST_PROCESSES)

    @cached_property
    def level(self) -> Floats:
        """The best statistic that a series' runs have in common. A lone number is a typical time, so a median."""
        return np.where(self.replicated, self.mean_low, np.where(self.sampled, self.low, self.median))

    @cached_property
    def least_noise(self) -> Floats:
        """For each series: what its rounding and its processes show, however steady its runs look."""
        return np.asarray(np.fmax(median(self.rounding), np.sqrt(median(self.variance)) * self.replicated))

    @cached_property
    def reach(self) -> float:
        """How much the machine was seen to slow the same code inside a run, in its more exposed cases."""
        return float(quantile(np.nanmax(self.high - self.low, axis=0), 0.9))

    def _as_a_rule(self, holds: Flags) -> Flags:
        """For each series: it holds in most of its runs, and in the last run."""
        missing = np.isnan(self.median)
        return np.asarray((2 * holds.sum(axis=0) > (~missing).sum(axis=0)) & (holds[-1] | missing[-1]))


def of_timings(*runs: Sequence[Timing]) -> Levels:
    timings = [timing for run in runs for timing in run]
    counts = [len(timing.samples) for timing in timings]
    return summarise(
        (len(runs), len(runs[0])),
        np.repeat(np.arange(len(timings)), counts),
        np.concatenate([timing.samples for timing in timings]),
        np.concatenate([timing.processes for timing in timings]),
        np.repeat([timing.resolution for timing in timings], counts),
    )


def summarise(shape: tuple[int, int], cell: Ints, seconds: Floats, process: Ints, resolution: Floats) -> Levels:
    """The arrays have an entry a sample. `cell` is its place in the flattened table."""
    logs = np.log(seconds)
    order = np.lexsort((logs, cell))
    cells, first, count = np.unique(cell[order], return_index=True, return_counts=True)
    ordered = logs[order]
    middle = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
    processes, mean_low, variance = _by_process(cell, logs, process)
    digit = np.maximum.reduceat(resolution[order], first) / np.exp(middle)

    def table(values: Floats) -> Floats:
        flat = np.full(shape[0] * shape[1], np.nan)
        flat[cells] = values
        return flat.reshape(shape)

    return Levels(
        low=table(_lows(ordered, first)),
        median=table(middle),
        high=table(ordered[first + (HIGH * count).astype(int)]),
        mean_low=table(mean_low),
        variance=table(variance),
        samples=table(count.astype(float)),
        processes=table(processes),
        rounding=table(-np.log1p(-np.minimum(0.5, digit / 2))),
    )


def _lows(ordered: Floats, first: Ints) -> Floats:
    """For each sorted group: the mean of the samples near its fastest, which is steadier than the fastest alone."""
    count = np.diff(first, append=len(ordered))
    fastest = ordered[first + (LOW * count).astype(int)]
    above = ordered - np.repeat(fastest, count)
    weights = np.exp(-((above / NEAR) ** 2))
    return np.asarray(fastest + np.add.reduceat(weights * above, first) / np.add.reduceat(weights, first))


def _by_process(cell: Ints, logs: Floats, process: Ints) -> tuple[Floats, Floats, Floats]:
    """For each cell: its processes, the mean of their low samples, and that mean's variance."""
    order = np.lexsort((logs, process, cell))
    first = np.flatnonzero(np.r_[True, (np.diff(cell[order]) != 0) | (np.diff(process[order]) != 0)])
    lows = _lows(logs[order], first)
    owner = np.unique(cell[order][first], return_inverse=True)[1]
    count = np.bincount(owner).astype(float)
    mean = np.bincount(owner, lows) / count
    return count, mean, np.bincount(owner, (lows - mean[owner]) ** 2) / np.maximum(count - 1, 1) / count
