"""Find where the rows in which an event happened rank among all rows.

Isotonic regression and the areas under risk-coverage curves depend on nothing else.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays.libraries import Floats
from .rows import Event


@dataclass(frozen=True)
class Ranks:
    """An entry for each distinct confidence at which the event happened, rising."""

    values: Floats
    #: The weight of the rows at this confidence in which the event happened.
    hits: Floats
    #: The weight of all rows below this confidence.
    below: Floats
    #: The weight of all rows at this confidence.
    tied: Floats
    #: The weight of all rows above this confidence.
    above: Floats
    total: float


def rank_hits(event: Event) -> Ranks:
    """Rank the rows in which `event` happened."""
    event = event.counted()
    if event.weights is None:
        return _rank_unweighted(event)
    return rank_pooled(*pool_ties(event))


def rank_pooled(values: Floats, tied: Floats, hits: Floats) -> Ranks:
    """Rank the hits among what `pool_ties` returns."""
    # Each side has a sum of its own: in a difference, large weights would drown it.
    below, above = np.zeros((2, len(tied)))
    np.cumsum(tied[:-1], out=below[1:])
    np.cumsum(tied[:0:-1], out=above[-2::-1])
    kept = np.flatnonzero(hits)
    return Ranks(
        values[kept],
        hits[kept],
        below[kept],
        tied[kept],
        above[kept],
        float(tied.sum()),
    )


def pool_ties(event: Event) -> tuple[Floats, Floats, Floats]:
    """Return each distinct confidence, rising, with the weight of its rows and hits."""
    event = event.counted()
    if event.weights is None:
        return _pool_unweighted(event)
    order = np.argsort(event.confidence)
    values, weights = event.confidence[order], event.weights[order]
    hits = weights * event.happened[order]
    starts = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
    if len(starts) == len(values):
        return values, weights, hits
    return (
        values[starts],
        np.add.reduceat(weights, starts),
        np.add.reduceat(hits, starts),
    )


def _pool_unweighted(event: Event) -> tuple[Floats, Floats, Floats]:
    # Two plain sorts are several times faster than one that tracks its rows.
    values, tied = np.unique(event.confidence, return_counts=True)
    happened = np.sort(event.confidence.compress(event.happened))
    hits = np.bincount(values.searchsorted(happened), minlength=len(values))
    return values, tied.astype(np.float64), hits.astype(np.float64)


def _rank_unweighted(event: Event) -> Ranks:
    # The areas need only the hits, so the other rows' ties are not pooled.
    ordered = np.sort(event.confidence)
    happened = event.confidence.compress(event.happened)
    values, hits = np.unique(happened, return_counts=True)
    below = ordered.searchsorted(values)
    tied = hits.astype(np.float64)
    shared = ordered.take(below + hits, mode="clip") == values
    tied[shared] = ordered.searchsorted(values[shared], "right") - below[shared]
    return Ranks(
        values,
        hits.astype(np.float64),
        below.astype(np.float64),
        tied,
        len(ordered) - below - tied,
        len(ordered),
    )
