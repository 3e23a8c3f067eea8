"""Sum rows by level of risk, and test any weighted sum of the levels' residuals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from .._arrays.libraries import Flags, Floats, Integers
from .._metrics.clusters import Clustering
from .._metrics.partition import Partition, risk_levels, row_weights
from .._metrics.rows import Event
from .._metrics.tally import Tally, divide, tally_slots
from .saddlepoint import normal_deviate

_N_LEVELS = 64
_FEWEST_ROWS = 5
# A confidence of 0 may be anything below this that was rounded to two decimals.
_ROUNDING = 0.005
_EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Cells:
    """Rows whose weights ignore their outcomes, summed by group and level of risk."""

    event: Event
    cells: Partition
    #: Its sums have the shape (4, n_groups, n_levels).
    tally: Tally
    clustering: Clustering | None

    @classmethod
    def of(cls, event: Event, groups: Integers | None) -> Self:
        """Sum the rows of each group, or of all as one."""
        parts = Partition.of_groups(event, groups)
        cells = parts.split(risk_levels(event, parts, _N_LEVELS), _N_LEVELS)
        sums = tally_slots(event, cells.codes, cells.n_parts).sums
        tally = Tally(sums.reshape(4, -1, _N_LEVELS))
        return cls(event, cells, tally, Clustering.of(event, parts))

    @property
    def too_few(self) -> Flags | bool:
        """Whether a few clusters, or a few heavy rows, are all that each group has."""
        few_clusters = self.clustering is not None and self.clustering.too_few
        if self.event.weights is None:
            return few_clusters
        counts = self.cells.sum(self.event.weights > 0).reshape(-1, _N_LEVELS).sum(1)
        sizes = self.tally.pooled().size[:, 0]
        return few_clusters | (sizes < np.minimum(counts / 2, _FEWEST_ROWS))

    @property
    def chance(self) -> Floats:
        """The mean confidence of each cell, kept off 0 and 1."""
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

    def variance(self, chance: Floats) -> Floats:
        """Return the variance of each cell's hits, were all weights 1."""
        return self.tally.mass * chance * (1 - chance)

    def scores(self, chance: Floats, directions: Floats) -> Floats:
        """Return the sums of residuals along directions (n_groups, any, n_levels)."""
        residuals = self.tally.sums[3] - self.tally.mass * chance
        return np.vecdot(directions, residuals[:, None])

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
        mass = self.tally.mass
        direction = np.where(mass > 0, direction, 0)
        weight = self._typical_weight(chance, direction)
        score = self.scores(chance, direction[:, None])[:, 0]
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
