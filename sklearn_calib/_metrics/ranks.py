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
    total: float


def rank_hits(event: Event) -> Ranks:
    """Rank the rows in which `event` happened."""
    event = event.counted()
    if event.weights is None:
        return _rank_unweighted(event)
    values, tied, hits = pool_ties(event)
    below = np.cumsum(tied) - tied
    kept = np.flatnonzero(hits)
    return Ranks(values[kept], hits[kept], below[kept], tied[kept], float(tied.sum()))


def pool_ties(event: Event) -> tuple[Floats, Floats, Floats]:
    """Return each distinct confidence, rising, with the weight of its rows and hits."""
    event = event.counted()
    event = event.take(np.argsort(event.confidence))
    values = event.confidence
    starts = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
    weights = np.ones(len(values)) if event.weights is None else event.weights
    hits = weights * event.happened
    if len(starts) == len(values):
        return values, weights, hits
    return (
        values[starts],
        np.add.reduceat(weights, starts),
        np.add.reduceat(hits, starts),
    )


def _rank_unweighted(event: Event) -> Ranks:
    # Two plain sorts are several times faster than one that tracks its rows.
    ordered = np.sort(event.confidence)
    happened = event.confidence.compress(event.happened)
    values, hits = np.unique(happened, return_counts=True)
    below = ordered.searchsorted(values)
    tied = hits.astype(np.float64)
    shared = ordered.take(below + hits, mode="clip") == values
    tied[shared] = ordered.searchsorted(values[shared], "right") - below[shared]
    return Ranks(
        values, hits.astype(np.float64), below.astype(np.float64), tied, len(ordered)
    )
