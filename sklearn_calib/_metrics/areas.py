"""The areas under risk-coverage curves, in closed form from the ranks of the errors."""

import numpy as np
from scipy.special import digamma

from .._inputs.weights import rows_represented
from .ranks import Ranks, rank_hits
from .rows import Event


def areas(errors: Event, ranks: Ranks | None = None) -> tuple[float, float]:
    """Return the AURC, and its excess over that of the best ranking.

    Pass the errors' `ranks` if they are at hand.
    """
    ranks = rank_hits(errors) if ranks is None else ranks
    scale = rows_represented(errors.weights, len(errors.happened)) / ranks.total
    wrong, zero = ranks.hits.sum(keepdims=True), np.zeros(1)
    right = np.maximum(ranks.total - wrong, 0)
    best = Ranks(zero, wrong, zero, wrong, right, ranks.total)
    area = _area(ranks, scale)
    excess = area - _area(best, scale) if area else 0.0
    # Rounding is all that separates the two areas of a perfect ranking.
    return area, excess if excess > 1e-13 else 0.0


def generalised_area(errors: Event) -> float:
    """Return the AUGRC."""
    ranks = rank_hits(errors)
    return float((ranks.hits * (ranks.below + ranks.tied / 2)).sum() / ranks.total**2)


def _area(ranks: Ranks, scale: float) -> float:
    """Sum what each error adds: 1/k for every k at which it is among the accepted.

    Sums of 1/k are differences of the digamma function, which also takes fractions.
    """
    total, tied, before = ranks.total * scale, ranks.tied * scale, ranks.above * scale
    through = before + tied
    at_end = digamma(through + 1)
    within = ranks.hits / np.maximum(through, 1)
    # While its own run of ties is being accepted, an error is in with the chance of
    # how much of the run is in.
    runs = np.flatnonzero(tied != 1)
    missed = before[runs] * (at_end[runs] - digamma(before[runs] + 1))
    error_rate = ranks.hits[runs] / ranks.tied[runs]
    within[runs] = error_rate * np.maximum(tied[runs] - missed, 0) / scale
    after = ranks.hits * (digamma(total + 1) - at_end)
    return float(np.clip((within + after).sum() / ranks.total, 0, 1))
