"""Limits for observed over expected, and for the calibration intercept and slope."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from .._arrays.libraries import Floats
from .._inputs.weights import total_weight, weighted_mean
from .._maps.logistic import log_odds
from .._metrics.clusters import Clustering
from .._metrics.outcome_weights import outcome_ratio, with_same_residuals
from .._metrics.partition import Partition, row_weights
from .._metrics.risk import Recalibration, intercept_of, ratio_of
from .._metrics.rows import Event
from .._metrics.sampling import tally_whole
from .margins import proportion_interval

Limits = tuple[float, float, float]


def ratio_limits(event: Event, confidence_level: float) -> Limits:
    """Return observed over expected, and its lower and upper limit."""
    ratio = ratio_of(event)
    if not math.isfinite(ratio):
        return ratio, 0.0, math.inf
    low, high = _rate_limits(event, ratio * event.confidence, confidence_level)
    expected = weighted_mean(event.confidence, event.weights)
    return ratio, min(low / expected, ratio), max(high / expected, ratio)


def intercept_limits(event: Event, confidence_level: float) -> Limits:
    """Return the intercept, and those that fit the limits of the event's rate."""
    intercept = intercept_of(event)
    fitted = expit(log_odds(event.confidence) + intercept)
    low, high = _rate_limits(event, fitted, confidence_level)
    return intercept, intercept_of(event, low), intercept_of(event, high)


def slope_limits(event: Event, confidence_level: float) -> Limits:
    """Return the slope with Wald's limits, which are infinite unless it is finite."""
    line = Recalibration.of(event)
    if not math.isfinite(line.slope):
        return line.slope, -math.inf, math.inf
    influence = np.linalg.pinv(line.fit.hessian)[1] @ line.terms / line.scale
    variance = _variance(event, line.chance, influence, confidence_level)
    margin = float(ndtri((1 + confidence_level) / 2)) * math.sqrt(variance)
    return line.slope, line.slope - margin, line.slope + margin


def _rate_limits(
    event: Event, fitted: Floats, confidence_level: float
) -> tuple[float, float]:
    """Return exact limits for the event's rate, on as many rows as are as precise.

    That is Korn and Graubard's interval, with the variance around the `fitted` values.
    """
    whole = tally_whole(event, confidence_level)
    rate, size = float(whole.frequency[0]), float(whole.size[0])
    if event.happened.any() and not event.happened.all():
        total = total_weight(event.weights, len(fitted))
        variance = _variance(event, fitted, 1 / total, confidence_level)
        # However well the probabilities fit, the next row could be a surprise.
        size = rate * (1 - rate) / max(variance, (1 - 1 / size) / size**2, 1e-300)
    return proportion_interval(rate, size, confidence_level)


def _variance(
    event: Event, fitted: Floats, influence: Floats | float, confidence_level: float
) -> float:
    """Return the variance of the sum of influence * weight * (happened - fitted).

    It is the larger of what the fitted values imply and what the residuals show.
    """
    ratio = outcome_ratio(event)
    sampled = with_same_residuals(replace(event, confidence=fitted.clip(0, 1)), ratio)
    chance = sampled.confidence
    scales = np.abs(influence) * row_weights(sampled) * np.sqrt(chance * (1 - chance))
    terms = influence * row_weights(event) * (event.happened - fitted)
    variance = float(max(np.square(scales).sum(), np.square(terms).sum()))
    if (clustering := Clustering.of(event, Partition.of_groups(event, None))) is None:
        return variance
    return variance * float(clustering.effect(terms, scales).limit(confidence_level)[0])
