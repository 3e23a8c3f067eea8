"""Choose the lowest confidence to accept, so that the error rate is provably low."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import betainc

from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.options import check_fraction
from .._inputs.warn import warn
from .._inputs.weights import total_weight, weighted_mean
from .._metrics.rows import Event
from .._metrics.selective import accumulate_errors, check_errors

# How much larger each starting point's set of rows is than the one before.
_GROWTH = 2


@dataclass(frozen=True)
class CertifiedThreshold(Stored):
    """What `certify_threshold` returns.

    Attributes
    ----------
    threshold : float
        Accept answers whose score is at least this. It is infinite if none can be.
    coverage, risk : float
        The share of the given rows that are accepted, and the error rate among them
        (NaN if there are none).

    Examples
    --------
    >>> from sklearn_calib import certify_threshold
    >>> certify_threshold([True] * 100, range(100), max_risk=0.05)
    CertifiedThreshold(threshold=0.0, coverage=1.0, risk=0.0)
    """

    threshold: float
    coverage: float
    risk: float


def certify_threshold(
    correct: ArrayLike,
    confidence_score: ArrayLike,
    *,
    max_risk: float,
    confidence_level: float = 0.95,
    sample_weight: ArrayLike = None,
    max_weight: float | None = None,
    clusters: ArrayLike = None,
    ignore_label: Any = None,
) -> CertifiedThreshold:
    """Find the lowest score above which the error rate is at most `max_risk`.

    That holds for future answers like these, with probability `confidence_level` over
    the draw of these rows. They must not have been used to train or tune the score.

    Parameters
    ----------
    correct : array-like of shape (n_samples, ...)
        Whether each answer was right, as booleans or as 0 and 1.
    confidence_score : array-like of the same shape
        Any real score; larger is surer. It need not be calibrated.
    max_risk : float
        The highest error rate to allow among accepted answers.
    confidence_level : float, default=0.95
        The probability with which `max_risk` holds.
    sample_weight : array-like of shape (n_samples,), default=None
        How much of the population each row stands for. A row of the largest weight
        counts as one observation, and a lighter row as its share of one.
    max_weight : float, default=None
        The largest weight that a row could have had, if none of these has it.
    clusters : array-like of shape (n_samples,), default=None
        The question or document of each row, if rows that share one tend to be wrong
        together. With more than one dimension of answers, the first axis.
    ignore_label : label, default=None
        Rows with this value in `correct` are left out.

    Returns
    -------
    CertifiedThreshold
        The threshold, with its coverage and risk on these rows. If none can be
        certified, it is infinite, and a warning says why.

    See Also
    --------
    SelectiveClassifier : The same procedure, around a classifier.
    risk_coverage_curve : The observed risk at every threshold, with no guarantee.

    Examples
    --------
    Answers are right above a score of 300, and a toss-up below it:

    >>> import numpy as np
    >>> from sklearn_calib import certify_threshold
    >>> score = np.arange(1000)
    >>> correct = (score > 300) | (score % 2 == 0)
    >>> certify_threshold(correct, score, max_risk=0.05).coverage
    0.754
    """
    check_fraction("max_risk", max_risk)
    check_fraction("confidence_level", confidence_level)
    errors = check_errors(
        correct,
        None,
        sample_weight=sample_weight,
        confidence_score=confidence_score,
        clusters=clusters,
        ignore_label=ignore_label,
    )
    return outcome_at(errors, certify(errors, max_risk, confidence_level, max_weight))


def outcome_at(errors: Event, threshold: float) -> CertifiedThreshold:
    """Return the coverage and the risk of a threshold on these rows."""
    accepted = (errors.confidence >= threshold) & (threshold < math.inf)
    coverage = weighted_mean(accepted, errors.weights)
    wrong = weighted_mean(accepted & errors.happened, errors.weights)
    return CertifiedThreshold(
        threshold, coverage, wrong / coverage if coverage else math.nan
    )


def threshold_for_coverage(errors: Event, coverage: float) -> float:
    """Return the highest threshold that accepts at least this share of the rows."""
    thresholds, accepted, _ = accumulate_errors(errors)
    return float(thresholds[np.searchsorted(accepted / accepted[-1], coverage - 1e-12)])


def certify(
    errors: Event, max_risk: float, confidence_level: float, max_weight: float | None
) -> float:
    """Return the lowest threshold whose risk is shown to be low enough, or else inf."""
    errors = errors.counted()
    weight = _largest_weight(errors, max_weight) * _design_effect(errors)
    threshold = _search(errors, weight, max_risk, 1 - confidence_level)
    if threshold == math.inf:
        n_rows = total_weight(errors.weights, len(errors.happened)) / weight
        needed = _rows_needed(max_risk, 1 - confidence_level)
        cause = f"There are only {n_rows:.0f} held-out rows"
        if round(n_rows) != len(errors.happened):
            cause = f"With their weights or groups, the rows count as {n_rows:.0f}"
        cause += (
            f". It takes at least {needed} rows above the threshold, so at least "
            f"{needed + 1} in all, if none is wrong."
        )
        if n_rows > needed + 1:
            cause = (
                "Even the surest rows hold too many mistakes: raise max_risk, add "
                "rows, or improve the classifier."
            )
        warn(
            f"No threshold can be certified for max_risk={max_risk:g} at "
            f"confidence_level={confidence_level:g}, so nothing is accepted. {cause}"
        )
    return threshold


def _largest_weight(errors: Event, max_weight: float | None) -> float:
    shown = 1.0 if errors.weights is None else float(errors.weights.max())
    if max_weight is None:
        return shown
    if not (isinstance(max_weight, Real) and 0 < max_weight < math.inf):
        raise ValueError(f"max_weight must be a positive number; got {max_weight!r}.")
    return max(shown, float(max_weight))


def _design_effect(errors: Event) -> float:
    """Estimate by what factor clustered mistakes raise the variance of their count."""
    if errors.clusters is None:
        return 1.0
    weights = np.ones(len(errors.happened))
    if errors.weights is not None:
        weights = errors.weights / errors.weights.max()
    mass = np.bincount(errors.clusters, weights)
    residuals = weights * (errors.happened - weighted_mean(errors.happened, weights))
    sums, n_clusters = np.bincount(errors.clusters, residuals), np.count_nonzero(mass)
    # Without a few clusters of mistakes to go by, assume that whole clusters go wrong.
    whole = float(mass @ mass / (weights @ weights))
    if len(np.unique(errors.clusters[errors.happened])) < 5 or not residuals.any():
        return whole
    ratio = sums @ sums / (residuals @ residuals) * n_clusters / (n_clusters - 1)
    return float(min(max(ratio, 1), mass.max()))


def _search(errors: Event, weight: float, max_risk: float, level: float) -> float:
    """Run binomial tests from the surest rows down, counting in units of `weight`.

    Lest an early mistake end the search, it also starts afresh at sizes that are fixed
    beforehand. The starts share the significance `level`, and a run that reaches the
    next start hands its share on (the fallback procedure).
    """
    own = 1.0 if errors.weights is None else errors.weights
    shares = np.broadcast_to(own / weight, errors.happened.shape)
    thresholds, accepted, wrong = accumulate_errors(replace(errors, weights=shares))
    # The row that defines a threshold is no random draw from above it, so it may count
    # against the threshold, but not for it.
    size = accepted - np.diff(accepted - wrong, prepend=0).clip(0, shares.max())
    starts, share = _starting_points(accepted[-1], max_risk, level)
    first_tests = np.searchsorted(np.maximum.accumulate(size), starts - 1e-9).tolist()

    best, level = math.inf, 0.0
    for first, stop in pairwise([*first_tests, len(size)]):
        level += share
        run = slice(first, stop)
        passed = _at_most(wrong[run], size[run], max_risk) <= level
        n_passed = len(passed) if passed.all() else int(passed.argmin())
        if n_passed:
            best = float(thresholds[first + n_passed - 1])
        if n_passed < len(passed):
            level = 0.0
    return best


def _rows_needed(max_risk: float, level: float) -> int:
    """Return the fewest rows, all of them right, that pass a test at this level."""
    return math.ceil(math.log(level) / math.log1p(-max_risk))


def _starting_points(
    n_rows: float, max_risk: float, level: float
) -> tuple[Floats, float]:
    """Return the sizes at which runs of tests start, and the level that each gets."""
    ratio = n_rows / _rows_needed(max_risk, level)
    n_starts = max(int(math.log(ratio, _GROWTH)), 1)
    share = level / n_starts
    return _rows_needed(max_risk, share) * float(_GROWTH) ** np.arange(n_starts), share


def _at_most(mistakes: Floats, size: Floats, risk: float) -> Floats:
    """Return the chance of no more than `mistakes` in `size` rows at this risk."""
    return betainc(np.maximum(size - mistakes, 1e-12), mistakes + 1, 1 - risk)
