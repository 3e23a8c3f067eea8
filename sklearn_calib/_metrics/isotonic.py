"""Isotonic regression of outcomes on confidence: the bins that the data choose."""

import numpy as np
from scipy.optimize import isotonic_regression

from .._arrays.libraries import Floats, Integers
from .null import Random, arcsine_levels, draw_residuals
from .outcome_weights import outcome_ratio, with_same_residuals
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
    _, fit, lengths = _fit_each(frequencies, tally.mass)
    return tally, frequencies, fit.repeat(lengths).reshape(frequencies.shape)


def draw_isotonic_steps(
    event: Event, n_levels: int, n_draws: int, random: Random
) -> tuple[Tally, Floats, Floats, Floats]:
    """Return narrow bins, their mean drawn frequency, and all fits' steps and shares.

    A step spans many bins, so only the mean, variance and skewness of a bin's frequency
    matter. It is drawn from the two values that match those, at a tenth of the cost.
    """
    event = event.counted()
    ends = event.confidence.min(), event.confidence.max()
    slots = arcsine_levels(event.confidence, n_levels, ends)
    sums = tally_slots(event, slots, n_levels).sums
    occupied = np.flatnonzero(sums[0])
    tally = sampled = Tally(sums.take(occupied, axis=1))
    if ratio := outcome_ratio(event):
        sums = tally_slots(with_same_residuals(event, ratio), slots, n_levels).sums
        sampled = Tally(sums.take(occupied, axis=1))
    chance, size = sampled.confidence, sampled.size
    middle = (0.5 - chance) / size
    reach = np.sqrt(middle**2 + chance * (1 - chance) / size)
    is_high = random.random((n_draws, len(occupied))) < 0.5 - middle / (2 * reach)
    stretch = sampled.mass / tally.mass
    frequencies = is_high * (2 * reach * stretch)
    frequencies += tally.confidence + (middle - reach) * stretch
    mass, fit, _ = _fit_each(frequencies, tally.mass)
    return tally, frequencies.mean(axis=0), fit, mass / mass.sum()


def _fit_each(frequencies: Floats, mass: Floats) -> tuple[Floats, Floats, Integers]:
    """Fit each row, and return the weight, frequency and length of all their steps."""
    n_draws, n_bins = frequencies.shape
    # Lifting each draw above the one before lets one call of the solver fit them all.
    lift = np.arange(n_draws) * (np.ptp(frequencies) + 1)
    fit = isotonic_regression(
        (frequencies + lift[:, None]).ravel(), weights=np.tile(mass, n_draws)
    )
    starts = fit.blocks[:-1]
    values = fit.x[starts] - lift[starts // n_bins]
    return fit.weights, values.clip(0, 1), np.diff(fit.blocks)
