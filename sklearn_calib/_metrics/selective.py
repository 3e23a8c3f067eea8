"""How the error rate falls as the least confident rows are set aside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import digamma

from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.categories import as_column, factorize, show
from .._inputs.weights import as_vector, check_weights, rows_represented
from .ranks import Ranks, pool_ties, rank_hits
from .rows import Event, Rows


@dataclass(frozen=True, eq=False)
class RiskCoverageCurve(Stored):
    """What `risk_coverage_curve` returns: a point for each distinct confidence.

    Attributes
    ----------
    coverage : ndarray
        The share of rows whose confidence is at least the threshold, rising to 1.
    risk : ndarray
        The error rate among those rows.
    thresholds : ndarray
        The confidences, falling.
    aurc, excess_aurc : float
        As the functions of these names give them.

    Examples
    --------
    >>> from sklearn_calib import risk_coverage_curve
    >>> risk_coverage_curve([True, False], confidence_score=[2, 1]).thresholds
    array([2., 1.])
    """

    coverage: Floats
    risk: Floats
    thresholds: Floats
    aurc: float
    excess_aurc: float

    def best_risk(self, coverage: Floats) -> Floats:
        """Return the risk at `coverage` if all right rows were ranked first."""
        return np.maximum(1 - (1 - self.risk[-1]) / coverage, 0)


def risk_coverage_curve(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
) -> RiskCoverageCurve:
    """Compute the error rate among the accepted rows, at every threshold.

    A row is an error if its most probable class is wrong. Rows of equal confidence are
    accepted together.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels or, without `y_proba`, whether each row was right.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,), default=None
        Predicted probabilities.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    confidence_score : array-like of shape (n_samples,), default=None
        What to rank by; larger is surer. By default, the largest probability.

    Returns
    -------
    RiskCoverageCurve
        One point for each distinct confidence.

    Examples
    --------
    The surest three quarters of these rows hold no error:

    >>> from sklearn_calib import risk_coverage_curve
    >>> curve = risk_coverage_curve([1, 1, 0, 0], [0.9, 0.9, 0.2, 0.6])
    >>> curve.coverage, curve.risk
    (array([0.5 , 0.75, 1.  ]), array([0.  , 0.  , 0.25]))
    """
    errors = _check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score
    )
    return curve_of_errors(errors)


def aurc(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
) -> float:
    """Compute the area under the risk-coverage curve.

    It is the mean over k of the error rate among the k surest rows, averaged over all
    orders of tied rows. Integer weights count as copies. Other weights extend the same
    closed form, after being scaled up to the effective sample size if they sum to less.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence_score
        As in `risk_coverage_curve`.

    Returns
    -------
    float
        The area, from 0 to 1; lower is better.

    References
    ----------
    Geifman, Uziel and El-Yaniv, ICLR 2019.

    Examples
    --------
    Equal confidences say nothing, so the area is the error rate in any row order:

    >>> from sklearn_calib import aurc
    >>> round(aurc([True, True, False, False], confidence_score=[1, 1, 1, 1]), 6)
    0.5
    """
    errors = _check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score
    )
    return areas(errors)[0]


def excess_aurc(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
) -> float:
    """Compute `aurc` less that of the best ranking of the same rows (E-AURC).

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence_score
        As in `risk_coverage_curve`.

    Returns
    -------
    float
        The part of the area that is due to the ranking; 0 if it is perfect.

    Examples
    --------
    Half of the rows are wrong, but they are the least sure:

    >>> from sklearn_calib import excess_aurc
    >>> round(excess_aurc([True, True, False, False], confidence_score=[4, 3, 2, 1]), 9)
    0.0
    """
    errors = _check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score
    )
    return areas(errors)[1]


def augrc(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
) -> float:
    """Compute the area under accepted errors over all rows, against coverage.

    The curve starts at (0, 0) and is straight between its points. Unlike `aurc`, it
    is not dominated by a mistake among the very surest rows.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence_score
        As in `risk_coverage_curve`.

    Returns
    -------
    float
        The area, from 0 to 0.5; lower is better.

    References
    ----------
    Traub et al., NeurIPS 2024.

    Examples
    --------
    Errors enter only in the second half, and reach a half of all rows:

    >>> from sklearn_calib import augrc
    >>> augrc([True, True, False, False], confidence_score=[4, 3, 2, 1])
    0.125
    """
    errors = _check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score
    )
    return _generalised_area(errors)


def aurc_of(rows: Rows) -> float:
    """Return the AURC of checked input."""
    return areas(errors_of(rows))[0]


def excess_aurc_of(rows: Rows) -> float:
    """Return the E-AURC of checked input."""
    return areas(errors_of(rows))[1]


def augrc_of(rows: Rows) -> float:
    """Return the AUGRC of checked input."""
    return _generalised_area(errors_of(rows))


def curve_of_errors(errors: Event) -> RiskCoverageCurve:
    """Return the risk-coverage curve of the event "the row was wrong"."""
    thresholds, accepted, wrong = accumulate_errors(errors)
    coverage, risk = accepted / accepted[-1], wrong / accepted
    return RiskCoverageCurve(coverage, risk, thresholds, *areas(errors))


def accumulate_errors(errors: Event) -> tuple[Floats, Floats, Floats]:
    """Return the thresholds, falling, and the weight of rows and errors they accept."""
    values, mass, wrong = pool_ties(errors)
    return values[::-1], np.cumsum(mass[::-1]), np.cumsum(wrong[::-1])


def errors_of(rows: Rows, confidence_score: ArrayLike = None) -> Event:
    """Return the event "the top label was wrong", with the score to rank by."""
    top = rows.event("top_label")
    score = (
        top.confidence
        if confidence_score is None
        else _check_score(
            rows.predictions.per_row(confidence_score, "confidence_score"), len(rows)
        )
    )
    return Event(score, ~top.happened, top.weights, top.clusters)


def _check_errors(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    labels: ArrayLike,
    pos_label: Any,
    sample_weight: ArrayLike,
    confidence_score: ArrayLike,
) -> Event:
    if y_proba is not None:
        rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
        return errors_of(rows, confidence_score)
    if confidence_score is None:
        raise ValueError(
            "Pass y_proba, or confidence_score with which rows were right."
        )
    right = as_column(y_true, "y_true")
    if right.dtype != bool:
        distinct, codes = factorize(right, "y_true")
        if not set(distinct.tolist()) <= {0, 1}:
            raise ValueError(
                "Without y_proba, y_true says which rows were right, as booleans or as "
                f"0 and 1; it holds {show(distinct)}."
            )
        right = (distinct == 1).take(codes)
    weights = check_weights(sample_weight, len(right))
    return Event(_check_score(confidence_score, len(right)), ~right, weights)


def _check_score(confidence_score: ArrayLike, n_rows: int) -> Floats:
    score = as_vector(confidence_score, "confidence_score", n_rows)
    if np.isnan(score.min()):
        raise ValueError(
            f"confidence_score holds NaN in row {np.isnan(score).argmax()}."
        )
    return score


def areas(errors: Event) -> tuple[float, float]:
    """Return the AURC, and its excess over that of the best ranking."""
    ranks = rank_hits(errors)
    scale = rows_represented(errors.weights, len(errors.happened)) / ranks.total
    wrong = ranks.hits.sum(keepdims=True)
    best = Ranks(np.zeros(1), wrong, np.zeros(1), wrong, ranks.total)
    area = _area(ranks, scale)
    excess = area - _area(best, scale) if area else 0.0
    # Rounding is all that separates the two areas of a perfect ranking.
    return area, excess if excess > 1e-13 else 0.0


def _area(ranks: Ranks, scale: float) -> float:
    """Sum what each error adds: 1/k for every k at which it is among the accepted.

    Sums of 1/k are differences of the digamma function, which also takes fractions.
    """
    total, tied = ranks.total * scale, ranks.tied * scale
    through = total - ranks.below * scale
    at_end = digamma(through + 1)
    # While its own run of ties is being accepted, an error is in with the chance of
    # how much of the run is in.
    within = 1 / np.maximum(through, 1)
    runs = np.flatnonzero(tied != 1)
    before = np.maximum(through[runs] - tied[runs], 0)
    within[runs] = 1 - before / tied[runs] * (at_end[runs] - digamma(before + 1))
    return float(
        (ranks.hits * (within + digamma(total + 1) - at_end)).sum() / ranks.total
    )


def _generalised_area(errors: Event) -> float:
    ranks = rank_hits(errors)
    return float((ranks.hits * (ranks.below + ranks.tied / 2)).sum() / ranks.total**2)
