"""What sampling noise does to a binned error, and how large the true one may be."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaln, ndtri, xlog1py, xlogy

from .._arrays.libraries import Floats
from .norms import MEAN_OF_FOLDED, noise_in_ece
from .tally import Tally, divide

# A gap of this many standard errors is taken to have its true sign.
_SURE = 2.5


def noise_floor(tally: Tally) -> Floats:
    """Return the mean ECE of a calibrated model, for each row of bins.

    It is de Moivre's mean deviation of a binomial, which also holds for few hits.
    """
    chance, others = tally.confidence, tally.size - 1
    hits = np.minimum(np.floor(tally.size * chance), others)
    log_mass = (
        xlogy(hits, chance)
        + xlog1py(others - hits, -chance)
        - betaln(hits + 1, others - hits + 1)
    )
    deviation = 2 * chance * (1 - chance) * np.exp(log_mass) / tally.size
    return (tally.share * deviation).sum(axis=-1)


def gap_errors(tally: Tally) -> Floats:
    """Return the standard error of each bin's gap."""
    # A few rows can show no spread at all, so the stated one is a lower limit.
    spread = np.maximum(*(p * (1 - p) for p in (tally.frequency, tally.confidence)))
    return np.sqrt(spread / tally.size)


@dataclass(frozen=True)
class GapNoise:
    """What noise does to a plug-in ECE, with an entry for each row of bins."""

    #: The most that noise adds on average, through bins whose sign it can flip.
    bias: Floats
    #: What noise is likely to have added.
    likely_bias: Floats
    #: The variance of the ECE if every sign were known.
    variance: Floats
    #: The part of `variance` from bins whose sign is not sure.
    unsure_variance: Floats
    #: The third cumulant: it is positive where a larger error would be noisier too.
    third: Floats
    #: The share of the weight that one row has.
    row_share: Floats

    @classmethod
    def of(cls, tally: Tally) -> Self:
        """Estimate it from the tally."""
        share, gap, error = tally.share, np.abs(tally.gap), gap_errors(tally)
        row_share = 1 / tally.pooled().size[..., 0]
        variances = np.square(share * error)
        unsure = share * error * (gap < _SURE * error)
        between = (share * gap**2).sum(axis=-1) - (share * gap).sum(axis=-1) ** 2
        lean = np.sign(tally.gap) * (1 - 2 * tally.frequency) * share / tally.size
        return cls(
            MEAN_OF_FOLDED * unsure.sum(axis=-1),
            noise_in_ece(tally),
            variances.sum(axis=-1) + np.maximum(between, 0) * row_share,
            np.square(unsure).sum(axis=-1),
            (variances * lean).sum(axis=-1),
            row_share,
        )

    def summed(self) -> Self:
        """Return the noise in the sum of the errors, as if they were independent."""
        sums = {name: values.sum() for name, values in vars(self).items()}
        return replace(self, **sums | {"row_share": self.row_share.mean()})

    def below(self, confidence_level: float) -> Floats:
        """Return how far below the plug-in value the truth may be."""
        folded = self.variance - MEAN_OF_FOLDED**2 * self.unsure_variance
        return self.bias + ndtri((1 + confidence_level) / 2) * np.sqrt(folded.clip(0))

    def above(self, confidence_level: float) -> Floats:
        """Return how far above the plug-in value the truth may be.

        As in Wilson's interval, the variance is the one at the limit itself.
        """
        z = ndtri((1 + confidence_level) / 2)
        shift = z**2 * divide(self.third, self.variance).clip(0) / 2
        margin = shift + np.sqrt(z**2 * self.variance + shift**2)
        # A sample may have missed a rare kind of mistake altogether.
        return np.maximum(margin - self.likely_bias / 2, z**2 * self.row_share)


def least_systematic_gap(
    tally: Tally, noise: GapNoise, confidence_level: float
) -> Floats:
    """Return a lower limit for ECE from the two commonest patterns of gaps.

    All bins may be off in one direction, or all towards the middle or away from it.
    Signs that are fixed beforehand let noise cancel between bins, where each bin alone
    shows nothing. The four one-sided limits share the upper tail's error probability,
    which goes unused near an ECE of 0.
    """
    signed = tally.share * tally.gap
    outwards = np.vecdot(signed, np.sign(tally.confidence - 0.5))
    systematic = np.maximum(np.abs(signed.sum(axis=-1)), np.abs(outwards))
    return systematic - ndtri(1 - (1 - confidence_level) / 8) * np.sqrt(noise.variance)
