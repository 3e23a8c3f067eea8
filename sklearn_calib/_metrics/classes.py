"""Find the classes whose probabilities are worst, allowing for rarity and noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr

from .._arrays.libraries import Floats
from .._inputs.predictions import Predictions
from .bins import check_binning
from .columns import tally_classes
from .norms import MEAN_OF_FOLDED, binned_error
from .tally import Tally, divide

# Equal-width bins would hold all rows of a rare class's column in the first.
_BINNING = check_binning(15, "quantile")


@dataclass(frozen=True)
class ClassJudgement:
    """One entry for each class, from equal-mass bins."""

    prevalence: Floats
    predicted: Floats
    ece: Floats
    noise_floor: Floats
    #: The ECE above the noise floor, as a share of the class's own size.
    excess: Floats
    #: Allows for the number of classes.
    pvalue: Floats
    #: The same, for `predicted` against `prevalence` alone.
    bias_pvalue: Floats

    @property
    def severity(self) -> Floats:
        """A key that ranks by `excess`, but proven errors above unproven ones."""
        return np.arctan(self.excess) + np.pi * (self.pvalue <= 0.05)


def judge_classes(predictions: Predictions) -> ClassJudgement:
    """Judge each class's column against "is this class"."""
    tally = Tally(tally_classes(predictions, _BINNING).sums / predictions.repeats)
    whole = tally.pooled()
    prevalence, predicted = whole.frequency[:, 0], whole.confidence[:, 0]
    variance = tally.confidence * (1 - tally.confidence)
    # The normal's mean deviation, or the smaller one of a bin that expects few hits.
    deviation = np.minimum(
        MEAN_OF_FOLDED * np.sqrt(variance / tally.size), 2 * variance
    )
    ece, noise_floor = binned_error(tally), (tally.share * deviation).sum(axis=1)
    excess = divide(ece - noise_floor, np.maximum(prevalence, predicted))
    # Bonferroni, half for the class as a whole and half for its bins.
    as_whole = 2 * binomial_pvalue(whole)[:, 0] * len(ece)
    by_bins = (
        2
        * binomial_pvalue(tally).min(axis=1)
        * np.count_nonzero(tally.mass, axis=1)
        * len(ece)
    )
    # One hit where a probability was rounded to 0 fails any exact test, so the class's
    # ECE must stand out from its noise too.
    spread = np.sqrt(
        (1 - MEAN_OF_FOLDED**2) * (tally.share**2 * variance / tally.size).sum(axis=1)
    )
    by_ece = ndtr((noise_floor - ece) / np.maximum(spread, 1e-12)) * len(ece)
    pvalue = np.minimum(as_whole, np.maximum(by_bins, by_ece))
    return ClassJudgement(
        prevalence,
        predicted,
        ece,
        noise_floor,
        excess,
        np.minimum(pvalue, 1),
        np.minimum(as_whole, 1),
    )


def binomial_pvalue(tally: Tally) -> Floats:
    """Return each bin's two-sided p-value for "its frequency is its confidence".

    Unequal confidences within a bin only lessen its noise, so this errs on the safe
    side.
    """
    hits = tally.frequency * tally.size
    misses = tally.size - hits
    is_high = tally.gap > 0
    many, few = np.where(is_high, hits, misses), np.where(is_high, misses, hits)
    chance = np.where(is_high, tally.confidence, 1 - tally.confidence)
    tail = betainc(np.maximum(many, 1e-12), few + 1, chance)
    return np.where(tally.gap == 0, 1, np.minimum(2 * tail, 1))
