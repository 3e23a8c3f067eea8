"""The combined test of calibration, for many groups at once and without draws.

It joins four score tests, each for one way in which probabilities go wrong: their
level, their slope, mistakes among the surest rows, and any other smooth shape.
"""

import math

import numpy as np

from .._arrays.libraries import Flags, Floats, Integers
from .._maps.logistic import log_odds
from .._metrics.outcome_weights import as_sampled, outcome_ratio, with_same_residuals
from .._metrics.rows import Event
from .._metrics.tally import divide
from .cells import Cells

_N_COSINES = 10
# The shares of the error probability for level, slope, sure mistakes and shape.
_SHARES = np.array([0.29, 0.21, 0.21, 0.29])
# Sure mistakes are sought where about this many are expected, or fewer.
_FEW_MISTAKES = 2


def combined_test(event: Event) -> tuple[float, float, float]:
    """Return -ln(p-value) as the statistic, the p-value, and the statistic's mean."""
    pvalue = float(combined_pvalues(event)[0])
    return math.log(1 / pvalue), pvalue, 1.0


def combined_pvalues(event: Event, groups: Integers | None = None) -> Floats:
    """Return each group's p-value for "the event is calibrated"."""
    cells = Cells.of(as_sampled(event, outcome_ratio(event)), groups)
    chance = cells.chance_before_rounding()
    variance = cells.variance(chance)
    basis, is_kept = _orthonormal(_smooth_terms(chance, variance), variance)
    has_slope, n_shapes = is_kept[:, 1], is_kept[:, 2:].sum(axis=1)
    pvalues = np.array(
        [
            cells.pvalues(cells.chance, np.ones_like(chance)),
            cells.pvalues(chance, basis[:, 1]),
            _test_sure_mistakes(cells, chance),
            _test_shapes(cells, chance, basis[:, 2:], n_shapes),
        ]
    )
    # With one or two distinct confidences, there is no slope or no shape to test.
    applies = [np.ones_like(has_slope), has_slope, has_slope, n_shapes > 0]
    shares = _SHARES[:, None] * applies
    # A harmonic mean of p-values is itself a p-value in the far tail, even if they
    # depend on each other. Nearer the middle it is too small, and its odds are not.
    mean = shares.sum(axis=0) / (shares / pvalues.clip(1e-300)).sum(axis=0)
    combined = np.where(has_slope, mean / np.maximum(1 - mean, mean), mean)
    return np.where(cells.too_few, 1.0, combined)


def bias_pvalues(event: Event, groups: Integers | None = None) -> Floats:
    """Return each group's two-sided p-value for "as many happened as were expected"."""
    cells = Cells.of(with_same_residuals(event, outcome_ratio(event)), groups)
    pvalues = cells.pvalues(cells.chance, np.ones_like(cells.chance), slack=0.5)
    return np.where(cells.too_few, 1.0, pvalues)


def _test_sure_mistakes(cells: Cells, chance: Floats) -> Floats:
    """Test, on one side, whether labels are flipped at random whatever the confidence.

    The score for that is (1 - 2p) / (p(1 - p)). It is capped, so that one row with a
    tiny p does not outweigh all others.
    """
    cap = _FEW_MISTAKES / cells.tally.pooled().size
    flips = (1 - 2 * chance) / (chance * (1 - chance) + cap)
    terms = np.stack([np.ones_like(flips), flips], axis=1)
    centred = _orthonormal(terms, cells.variance(chance))[0][:, 1:]
    tail = cells.pvalues(chance, centred[:, 0]) / 2
    return np.where(cells.scores(chance, centred)[:, 0] > 0, tail, 1 - tail)


def _test_shapes(cells: Cells, chance: Floats, shapes: Floats, count: Floats) -> Floats:
    """Test the mixture of `count` uncorrelated shapes that fits the residuals best."""
    mixture = (cells.scores(chance, shapes)[..., None] * shapes).sum(axis=1)
    return cells.pvalues(chance, mixture, np.maximum(count, 1))


def _smooth_terms(chance: Floats, variance: Floats) -> Floats:
    """Return 1, the log-odds, and cosines of each level's cumulative variance."""
    ranks = divide(
        variance.cumsum(axis=1) - variance / 2, variance.sum(axis=1, keepdims=True)
    )
    cosines = np.polynomial.chebyshev.chebvander(np.cos(np.pi * ranks), _N_COSINES)
    return np.insert(cosines.transpose(0, 2, 1), 1, log_odds(chance), axis=1)


def _orthonormal(terms: Floats, variance: Floats) -> tuple[Floats, Flags]:
    """Make each group's terms uncorrelated in turn, with variance 1 (Gram-Schmidt).

    A term that the earlier ones span becomes 0. Also return which terms are left.
    """
    basis = np.zeros(terms.shape)
    for j in range(terms.shape[1]):
        term, earlier = terms[:, j], basis[:, :j]
        overlap = np.vecdot(earlier, (term * variance)[:, None])
        rest = term - (overlap[:, None] @ earlier)[:, 0]
        norm = np.vecdot(rest**2, variance)
        is_new = norm > 1e-8 * variance.sum(axis=1)
        basis[:, j] = divide(rest, np.sqrt(norm * is_new)[:, None])
    return basis, np.count_nonzero(basis, axis=2) > 0
