"""Draw the outcomes that a perfectly calibrated model would have had."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._inputs.categories import factorize
from .rows import Event

Random: TypeAlias = np.random.Generator | np.random.RandomState
Seed: TypeAlias = int | Random | None

_CONFIDENCE_LEVELS = 32
_WEIGHT_LEVELS = 48
_VALUES_AT_ONCE = 2**20


def check_seed(random_state: Seed) -> Random:
    """Return a source of random numbers."""
    if isinstance(random_state, np.random.RandomState):
        return random_state
    return np.random.default_rng(random_state)


def arcsine_levels(confidence: Floats, n_levels: int) -> Integers:
    """Cut [0, 1] into levels that are finest near 0 and 1, where noise is least."""
    scaled = np.arcsin(np.sqrt(confidence)) * (n_levels / (np.pi / 2))
    return np.minimum(scaled.astype(np.intp), n_levels - 1)


def draw_residuals(
    event: Event, slots: Integers, n_slots: int, n_draws: int, random: Random
) -> Iterator[Floats]:
    """Yield batches of draws of each slot's sum of weight times (outcome - confidence).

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
