"""Draw the outcomes that a perfectly calibrated model would have had."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._inputs.categories import factorize
from .bins import Bins, fixed_bins
from .outcome_weights import outcome_ratio, with_same_residuals
from .rows import Event
from .sampling import tally_sample
from .tally import divide, tally_slots

Random: TypeAlias = np.random.Generator | np.random.RandomState
Seed: TypeAlias = int | Random | None

# About as many as a kernel or an isotonic fit tells apart.
_COARSE_BINS = fixed_bins(15)
_CONFIDENCE_LEVELS = 32
_WEIGHT_LEVELS = 48
_VALUES_AT_ONCE = 2**20


def check_seed(random_state: Seed) -> Random:
    """Return a source of random numbers."""
    if isinstance(random_state, np.random.RandomState):
        return random_state
    return np.random.default_rng(random_state)


def own_stream(random_state: Seed) -> np.random.Generator:
    """Return random numbers that differ from those which the same seed gives a user.

    Labels are often simulated with the same seed as ours, and a split of the rows that
    was drawn from the same numbers would depend on them.
    """
    return np.random.default_rng(check_seed(random_state).choice(2**31))


def arcsine_levels(
    confidence: Floats, n_levels: int, ends: tuple[float, float] = (0, 1)
) -> Integers:
    """Cut a range into levels that are finest near 0 and 1, where noise is least."""
    low, high = np.arcsin(np.sqrt(ends))
    scaled = np.arcsin(np.sqrt(confidence)) - low
    scaled *= n_levels / max(high - low, 1e-6)
    return np.minimum(scaled.astype(np.intp), n_levels - 1)


def draw_residuals(
    event: Event,
    slots: Integers,
    n_slots: int,
    n_draws: int,
    random: Random,
    bins: Bins = _COARSE_BINS,
) -> Iterator[Floats]:
    """Yield batches of draws of each slot's sum of weight times (outcome - confidence).

    They allow for weights that depend on the outcome. Clusters widen them, so that they
    have the right noise on `bins`, but do not tie the slots together.
    """
    sampled = with_same_residuals(event, outcome_ratio(event))
    factor = 1.0
    if sampled is not event or event.clusters is not None:
        factor = widening(sampled, bins.index(event.confidence), len(bins))
    for residuals in _draw_independently(sampled, slots, n_slots, n_draws, random):
        yield residuals * factor


def widening(sampled: Event, slots: Integers, n_slots: int) -> float:
    """Return how much noisier the slots are than independent draws of their rows."""
    real, drawn = (t(sampled, slots, n_slots) for t in (tally_sample, tally_slots))
    variance = drawn.confidence * (1 - drawn.confidence)
    real_noise, drawn_noise = (
        np.sqrt(tally.sums[1] * variance).sum() for tally in (real, drawn)
    )
    return max(float(divide(real_noise, drawn_noise)), 1.0)


def _draw_independently(
    event: Event, slots: Integers, n_slots: int, n_draws: int, random: Random
) -> Iterator[Floats]:
    """Yield the same for independent rows, whose weights ignore their outcomes.

    Rows of like confidence and weight share one binomial draw, so that the cost does
    not grow with the number of rows, and their order does not matter.
    """
    keys = slots * _CONFIDENCE_LEVELS + arcsine_levels(
        event.confidence, _CONFIDENCE_LEVELS
    )
    per_slot = _CONFIDENCE_LEVELS
    if event.weights is not None:
        keys *= _WEIGHT_LEVELS
        keys += _weight_levels(event.weights)
        per_slot *= _WEIGHT_LEVELS
    distinct, cells = factorize(keys, "cells")
    counts = np.bincount(cells)
    chance = np.minimum(np.bincount(cells, event.confidence) / counts, 1)
    weight = (
        1.0
        if event.weights is None
        else np.sqrt(np.bincount(cells, event.weights**2) / counts)
    )
    occupied, starts = np.unique(distinct // per_slot, return_index=True)

    for size in batch_sizes(n_draws, max(len(counts), n_slots)):
        # Cell by cell: NumPy sets up a binomial anew whenever its parameters change.
        hits = random.binomial(counts[:, None], chance[:, None], (len(counts), size)).T
        residuals = np.zeros((size, n_slots))
        residuals[:, occupied] = np.add.reduceat(
            (hits - counts * chance) * weight, starts, axis=1
        )
        yield residuals


def batch_sizes(n_draws: int, values_per_draw: int) -> list[int]:
    """Split draws into batches of modest memory."""
    size = max(_VALUES_AT_ONCE // values_per_draw, 1)
    return [min(size, n_draws - done) for done in range(0, n_draws, size)]


def _weight_levels(weights: Floats) -> Integers:
    """Group weights that are within a factor of 1.4 of each other."""
    with np.errstate(divide="ignore"):
        levels = np.rint(-2 * np.log2(weights / weights.max()))
    return np.minimum(levels, _WEIGHT_LEVELS - 1).astype(np.intp)
