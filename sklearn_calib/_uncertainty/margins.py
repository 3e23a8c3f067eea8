"""How far a mean over rows, or a sum of gaps over bins, may be from its true value."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from .._arrays.libraries import Floats
from .._inputs.weights import Weights, effective_size, weighted_mean, weighted_sum
from .._metrics.norms import MEAN_OF_FOLDED, noise_in_ece
from .._metrics.tally import Tally

# A gap of this many standard errors is taken to have its true sign.
_SURE = 2.5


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


@dataclass(frozen=True)
class GapNoise:
    """What noise does to a plug-in ECE, summed over one or more rows of bins."""

    #: The most that noise adds on average, through bins whose sign it can flip.
    bias: float
    #: What noise is likely to have added.
    likely_bias: float
    #: The variance of the ECE if every sign were known.
    variance: float
    #: The part of `variance` from bins whose sign is not sure.
    unsure_variance: float
    size: float

    @classmethod
    def of(cls, tally: Tally) -> "GapNoise":
        """Estimate it from the tally."""
        share, gap = tally.share, np.abs(tally.gap)
        size = float(tally.pooled().size.mean())
        # A few rows can show no spread at all, so the stated one is a lower limit.
        spread = np.maximum(*(p * (1 - p) for p in (tally.frequency, tally.confidence)))
        error = np.sqrt(spread / tally.size)
        unsure = share * error * (gap < _SURE * error)
        between = (share * gap**2).sum(axis=-1) - (share * gap).sum(axis=-1) ** 2
        variance = np.square(share * error).sum() + max(between.sum(), 0) / size
        return cls(
            MEAN_OF_FOLDED * float(unsure.sum()),
            float(noise_in_ece(tally).sum()),
            float(variance),
            float(np.square(unsure).sum()),
            size,
        )

    def margins(
        self, confidence_level: float, overlap: float = 1
    ) -> tuple[float, float]:
        """Return how far below and above the plug-in value the truth may be.

        `overlap` is the most by which dependence between rows of bins multiplies the
        variance of their sum.
        """
        z = float(ndtri((1 + confidence_level) / 2))
        folded = self.variance - MEAN_OF_FOLDED**2 * self.unsure_variance
        above = z * math.sqrt(overlap * self.variance) - self.likely_bias / 2
        # A sample may have missed a rare kind of mistake altogether.
        above = max(above, overlap * z**2 / self.size)
        return self.bias + z * math.sqrt(overlap * max(folded, 0)), above


def least_systematic_gap(
    tally: Tally, noise: GapNoise, confidence_level: float
) -> float:
    """Return a lower limit for ECE from the two commonest patterns of gaps.

    All bins may be off in one direction, or all towards the middle or away from it.
    Signs that are fixed beforehand let noise cancel between bins, where each bin alone
    shows nothing. The four one-sided limits share the upper tail's error probability,
    which goes unused near an ECE of 0.
    """
    signed = tally.share * tally.gap
    systematic = max(abs(signed.sum()), abs(signed @ np.sign(tally.confidence - 0.5)))
    z = ndtri(1 - (1 - confidence_level) / 8)
    return float(systematic - z * math.sqrt(noise.variance))


def proportion_interval(
    proportion: float, size: float, confidence_level: float
) -> tuple[float, float]:
    """Return the interval of Clopper and Pearson."""
    tail = (1 - confidence_level) / 2
    hits, misses = proportion * size, (1 - proportion) * size
    low = betaincinv(hits, misses + 1, tail) if hits > 0 else 0.0
    high = betaincinv(hits + 1, max(misses, 0), 1 - tail) if misses > 1e-9 else 1.0
    return float(low), float(high)
