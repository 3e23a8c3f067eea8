"""Measure how much dependence within clusters multiplies the variance of a sum.

The factor (Kish's design effect) lies between 1, for independent rows, and its value if
all rows of a cluster were copies. It is estimated by a sandwich variance, and where few
clusters or events inform that, the worst case takes its place.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeGuard

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri, stdtrit

from .._arrays.libraries import Flags, Floats, Integers
from .partition import Partition, row_weights
from .rows import Event
from .tally import divide

#: Fewer clusters than this say nothing of how much clusters differ.
MIN_CLUSTERS = 5
# Two equal clusters must count as two, whatever the rounding.
_TWO = 2 - 1e-9


def student_variance(
    variance: Floats, count: Floats, confidence_level: float
) -> Floats:
    """Widen a variance from `count` clusters, so that normal limits are Student's."""
    tail, spare = (1 + confidence_level) / 2, np.maximum(count - 1, 1)
    factor = (spare + 1) / spare * (stdtrit(spare, tail) / ndtri(tail)) ** 2
    return np.where(count < _TWO, np.inf, variance * factor)


def are_clustered(clusters: Integers | None) -> TypeGuard[Integers]:
    """Tell whether any two rows share a cluster."""
    return clusters is not None and np.bincount(clusters).max() > 1


def merged_clusters(clusters: Integers, n_units: int) -> Partition:
    """Merge clusters into at most `n_units`, which are independent if they are."""
    return Partition(clusters % n_units, n_units)


@dataclass(frozen=True)
class ClusterEffect:
    """For each part of the rows, the factor on the variance that clusters cause."""

    estimate: Floats
    #: The factor if the rows of each cluster were copies.
    worst: Floats
    #: The effective number of clusters behind `estimate`.
    count: Floats

    def limit(self, confidence_level: float) -> Floats:
        """Return the factor that makes a normal interval as wide as Student's."""
        widened = student_variance(self.estimate, self.count, confidence_level)
        return widened.clip(1, self._cap)

    def pvalue(self, chi_square: Floats, dof: Floats) -> Floats:
        """Return the p-value of a statistic that took the rows to be independent."""
        spare = np.maximum(self.count - 1, 1)
        unbiased = np.maximum(self.estimate * (spare + 1) / spare, 1e-12)
        estimated = fdtrc(dof, spare, chi_square / dof / unbiased)
        estimated[self.count < _TWO] = 1
        return estimated.clip(
            chdtrc(dof, chi_square), chdtrc(dof, chi_square / self._cap)
        )

    @property
    def _cap(self) -> Floats:
        return np.maximum(np.maximum(self.worst, self.estimate), 1)


@dataclass(frozen=True)
class Clustering:
    """Clusters, cut into a piece for each part of the rows, such as a bin or group."""

    #: Rows by part, rows by piece, and pieces by part.
    parts: Partition
    pieces: Partition
    owners: Partition
    #: For each piece, the weight of its rows and of those where the event happened.
    mass: Floats
    hits: Floats

    @classmethod
    def of(cls, event: Event, parts: Partition) -> Self | None:
        """Return the clustering, or None if no two rows of a part share a cluster."""
        if event.clusters is None:
            return None
        pieces, owners = parts.pieces(event.clusters)
        if pieces.n_parts == len(event.clusters):
            return None
        hits = pieces.sum(row_weights(event) * event.happened)
        return cls(parts, pieces, owners, pieces.sum(event.weights), hits)

    @cached_property
    def too_few(self) -> Flags:
        """Whether each part has too few clusters to test anything."""
        return self.owners.sum(self.mass > 0) < MIN_CLUSTERS

    @cached_property
    def count(self) -> Floats:
        """Each part's effective number of clusters that show the rarer outcome."""
        count = self.owners.effective_count
        rarer = np.minimum(count(self.hits), count(self.mass - self.hits))
        return np.where(self.too_few, 0, rarer)

    def effect(self, terms: Floats, scales: Floats) -> ClusterEffect:
        """Return the effect on each part's sum of `terms`, one for each row.

        `scales` are the terms' standard deviations, up to a common factor.
        """
        parts, owners = self.parts, self.owners
        variances = scales * scales
        alone = parts.sum(variances)
        centred = terms - variances * parts.spread(divide(parts.sum(terms), alone))
        sizes = self.pieces.sum(scales)
        return ClusterEffect(
            divide(owners.sum(self.pieces.sum(centred) ** 2), parts.sum(centred**2)),
            divide(owners.sum(sizes**2), alone),
            np.minimum(self.count, owners.effective_count(sizes)),
        )
