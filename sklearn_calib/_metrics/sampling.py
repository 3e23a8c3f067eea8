"""Tally rows so that each bin's effective size allows for how they were sampled."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.sparse import coo_array

from .._arrays.libraries import Floats, Integers
from .._inputs.predictions import Predictions
from .clusters import ClusterEffect, Clustering
from .outcome_weights import as_sampled, class_weights, outcome_ratio
from .partition import Partition, row_weights
from .rows import Event, Rows
from .tally import Tally, divide, tally_slots

# With fewer than these, intervals are mostly an allowance for what was not seen.
_ENOUGH_CLUSTERS, _ENOUGH_EVENTS = 10, 10


def tally_sample(
    event: Event,
    slots: Integers,
    n_slots: int,
    kernel: Floats | None = None,
    confidence_level: float = 0.95,
) -> Tally:
    """Sum rows by slot, with sizes that allow for clusters and for weights by outcome.

    Without either, this is `tally_slots`. `kernel`, of shape (n_slots, n_points), gives
    each point a weighted sum of the slots. Clusters tie slots together, so the sizes of
    `Tally.pooled` do not allow for them: tally the rows again, in one slot.
    """
    plain = tally_slots(event, slots, n_slots).sums
    ratio = outcome_ratio(event)
    if ratio is None and event.clusters is None and kernel is None:
        return Tally(plain)
    parts = Partition(slots, n_slots)
    hit_squares = (
        plain[3]
        if event.weights is None
        else parts.sum(event.weights**2 * event.happened)
    )
    squares = np.array([(plain[1] - hit_squares).clip(0), hit_squares])
    if kernel is not None:
        plain, squares = plain @ kernel, squares @ kernel**2
        plain[1] = squares.sum(axis=0)
    tally = Tally(plain)
    factor: Floats | float = 1.0
    if clustering := Clustering.of(
        event, parts if kernel is None else Partition.of_groups(event, None)
    ):
        if kernel is not None:
            clustering = _smooth(clustering, event, slots, kernel)
        factor = _effect_on_frequency(clustering, tally, squares).limit(
            confidence_level
        )
    if ratio is not None:
        plain[1] = _squares_by_outcome(tally, squares, ratio)
    plain[1] *= factor
    return Tally(plain)


def tally_whole(event: Event, confidence_level: float = 0.95) -> Tally:
    """Return `tally_sample` with all rows in one slot."""
    slots = np.zeros(len(event.happened), np.intp)
    return tally_sample(event, slots, 1, confidence_level=confidence_level)


def are_sampled_plainly(predictions: Predictions) -> bool:
    """Tell whether plain tallies of the classes already have the right sizes."""
    if predictions.clusters is not None:
        return False
    if predictions.is_multilabel:
        return predictions.weights is None
    return class_weights(Rows(predictions)) is None


def shortages(
    event: Event, groups: Integers | None = None
) -> list[Literal["clusters", "events"] | None]:
    """Return what each group has too few of for its calibration to be told, if any.

    "Events" are the rarer outcome. There are enough if enough were seen or expected.
    """
    parts = Partition.of_groups(event, groups)
    sampled = as_sampled(event, outcome_ratio(event))
    tally = tally_slots(sampled, parts.codes, parts.n_parts)
    rates = np.array([tally.frequency, tally.confidence])
    events = tally.size * np.minimum(rates, 1 - rates).max(axis=0)
    clusters = np.full(parts.n_parts, np.inf)
    if clustering := Clustering.of(event, parts):
        clusters = clustering.owners.sum(clustering.mass > 0)
    return [
        "clusters" if c < _ENOUGH_CLUSTERS else "events" if e < _ENOUGH_EVENTS else None
        for c, e in zip(clusters, events, strict=True)
    ]


def _squares_by_outcome(tally: Tally, squares: Floats, ratio: float) -> Floats:
    """Return the squared weights of equally precise rows whose weights ignore outcomes.

    A frequency f has the variance f(1 - f) s / mass, where s is (1 - f) times the
    typical weight of a hit plus f times that of a miss. `ratio` gives those also where
    an outcome was not seen, and the weights that were seen can only raise them.
    """
    misses, hits = squares
    f, p = tally.frequency, tally.confidence
    expected = (misses + hits / ratio) * np.maximum(
        (1 - f) * ratio + f, (1 - p) * ratio + p
    )
    return np.maximum(expected, divide((1 - f) * hits, f) + divide(f * misses, 1 - f))


def _effect_on_frequency(
    clustering: Clustering, tally: Tally, squares: Floats
) -> ClusterEffect:
    """Return `Clustering.effect` for each slot's frequency, from sums alone."""
    owners, f = clustering.owners, tally.frequency
    residuals = clustering.hits - clustering.mass * owners.spread(f)
    alone = squares[0] * f**2 + squares[1] * (1 - f) ** 2
    return ClusterEffect(
        divide(owners.sum(residuals**2), alone),
        divide(owners.sum(clustering.mass**2), squares.sum(axis=0)),
        clustering.count,
    )


def _smooth(
    whole: Clustering, event: Event, slots: Integers, kernel: Floats
) -> Clustering:
    """Return the clustering with a piece for each cluster and each kernel's point."""
    n_clusters, n_points = whole.pieces.n_parts, kernel.shape[1]
    weights, where = row_weights(event), (whole.pieces.codes, slots)
    mass, hits = (
        (coo_array((w, where), (n_clusters, len(kernel))).tocsr() @ kernel).ravel()
        for w in (weights, weights * event.happened)
    )
    owners = Partition(np.tile(np.arange(n_points), n_clusters), n_points)
    return replace(whole, owners=owners, mass=mass, hits=hits)
