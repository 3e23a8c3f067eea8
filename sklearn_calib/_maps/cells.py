"""Pool the rows of two classes into a few hundred cells, in order of their log-odds.

A smooth curve fits the cells as it would the rows, in a time that does not grow.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, Floats, Integers, to_host
from .start import Start
from .tails import read_tails
from .temperature import TemperatureMap

_N_FINE, _N_CELLS = 4096, 256


class Cells(NamedTuple):
    """The weight of each run of rows, and its means. Equal scores are never parted."""

    weights: Floats
    log_odds: Floats
    #: The log-odds after temperature scaling.
    scaled: Floats
    #: From 0 to 1. They count rows mostly by p(1 - p), which is where a curve shows.
    ranks: Floats
    frequencies: Floats


def pool_rows(start: Start, floor: float) -> Cells:
    """Return the cells of the log-odds that have this `floor`."""
    log_odds, weights, events = _sorted_rows(start, floor)
    starts = _fine_starts(log_odds, weights)
    weights, log_odds, frequencies = _merge(starts, weights, log_odds * weights, events)

    scaled = scale_log_odds(log_odds, start.scale)
    variances = weights * variance_of(scaled)
    masses = 0.3 * weights / weights.sum() + 0.7 * variances / variances.sum()
    ranks = np.cumsum(masses) - masses / 2

    starts = run_starts(ranks * _N_CELLS, np.arcsinh(log_odds) * 8)
    means = np.array([log_odds, scaled, ranks, frequencies])
    return Cells(*_merge(starts, weights, *means * weights))


def read_log_odds(values: Array, floor: float, span: slice) -> Array:
    """Return the classifier's own log-odds for some rows."""
    block = read_tails(values, floor, span)
    return block[:, 1] - block[:, 0]


def scale_log_odds(log_odds: Floats, scale: TemperatureMap) -> Floats:
    """Return what temperature scaling, with its own floor, makes of the log-odds."""
    if not scale.floor:
        return log_odds / scale.temperature
    first, second = (np.log1p(expit(x) / scale.floor) for x in (-log_odds, log_odds))
    return (second - first) / scale.temperature


def variance_of(log_odds: Floats) -> Floats:
    """Return p(1 - p), kept above 0."""
    return 0.5 / (1 + np.cosh(log_odds.clip(-30, 30)))


def run_starts(*positions: Floats) -> Integers:
    """Return 0, and each index at which one of `positions` passes a whole number."""
    # The odd offset keeps round positions, such as a rank of a half, off the edges.
    passes = [np.diff(np.floor(p + 0.318), prepend=-np.inf) > 0 for p in positions]
    return np.flatnonzero(np.logical_or.reduce(passes))


def _sorted_rows(start: Start, floor: float) -> tuple[Floats, Floats, Floats]:
    """Return the log-odds, the weights and the weighted labels of rows that count."""
    values = start.problem.logits.scores

    def read(span: slice) -> Floats:
        return to_host(read_log_odds(values, floor, span))

    log_odds = np.concatenate(map_blocks(read, split_rows(values)))
    # A row with a masked class says nothing about the curve.
    is_masked = np.abs(log_odds) > 1e3 * max(start.scale.temperature, 1)
    indices = np.flatnonzero((start.weights > 0) & ~is_masked)
    indices = indices[np.argsort(log_odds[indices])]
    weights = start.weights[indices]
    events = weights * start.problem.truth[indices]
    return log_odds[indices].astype(np.float64), weights, events


def _fine_starts(log_odds: Floats, weights: Floats) -> Integers:
    """Return where the sorted rows pass a fine grid of quantiles, or one of values."""
    below = np.cumsum(weights)
    levels = np.arange(_N_FINE) * (below[-1] / _N_FINE)
    low, high = np.arcsinh(log_odds[[0, -1]])
    edges = np.append(
        log_odds[np.searchsorted(below, levels, "right")],
        np.sinh(np.arange(low, high, 1 / 64)),
    )
    # Votes such as 0.1 + 0.2 and 0.3 are equal.
    return np.unique(np.searchsorted(log_odds, edges - 1e-12 * (1 + np.abs(edges))))


def _merge(starts: Integers, weights: Floats, *weighted: Floats) -> list[Floats]:
    """Return the weight of each run, then its mean of each of the other arrays."""
    totals = np.add.reduceat(weights, starts)
    return [totals, *(np.add.reduceat(each, starts) / totals for each in weighted)]
