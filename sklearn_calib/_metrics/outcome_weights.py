"""Allow for weights that depend on the outcome, as those of a case-control sample do.

A weight is taken to be a base weight, which says nothing of the outcome, times a ratio
where the event happened. Such rows were sampled with odds that are the stated ones over
that ratio.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from .._arrays.libraries import Floats
from .partition import Partition, risk_levels
from .rows import Event, Rows
from .tally import divide

# Weights are taken to be independent of the outcome down to this p-value.
_DEPENDENCE_LEVEL = 0.002
_N_STRATA = 16


def outcome_ratio(event: Event) -> float | None:
    """Return how much more a row weighs if its event happened, at equal confidence.

    It is None if the weights do not depend on the outcome by more than chance.
    """
    event = event.counted()
    if event.weights is None or event.happened.all() or not event.happened.any():
        return None
    levels = risk_levels(event, Partition.of_groups(event, None), _N_STRATA)
    cells = Partition(2 * levels + event.happened, 2 * _N_STRATA)
    logs = np.log(event.weights) - np.log(event.weights.max())
    counts, sums = cells.sum(None), cells.sum(logs)
    scatter = np.square(logs - cells.spread(divide(sums, counts))).sum()
    spare = len(logs) - np.count_nonzero(counts)
    if not spare:
        return None
    variance = scatter / spare + 1e-20
    counts, sums = counts.reshape(-1, 2), sums.reshape(-1, 2)
    differences, precisions = _contrast(counts, sums)
    if not precisions.any():
        # The confidence separates the outcomes, so only weights by label can be told.
        (difference,), _ = _contrast(counts.sum(0)[None], sums.sum(0)[None])
        return math.exp(difference) if variance < 1e-12 < abs(difference) else None
    difference = np.average(differences, weights=precisions)
    n_strata = np.count_nonzero(precisions)
    common = fdtrc(1, spare, difference**2 * precisions.sum() / variance)
    anywhere = fdtrc(n_strata, spare, differences**2 @ precisions / n_strata / variance)
    return math.exp(difference) if min(common, anywhere) < _DEPENDENCE_LEVEL else None


def class_weights(rows: Rows) -> Floats | None:
    """Return each class's factor on the weights, or None if they ignore the label."""
    predictions, weights = rows.predictions, rows.weights
    if weights is None:
        return None
    if len(predictions.classes) == 2:
        ratio = outcome_ratio(rows.event("positive"))
        is_positive = np.arange(2) == predictions.positive
        return None if ratio is None else np.where(is_positive, ratio, 1.0)
    logs = np.log(weights[weights > 0])
    logs -= logs.mean()
    classes = Partition(predictions.truth[weights > 0], len(predictions.classes))
    counts = classes.sum(None)
    means, n_seen = divide(classes.sum(logs), counts), np.count_nonzero(counts)
    spare = len(logs) - n_seen
    if n_seen < 2 or not spare:
        return None
    # This is a one-way analysis of variance.
    variance = np.square(logs - classes.spread(means)).sum() / spare + 1e-20
    pvalue = fdtrc(n_seen - 1, spare, counts @ means**2 / (n_seen - 1) / variance)
    return np.exp(means) if pvalue < _DEPENDENCE_LEVEL else None


def _contrast(counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """Return each stratum's mean for hits less that for misses, and its precision."""
    means = divide(sums, counts)
    return means[:, 1] - means[:, 0], divide(counts.prod(axis=1), counts.sum(axis=1))


def as_sampled(event: Event, ratio: float | None) -> Event:
    """Return the forecast for the rows as they were sampled, with the base weights.

    It is calibrated if and only if `event` is, whatever the `ratio`.
    """
    if ratio is None or event.weights is None:
        return event
    return replace(
        event,
        confidence=event.confidence / _normaliser(event, ratio),
        weights=np.where(event.happened, event.weights / ratio, event.weights),
    )


def with_same_residuals(event: Event, ratio: float | None) -> Event:
    """Return `as_sampled`, weighted so that each row keeps its weighted residual."""
    sampled = as_sampled(event, ratio)
    if ratio is None or sampled.weights is None:
        return event
    return replace(sampled, weights=sampled.weights * _normaliser(event, ratio))


def _normaliser(event: Event, ratio: float) -> Floats:
    return event.confidence + ratio * (1 - event.confidence)
