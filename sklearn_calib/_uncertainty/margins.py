"""How far a mean over rows may be from its true value."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtr, stdtr, stdtrit

from .._arrays.libraries import Floats, Integers
from .._inputs.weights import Weights, effective_size, weighted_mean, weighted_sum
from .._metrics.clusters import MIN_CLUSTERS, are_clustered
from .._metrics.rows import Rows
from .._metrics.sampling import tally_whole
from .._metrics.tally import divide


@dataclass(frozen=True)
class MeanNoise:
    """The sampling distribution of a weighted mean of skewed values."""

    mean: float
    standard_error: float
    #: The skewness of the mean, not of the values.
    skew: float
    size: float

    @classmethod
    def of(cls, values: Floats, weights: Weights) -> "MeanNoise":
        """Estimate it from the values themselves."""
        mean, size = (
            weighted_mean(values, weights),
            effective_size(weights, len(values)),
        )
        if size <= 1 + 1e-9:
            return cls(mean, math.inf, 0.0, 2.0)
        parts = (values - mean) * (
            1 / len(values) if weights is None else weights / weights.sum()
        )
        variance = weighted_sum(parts, parts)
        skew = (
            weighted_sum(parts * parts, parts) / variance**1.5
            if variance > 1e-200
            else 0.0
        )
        return cls(mean, math.sqrt(variance * size / (size - 1)), skew, size)

    def interval(self, confidence_level: float) -> tuple[float, float]:
        """Return Student's interval, widened on the side of the long tail."""
        t = float(stdtrit(self.size - 1, (1 + confidence_level) / 2))
        below, above = max(t, self._skewed(t)), max(t, -self._skewed(-t))
        return (
            self.mean - below * self.standard_error,
            self.mean + above * self.standard_error,
        )

    def student_margin(self, z: float) -> float:
        """Return the margin that is passed as rarely as `z` by a normal variable."""
        return -float(stdtrit(self.size - 1, ndtr(-z))) * self.standard_error

    def pvalue(self) -> float:
        """Return 1 less the highest confidence level whose interval leaves out 0."""
        if self.standard_error == 0:
            return float(self.mean == 0)
        t = self.mean / self.standard_error
        a = self.skew
        unskewed = (t + a * t**2 / 3 + a**2 * t**3 / 27 + a / 6) * math.copysign(1, t)
        return float(2 * stdtr(self.size - 1, -max(min(abs(t), unskewed), 0)))

    def _skewed(self, quantile: float) -> float:
        """Invert the cubic by which Hall (1992) removes skew from a t statistic."""
        shifted = quantile - self.skew / 6
        root = math.cbrt(1 + self.skew * shifted)
        return 3 * shifted / (root**2 + root + 1)


def mean_noises(
    values: Floats,
    weights: Weights,
    clusters: Integers | None,
    unseen: Iterable[float] = (),
    size: float = 1.0,
) -> list[MeanNoise]:
    """Return the noise in the mean of the values, under each plausible account.

    The first takes the rows to be independent, and the next the clusters. A sample may
    also have missed a rare kind of row, so each of the others adds one row with an
    `unseen` value. It weighs as much as one of `size` rows.
    """
    noises = [MeanNoise.of(values, weights)]
    if are_clustered(clusters):
        mass = np.bincount(clusters, weights).astype(np.float64)
        if np.count_nonzero(mass) < MIN_CLUSTERS:
            return [replace(noises[0], standard_error=math.inf, skew=0.0)]
        totals = np.bincount(clusters, values if weights is None else values * weights)
        values, weights = divide(totals.astype(np.float64), mass), mass
        noises.append(MeanNoise.of(values, weights))
    if weights is not None:
        weights = np.append(weights, weights.sum() / size)
    return noises + [MeanNoise.of(np.append(values, row), weights) for row in unseen]


def mistakes_size(rows: Rows, confidence_level: float) -> float:
    """Return how many independent, unweighted rows would tell the accuracy as well."""
    if rows.weights is None and rows.predictions.clusters is None:
        return len(rows)
    return float(tally_whole(rows.event("top_label"), confidence_level).size[0])


def widest_interval(
    noises: Iterable[MeanNoise], confidence_level: float
) -> tuple[float, float]:
    """Return the smallest interval that holds those of all `noises`."""
    lows, highs = zip(*(n.interval(confidence_level) for n in noises), strict=True)
    return min(lows), max(highs)


def typical_surprise(values: Floats, chance: Floats | float) -> float:
    """Return the size of the positive values that make up most of their mean."""
    positive = np.maximum(values, 0)
    parts = positive * chance
    return weighted_sum(positive, parts) / max(float(parts.sum()), 1e-300)


def proportion_interval(
    proportion: float, size: float, confidence_level: float
) -> tuple[float, float]:
    """Return the interval of Clopper and Pearson."""
    tail = (1 - confidence_level) / 2
    hits, misses = proportion * size, (1 - proportion) * size
    low = betaincinv(hits, misses + 1, tail) if hits > 0 else 0.0
    high = betaincinv(hits + 1, max(misses, 0), 1 - tail) if misses > 1e-9 else 1.0
    return float(low), float(high)
