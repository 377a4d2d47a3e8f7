"""Cuts histories into stretches of one level, after taking out the noise that a run's cases share.

docs/verdicts.md gives the reasons for each step.
"""

from dataclasses import dataclass

import numpy as np

from opwatch.analysis import ramps
from opwatch.analysis.arrays import MAD_TO_SIGMA, Floats, median
from opwatch.analysis.stairs import LEAST_NOISE, STEP_COST, bounds_of, fit, noise_of

RAMP_COST = 1.25 * STEP_COST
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
            passing, lasting = _shared_noise(table - _trend(own, noise_of(own)))
            shared, cleaned = passing + lasting, table - passing
    noise = np.fmax(noise_of(cleaned), least_noise)
    return Segments(cleaned, fit(cleaned, noise), noise)


def _trend(table: Floats, noise: Floats) -> Floats:
    """Stairs alone would leave a creep's slope in the noise, to be taken out of every series that shares it."""
    fitted = fit(table, noise)
    for column in np.flatnonzero(np.diff(fitted, axis=0).any(axis=0)):
        rows = np.flatnonzero(np.isfinite(table[:, column]))
        for ramp in ramps.find(table[rows, column], noise[column], bounds_of(fitted[rows, column]), RAMP_COST):
            fitted[rows[ramp.span[0] : ramp.span[-1]], column] = ramp.fitted
    return fitted


def _shared_noise(moved: Floats) -> tuple[Floats, Floats]:
    """How far the machine moved each series in each run, as the other series show it, and the whole suite's steps."""
    shared = _run_medians(moved)
    lasting = _trend(shared, SHARED_CAUTION * noise_of(shared))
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
