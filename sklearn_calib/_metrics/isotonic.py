"""Isotonic regression of outcomes on confidence: the bins that the data choose."""

import numpy as np
from scipy.optimize import isotonic_regression

from .._arrays.libraries import Floats
from .null import Random, arcsine_levels, draw_residuals
from .ranks import rank_hits
from .rows import Event
from .tally import Tally, tally_slots


def fit_isotonic(event: Event) -> tuple[Floats, Floats, Floats]:
    """Return the lowest confidence, the weight and the frequency of each flat step."""
    ranks = rank_hits(event)
    # Rows without the event always join the step before them, so a step can only
    # start where the event happened, or at the very beginning.
    starts = np.concatenate(([0.0], ranks.values))
    hits = np.concatenate(([0.0], ranks.hits))
    mass = np.maximum(np.diff(ranks.below, prepend=0, append=ranks.total), hits)
    first = int(mass[0] == 0)
    fit = isotonic_regression(hits[first:] / mass[first:], weights=mass[first:])
    steps = fit.blocks[:-1]
    return starts[first:][steps], fit.weights, fit.x[steps].clip(0, 1)


def draw_isotonic_fits(
    event: Event, n_levels: int, n_draws: int, random: Random
) -> tuple[Tally, Floats, Floats]:
    """Return narrow bins, a calibrated model's frequencies in them, and their fits."""
    event = event.counted()
    slots = arcsine_levels(event.confidence, n_levels)
    sums = tally_slots(event, slots, n_levels).sums
    occupied = sums[0] > 0
    tally = Tally(sums[:, occupied])
    residuals = np.concatenate(
        list(draw_residuals(event, slots, n_levels, n_draws, random))
    )
    frequencies = tally.confidence + residuals[:, occupied] / tally.mass
    # Lifting each draw above the one before lets one call of the solver fit them all.
    lift = np.arange(n_draws)[:, None] * (np.ptp(frequencies) + 1)
    fit = isotonic_regression(
        (frequencies + lift).ravel(), weights=np.tile(tally.mass, n_draws)
    )
    return tally, frequencies, (fit.x.reshape(frequencies.shape) - lift).clip(0, 1)
