"""Cuts histories into stretches of one level, after taking out the noise that a run's cases share.

docs/verdicts.md gives the reasons for each step.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from opwatch.analysis.arrays import MAD_TO_SIGMA, Flags, Floats, carried_down, median, quantile

OUTLIER = 3.5  # in noise scales: a run any further from its level counts as only this far
STEP_COST = 33.0  # between two and three outliers' worth, so that a new level takes three runs
CANDIDATE_LEVELS = 48
MOST_CELLS = 1 << 23  # bounds the search's memory

LEAST_NOISE = 0.004
LAGS = (1, 2, 3, 4)  # more than one, since noise lingers from run to run
NOISE_QUANTILE = 0.75  # above the median, so that a series that flips between two times reads as noisy

TRUSTED_RUNS, LUCK = 60, 1.5

PASSES = 2
FEWEST_PEERS = 5
FEWEST_RUNS_FOR_PEERS = 20
PEERS = 40  # the series that predict each other's noise: neighbours in the log
RIDGE, PEER_CLIP = 0.3, 3.0
SHARED_CAUTION = 2.0  # machines drift, and a step of the whole suite is claimed for every case


@dataclass(frozen=True)
class Segments:
    cleaned: Floats  # the table without the shared noise. Steps of the whole suite stay in
    fitted: Floats  # each run's level, gaps included
    noise: Floats  # of each series in `cleaned`


def find(table: Floats, least_noise: Floats) -> Segments:
    cleaned = table
    if table.shape[1] >= FEWEST_PEERS:
        shared = _run_medians(table - median(table))
        # Each series' own steps are needed to see the shared noise, and the other way round.
        for _ in range(PASSES):
            own = table - shared
            passing, lasting = _shared_noise(table - fit(own, noise_of(own)))
            shared, cleaned = passing + lasting, table - passing
    noise = np.fmax(noise_of(cleaned), least_noise)
    return Segments(cleaned, fit(cleaned, noise), noise)


def fit(table: Floats, noise: Floats) -> Floats:
    """The piecewise constant fit with the least capped squared error, plus a cost for each step."""
    width = max(1, MOST_CELLS // (len(table) * CANDIDATE_LEVELS))
    parts = [slice(first, first + width) for first in range(0, table.shape[1], width)]
    starts = np.hstack([_starts(table[:, part], noise[part]) for part in parts])
    fitted = np.tile(median(table), (len(table), 1))
    for column in np.flatnonzero(starts.any(axis=0)):
        for first, end in itertools.pairwise([0, *np.flatnonzero(starts[:, column]), len(table)]):
            fitted[first:end, column] = median(table[first:end, column])
    return fitted


def noise_of(table: Floats) -> Floats:
    """From the differences between nearby runs, few of which span a step."""
    filled = carried_down(table)
    runs = np.isfinite(table).sum(axis=0)
    moves = [np.abs(table[lag:] - filled[:-lag]) for lag in LAGS]
    lingering = quantile(np.vstack(moves), NOISE_QUANTILE) / ndtri((1 + NOISE_QUANTILE) / 2)
    # In a short history, a step and a spike would make up a quarter of those differences.
    own = np.where(runs >= 10 * len(LAGS), lingering, MAD_TO_SIGMA * median(moves[0])) / np.sqrt(2)
    # Among hundreds of series, some look quiet by luck over a few runs.
    borrowed = np.maximum(0, 1 - runs / TRUSTED_RUNS)
    return np.asarray(np.fmax(np.hypot(own, borrowed * LUCK * median(own)), LEAST_NOISE))


def error_of(misses: Floats, noise: Floats | float) -> Floats:
    """What each run's distance from its level costs a fit."""
    return np.asarray(np.fmin((misses / noise) ** 2, OUTLIER**2))


def _shared_noise(moved: Floats) -> tuple[Floats, Floats]:
    """How far the machine moved each series in each run, as the other series show it, and the whole suite's steps."""
    shared = _run_medians(moved)
    lasting = fit(shared, SHARED_CAUTION * noise_of(shared))
    passing = shared - lasting
    if len(moved) < FEWEST_RUNS_FOR_PEERS:
        return passing, lasting
    own = moved - shared
    reach = PEER_CLIP * _scale(own)
    evidence = passing + np.nan_to_num(np.clip(own, -reach, reach))
    blocks = np.array_split(np.arange(moved.shape[1]), -(-moved.shape[1] // PEERS))
    return np.hstack([_from_peers(evidence[:, block]) for block in blocks]), lasting


def _run_medians(moves: Floats) -> Floats:
    enough = np.isfinite(moves).sum(axis=1) >= FEWEST_PEERS
    return np.where(enough, median(moves, axis=1), 0)[:, None]


def _from_peers(moves: Floats) -> Floats:
    """The ridge regression of each column on all the others, which one inverse gives."""
    scale = _scale(moves)
    units = moves / scale
    precision = np.linalg.inv(units.T @ units / len(units) + RIDGE * np.eye(units.shape[1]))
    return np.asarray((units - units @ precision / np.diag(precision)) * scale)


def _scale(moves: Floats) -> Floats:
    return np.fmax(MAD_TO_SIGMA * median(np.abs(moves - median(moves))), LEAST_NOISE)


def _starts(table: Floats, noise: Floats) -> Flags:
    """Where each level but the first begins: Viterbi's search over a few dozen of each series' own values."""
    runs, series = table.shape
    columns = np.arange(series)
    ranks = np.linspace(0, 1, min(runs, CANDIDATE_LEVELS))[:, None] * (np.isfinite(table).sum(axis=0) - 1)
    levels = np.take_along_axis(np.sort(table, axis=0), ranks.round().astype(int), axis=0)
    cost, began = np.zeros(levels.shape), np.zeros(levels.shape, dtype=int)
    best_began = np.zeros(table.shape, dtype=int)
    for run in range(runs):
        measured = np.isfinite(table[run])
        afresh = np.where(measured, cost.min(axis=0) + STEP_COST, np.inf)
        began[cost >= afresh] = run
        cost = np.minimum(cost, afresh) + error_of(table[run] - levels, noise) * measured
        best_began[run] = began[cost.argmin(axis=0), columns]
    starts = np.zeros(table.shape, dtype=bool)
    first = best_began[-1]
    while first.any():
        starts[first, columns] = True
        first = np.where(first > 0, best_began[first - 1, columns], 0)
    starts[0] = False
    return starts
