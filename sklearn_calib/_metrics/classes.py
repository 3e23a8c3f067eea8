"""Find the classes whose probabilities are worst, allowing for rarity and noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr

from .._arrays.libraries import Floats
from .._inputs.predictions import Predictions
from .bins import check_binning
from .columns import map_classes, tally_classes
from .gap_noise import GapNoise, noise_floor
from .norms import MEAN_OF_FOLDED, binned_error
from .partition import bin_rows
from .rows import Event
from .sampling import are_sampled_plainly, tally_sample, tally_whole
from .tally import Tally, divide

# Equal-width bins would hold all rows of a rare class's column in the first.
_BINNING = check_binning(15, "quantile")
_EQUAL_WIDTHS = check_binning(15, "uniform")


@dataclass(frozen=True)
class ClassJudgement:
    """One entry for each class, from equal-mass bins."""

    prevalence: Floats
    predicted: Floats
    ece: Floats
    noise_floor: Floats
    #: The ECE above the noise floor, as a share of the class's own size.
    excess: Floats
    #: The p-value, Bonferroni-adjusted for the number of classes.
    pvalue: Floats
    #: The same, for `predicted` against `prevalence` alone.
    bias_pvalue: Floats
    #: The upper limit of the class's ECE, which does not allow for their number.
    high: Floats

    @property
    def severity(self) -> Floats:
        """A key that ranks by `excess`, but proven errors above unproven ones."""
        return np.arctan(self.excess) + np.pi * (self.pvalue <= 0.05)


def judge_classes(
    predictions: Predictions, confidence_level: float = 0.95
) -> ClassJudgement:
    """Judge each class's column against "is this class"."""
    n_classes = len(predictions.class_names)
    # With few clusters, sizes depend on how far into the tail a test looks.
    tally, whole = _tally(predictions, 1 - 0.025 / n_classes)
    prevalence, predicted = whole.frequency[:, 0], whole.confidence[:, 0]
    variance = tally.confidence * (1 - tally.confidence)
    ece, expected = binned_error(tally), noise_floor(tally)
    excess = divide(ece - expected, np.maximum(prevalence, predicted))
    # Bonferroni, half for the class as a whole and half for its bins.
    as_whole = 2 * binomial_pvalue(whole)[:, 0] * n_classes
    by_bins = (
        2
        * binomial_pvalue(tally).min(axis=1)
        * np.count_nonzero(tally.mass, axis=1)
        * n_classes
    )
    # One hit where a probability was rounded to 0 fails any exact test, so the class's
    # ECE must stand out from its noise too.
    spread = np.sqrt(
        (1 - MEAN_OF_FOLDED**2) * (tally.share**2 * variance / tally.size).sum(axis=1)
    )
    by_ece = ndtr((expected - ece) / np.maximum(spread, 1e-12)) * n_classes
    pvalue = np.minimum(as_whole, np.maximum(by_bins, by_ece))
    # The top bin holds most events of a rare class, and opposite errors cancel in it.
    seen = binned_error(tally_classes(predictions, _EQUAL_WIDTHS), debias=True)
    high = np.maximum(ece + GapNoise.of(tally).above(confidence_level), seen)
    return ClassJudgement(
        prevalence,
        predicted,
        ece,
        expected,
        excess,
        np.minimum(pvalue, 1),
        np.minimum(as_whole, 1),
        np.minimum(high, 1),
    )


def _tally(predictions: Predictions, confidence_level: float) -> tuple[Tally, Tally]:
    """Return each class's tally by bin, and as a whole."""

    def visit(_: int, event: Event) -> Floats:
        slots = bin_rows(event, _BINNING)
        tally = tally_sample(event, slots, _BINNING.n_bins, None, confidence_level)
        return np.hstack([tally.sums, tally_whole(event, confidence_level).sums])

    if are_sampled_plainly(predictions):
        tally = Tally(tally_classes(predictions, _BINNING).sums / predictions.repeats)
        return tally, tally.pooled()
    sums = np.stack(map_classes(visit, predictions), axis=1)
    if predictions.clusters is None:
        # Otherwise the repeats of a row are in one cluster, and allowed for already.
        sums /= predictions.repeats
    return Tally(sums[..., :-1]), Tally(sums[..., -1:])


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
