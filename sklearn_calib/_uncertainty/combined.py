"""The combined test of calibration, for many groups at once and without draws.

It joins four score tests, each for one way in which probabilities go wrong: their
level, their slope, mistakes among the surest rows, and any other smooth shape.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from .._arrays.libraries import Flags, Floats, Integers
from .._maps.logistic import log_odds
from .._metrics.clusters import Clustering
from .._metrics.outcome_weights import as_sampled, outcome_ratio, with_same_residuals
from .._metrics.partition import Partition, risk_levels, row_weights
from .._metrics.rows import Event
from .._metrics.tally import Tally, divide, tally_slots
from .saddlepoint import normal_deviate

_N_LEVELS = 64
_N_COSINES = 10
# The shares of the error probability for level, slope, sure mistakes and shape.
_SHARES = np.array([0.29, 0.21, 0.21, 0.29])
# Sure mistakes are sought where about this many are expected, or fewer.
_FEW_MISTAKES = 2
# A confidence of 0 may be anything below this that was rounded to two decimals.
_ROUNDING = 0.005
_EPSILON = np.finfo(np.float64).eps


def combined_test(event: Event) -> tuple[float, float, float]:
    """Return -ln(p-value) as the statistic, the p-value, and the statistic's mean."""
    pvalue = float(combined_pvalues(event)[0])
    return math.log(1 / pvalue), pvalue, 1.0


def combined_pvalues(event: Event, groups: Integers | None = None) -> Floats:
    """Return each group's p-value for "the event is calibrated"."""
    cells = _Cells.of(as_sampled(event, outcome_ratio(event)), groups)
    chance = cells.chance_before_rounding()
    level = cells.pvalues(cells.chance, np.ones_like(chance))
    variance = cells.tally.mass * chance * (1 - chance)
    residuals = cells.tally.sums[3] - cells.tally.mass * chance

    basis, counts = _orthonormal(_smooth_terms(chance, variance), variance)
    slope = cells.pvalues(chance, basis[:, 1])
    along = np.vecdot(basis[:, 2:], residuals[:, None])
    worst_shape = (along[..., None] * basis[:, 2:]).sum(axis=1)
    n_shapes = counts[:, 2:].sum(axis=1)
    shape = cells.pvalues(chance, worst_shape, np.maximum(n_shapes, 1))

    size = cells.tally.pooled().size
    surprise: Floats = (1 - 2 * chance) / (chance * (1 - chance) + _FEW_MISTAKES / size)
    ones = np.ones_like(chance)
    surprise = _orthonormal(np.stack([ones, surprise], axis=1), variance)[0][:, 1]
    sure = cells.pvalues(chance, surprise) / 2
    sure = np.where(np.vecdot(surprise, residuals) > 0, sure, 1 - sure)

    # With one or two distinct confidences, there is no slope or no shape to test.
    applies = np.array([ones[:, 0], counts[:, 1], counts[:, 1], n_shapes > 0])
    shares = _SHARES[:, None] * applies
    pvalues = np.array([level, slope, sure, shape]).clip(1e-300)
    # A harmonic mean of p-values is itself one in the tail, however they depend on each
    # other (Wilson 2019). Its odds keep it one further in.
    mean = shares.sum(axis=0) / (shares / pvalues).sum(axis=0)
    combined = np.where(applies[1], mean / np.maximum(1 - mean, mean), mean)
    return np.where(cells.too_few, 1.0, combined)


def bias_pvalues(event: Event, groups: Integers | None = None) -> Floats:
    """Return each group's two-sided p-value for "as many happened as were expected"."""
    cells = _Cells.of(with_same_residuals(event, outcome_ratio(event)), groups)
    pvalues = cells.pvalues(cells.chance, np.ones_like(cells.chance), slack=0.5)
    return np.where(cells.too_few, 1.0, pvalues)


@dataclass(frozen=True)
class _Cells:
    """Rows whose weights ignore their outcomes, summed by group and level of risk."""

    event: Event
    cells: Partition
    #: Its sums have the shape (4, n_groups, n_levels).
    tally: Tally
    clustering: Clustering | None

    @classmethod
    def of(cls, event: Event, groups: Integers | None) -> Self:
        parts = Partition.of_groups(event, groups)
        cells = parts.split(risk_levels(event, parts, _N_LEVELS), _N_LEVELS)
        sums = tally_slots(event, cells.codes, cells.n_parts).sums
        tally = Tally(sums.reshape(4, -1, _N_LEVELS))
        return cls(event, cells, tally, Clustering.of(event, parts))

    @property
    def too_few(self) -> Flags | bool:
        return self.clustering is not None and self.clustering.too_few

    @property
    def chance(self) -> Floats:
        return self.tally.confidence.clip(_EPSILON, 1 - _EPSILON)

    def chance_before_rounding(self) -> Floats:
        """Return `chance`, with as many mistakes at 0 and 1 as rounding can explain.

        Otherwise a single one would condemn any export with few decimals.
        """
        confidence, frequency = self.event.confidence, self.tally.frequency
        doubt = np.minimum(confidence, 1 - confidence)
        most = doubt.min(where=doubt > 0, initial=2 * _ROUNDING) / 2
        chance = self.tally.confidence
        chance[:, 0] = np.minimum(frequency[:, 0], most)
        chance[:, -1] = np.maximum(frequency[:, -1], 1 - most)
        return chance.clip(_EPSILON, 1 - _EPSILON)

    def pvalues(
        self,
        chance: Floats,
        direction: Floats,
        dof: Floats | int = 1,
        slack: float = 0,
    ) -> Floats:
        """Test each group's sum of `direction` times residuals, on both sides.

        `dof` is the number of directions that this one was the worst mixture of, and
        `slack` is a continuity correction, in rows.
        """
        mass, hits = self.tally.mass, self.tally.sums[3]
        direction = np.where(mass > 0, direction, 0)
        weight = self._typical_weight(chance, direction)
        score = np.vecdot(direction, hits - mass * chance)
        direction *= np.sign(score)[:, None]
        score = (divide(np.abs(score), weight) - slack).clip(0)
        n_rows = divide(mass, weight[:, None])
        chi_square = normal_deviate(n_rows, chance, direction, score) ** 2
        if self.clustering is None:
            return chdtrc(dof, chi_square)
        stated = self.cells.spread(chance.ravel())
        terms = self.cells.spread(direction.ravel()) * row_weights(self.event)
        effect = self.clustering.effect(
            terms * (self.event.happened - stated),
            np.abs(terms) * np.sqrt(stated * (1 - stated)),
        )
        return effect.pvalue(chi_square, np.asarray(dof))

    def _typical_weight(self, chance: Floats, direction: Floats) -> Floats:
        """Return the weight that one row's worth of evidence has, along `direction`.

        That is the mean weight behind the variance that is expected, or behind the
        squared residuals that were seen, if that is more.
        """
        if self.event.weights is None:
            return np.ones(len(chance))
        mass, squares, _, hits = self.tally.sums
        hit_squares = self.cells.sum(self.event.weights**2 * self.event.happened)
        hit_squares = hit_squares.reshape(mass.shape)

        def mean(of_hit: Floats, of_miss: Floats) -> Floats:
            return divide(
                np.vecdot(
                    hit_squares * of_hit + (squares - hit_squares) * of_miss,
                    direction**2,
                ),
                np.vecdot(hits * of_hit + (mass - hits) * of_miss, direction**2),
            )

        variance = chance * (1 - chance)
        return np.maximum(mean(variance, variance), mean((1 - chance) ** 2, chance**2))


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
