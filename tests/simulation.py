"""Draw samples from populations whose metrics are known, and count how methods fare."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

import sklearn_calib as sc
from tests.synthetic import draw_labels, make_logits

#: What the true logits are multiplied by.
SHARPNESS = {"none": 1.0, "slight": 1.25, "gross": 3.0, "underconfident": 0.5}
INTERVALS = ("ece", "classwise_ece", "brier", "nll", "accuracy")
TESTS = ("ece", "classwise_ece", "smooth_ece")
COMPARISONS = ("ece", "brier", "nll")
POPULATION = 200_000


def binned_truth(stated, true):
    bins = np.minimum((stated * 15).astype(int), 14)
    return np.abs(np.bincount(bins, true - stated)).sum() / len(stated)


def true_values(stated, true):
    """Return each metric's population value, from the true probabilities."""
    k, rows, top = stated.shape[1], np.arange(len(stated)), stated.argmax(axis=1)
    column = 1 if k == 2 else top
    brier = ((stated**2 - 2 * stated * true).sum(axis=1) + 1).mean()
    return {
        "ece": binned_truth(stated[rows, column], true[rows, column]),
        "classwise_ece": np.mean(
            [binned_truth(*pair) for pair in zip(stated.T, true.T, strict=True)]
        ),
        "brier": brier / 2 if k == 2 else brier,
        "nll": -(true * np.log(stated.clip(np.finfo(float).eps))).sum(axis=1).mean(),
        "accuracy": true[rows, top].mean(),
    }


def bootstrap_width(y, proba, rng, n_resamples=200):
    """Return the width of the percentile bootstrap's 95% interval for ECE."""
    column = np.ones(len(y), int) if proba.shape[1] == 2 else proba.argmax(axis=1)
    stated = proba[np.arange(len(y)), column]
    residuals = (
        np.eye(15)[np.minimum((stated * 15).astype(int), 14)]
        * ((y == column) - stated)[:, None]
    )
    counts = rng.multinomial(len(y), np.full(len(y), 1 / len(y)), n_resamples)
    return np.ptp(
        np.quantile(np.abs(counts @ residuals).sum(axis=1) / len(y), [0.025, 0.975])
    )


@dataclass(frozen=True)
class Cell:
    """A sample size, and a model that states `stated` where the truth is `true`."""

    n: int
    k: int
    miscalibration: str
    #: Multiplies the true logits: larger makes an easier task, with rarer mistakes.
    ease: float = 1.0
    weighted: bool = False

    @cached_property
    def logits(self):
        return make_logits(POPULATION, self.k, temperature=self.ease)[1]

    @cached_property
    def true(self):
        return softmax(self.logits, axis=1)

    @cached_property
    def stated(self):
        return softmax(self.logits * SHARPNESS[self.miscalibration], axis=1)

    def samples(self, n_draws):
        rng = np.random.default_rng(self.n + self.k)
        for _ in range(n_draws):
            rows = rng.integers(POPULATION, size=self.n)
            weights = rng.exponential(size=self.n) if self.weighted else None
            options = {"labels": np.arange(self.k), "sample_weight": weights}
            yield rows, draw_labels(self.true[rows], rng), options

    def coverage(self, metric, n_draws):
        """Return how often the 95% interval holds the true value."""
        truth = true_values(self.stated, self.true)[metric]
        results = (
            sc.calibration_interval(y, self.stated[rows], metric=metric, **options)
            for rows, y, options in self.samples(n_draws)
        )
        return np.mean([r.low - 1e-12 <= truth <= r.high for r in results])

    def width_ratio(self, n_draws):
        """Return the mean width of the ECE interval over the percentile bootstrap's."""
        rng, ours, theirs = np.random.default_rng(0), 0, 0
        for rows, y, options in self.samples(n_draws):
            result = sc.calibration_interval(y, self.stated[rows], **options)
            ours += result.high - result.low
            theirs += bootstrap_width(y, self.stated[rows], rng)
        return ours / theirs

    def rejections(self, metric, n_draws, **own):
        """Return how often the test rejects at 5%. That is exact for 99 resamples."""
        results = (
            sc.calibration_test(
                y,
                self.stated[rows],
                metric=metric,
                n_resamples=99,
                random_state=i,
                **options,
                **own,
            )
            for i, (rows, y, options) in enumerate(self.samples(n_draws))
        )
        return np.mean([result.pvalue <= 0.05 for result in results])

    def comparison(self, metric, n_draws, *, against_twin=False):
        """Return the coverage and the rejection rate of a comparison.

        It is with the calibrated model, or between two noisy copies of this one.
        The coverage is NaN for a metric whose true value is not computed here.
        """
        a, b = self.true, self.stated
        # With two classes, a logistic recalibration restores the true probabilities.
        known = "nll" if (metric, self.k) == ("miscalibration", 2) else metric
        of_a, of_b = (true_values(p, self.true).get(known, np.nan) for p in (a, b))
        truth = of_b - of_a
        if against_twin:
            noise = np.random.default_rng(1).normal(0, 0.3, (2, *b.shape))
            a, b = softmax(self.logits * SHARPNESS[self.miscalibration] + noise, axis=2)
            truth = 0
        results = [
            sc.compare_calibration(y, a[rows], b[rows], metric=metric, **options)
            for rows, y, options in self.samples(n_draws)
        ]
        covered = np.mean([r.low <= truth <= r.high for r in results])
        rejected = np.mean([r.pvalue <= 0.05 for r in results])
        return np.nan if np.isnan(truth) else covered, rejected

    def mean_errors(self, n_draws, metric="ece"):
        """Return the true, the mean plug-in and the mean debiased error."""
        function = (
            sc.expected_calibration_error
            if metric == "ece"
            else sc.classwise_calibration_error
        )
        values = [
            [
                function(y, self.stated[rows], debias=debias, **options)
                for debias in (False, True)
            ]
            for rows, y, options in self.samples(n_draws)
        ]
        return true_values(self.stated, self.true)[metric], *np.mean(values, axis=0)
