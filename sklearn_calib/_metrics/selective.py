"""How the error rate falls as the least confident rows are set aside."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from .._arrays.lazy import row_position
from .._arrays.libraries import ArrayLike, Floats, to_host
from .._formats.stored import Stored
from .._inputs.arguments import check_answers, check_predictions
from .._inputs.layout import Layout
from .._inputs.outcomes import refuse_ambiguous_column
from .._inputs.predictions import Predictions
from .areas import areas, generalised_area
from .ranks import pool_ties, rank_pooled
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
        """Return the risk at `coverage` if all right rows were ranked first.

        Parameters
        ----------
        coverage : ndarray
            Shares of the rows, above 0.

        Returns
        -------
        ndarray
            The lowest possible error rate among that many rows.
        """
        return np.maximum(1 - (1 - self.risk[-1]) / coverage, 0)


def risk_coverage_curve(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
    **layout: Unpack[Layout],
) -> RiskCoverageCurve:
    """Compute the error rate among the accepted rows, at every threshold.

    A row is an error if its most probable class is wrong. Rows of equal confidence are
    accepted together.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels or, without `y_proba`, whether each row was right.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,), default=None
        Predicted probabilities. One column with labels of 0 and 1 needs `pos_label` or
        `labels`, since it could also be meant as `confidence_score`.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    confidence_score : array-like of shape (n_samples,), default=None
        What to rank by; larger is surer. By default, the largest probability.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    RiskCoverageCurve
        One point for each distinct confidence.

    See Also
    --------
    aurc : The area under the risk-coverage curve.
    RiskCoverageDisplay : Draws the curve.
    SelectiveClassifier : Chooses a threshold, and abstains below it.

    Examples
    --------
    The surest three quarters of these rows hold no error:

    >>> from sklearn_calib import risk_coverage_curve
    >>> curve = risk_coverage_curve([1, 1, 0, 0], [0.9, 0.9, 0.2, 0.6], pos_label=1)
    >>> curve.coverage, curve.risk
    (array([0.5 , 0.75, 1.  ]), array([0.  , 0.  , 0.25]))
    """
    errors = check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score, **layout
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
    **layout: Unpack[Layout],
) -> float:
    """Compute the area under the risk-coverage curve.

    It is the mean over k of the error rate among the k surest rows, averaged over all
    orders of tied rows. Integer weights count as copies. Other weights extend the same
    closed form, after being scaled up to the effective sample size if they sum to less.

    Parameters
    ----------
    y_true, y_proba, confidence_score
        As in `risk_coverage_curve`.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        The area, from 0 to 1; lower is better.

    See Also
    --------
    risk_coverage_curve : The error rate at every threshold.
    excess_aurc : The part of the area that is due to the ranking.
    augrc : An area that one sure mistake does not dominate.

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
    errors = check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score, **layout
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
    **layout: Unpack[Layout],
) -> float:
    """Compute `aurc` less that of the best ranking of the same rows (E-AURC).

    Parameters
    ----------
    y_true, y_proba, confidence_score
        As in `risk_coverage_curve`.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        The part of the area that is due to the ranking; 0 if it is perfect.

    See Also
    --------
    aurc : The area under the risk-coverage curve.
    risk_coverage_curve : The error rate at every threshold.

    Examples
    --------
    Half of the rows are wrong, but they are the least sure:

    >>> from sklearn_calib import excess_aurc
    >>> round(excess_aurc([True, True, False, False], confidence_score=[4, 3, 2, 1]), 9)
    0.0
    """
    errors = check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score, **layout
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
    **layout: Unpack[Layout],
) -> float:
    """Compute the area under accepted errors over all rows, against coverage.

    The curve starts at (0, 0) and is straight between its points. Unlike `aurc`, it
    is not dominated by a mistake among the very surest rows.

    Parameters
    ----------
    y_true, y_proba, confidence_score
        As in `risk_coverage_curve`.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        The area, from 0 to 0.5; lower is better.

    See Also
    --------
    aurc : The area under the risk-coverage curve.
    risk_coverage_curve : The error rate at every threshold.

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
    errors = check_errors(
        y_true, y_proba, labels, pos_label, sample_weight, confidence_score, **layout
    )
    return generalised_area(errors)


def aurc_of(rows: Rows) -> float:
    """Return the AURC of checked input."""
    return areas(errors_of(rows))[0]


def excess_aurc_of(rows: Rows) -> float:
    """Return the E-AURC of checked input."""
    return areas(errors_of(rows))[1]


def augrc_of(rows: Rows) -> float:
    """Return the AUGRC of checked input."""
    return generalised_area(errors_of(rows))


def curve_of_errors(errors: Event) -> RiskCoverageCurve:
    """Return the risk-coverage curve of the event "the row was wrong"."""
    pooled = pool_ties(errors)
    thresholds, accepted, wrong = _accumulate(*pooled)
    coverage, risk = accepted / accepted[-1], wrong / accepted
    return RiskCoverageCurve(
        coverage, risk, thresholds, *areas(errors, rank_pooled(*pooled))
    )


def accumulate_errors(errors: Event) -> tuple[Floats, Floats, Floats]:
    """Return the thresholds, falling, and the weight of rows and errors they accept."""
    return _accumulate(*pool_ties(errors))


def errors_of(rows: Rows, confidence_score: ArrayLike = None) -> Event:
    """Return the event "the top label was wrong", with the score to rank by."""
    top = rows.event("top_label")
    score = top.confidence
    if confidence_score is not None:
        given = rows.predictions.numbers(confidence_score, "confidence_score")
        score = _refuse_nan(given, rows.predictions)
    return Event(score, ~top.happened, top.weights, top.clusters)


def check_errors(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence_score: ArrayLike = None,
    clusters: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Event:
    """Return the event "the row was wrong", of a classifier or of bare answers."""
    if y_proba is None:
        if confidence_score is None:
            raise ValueError(
                "Pass y_proba, or confidence_score with which rows were right."
            )
        answers = check_answers(y_true, confidence_score, sample_weight, **layout)
        return _errors_of_answers(answers.with_clusters(clusters))
    predictions = check_predictions(
        y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
    )
    hints = (labels, pos_label, confidence_score, predictions.label_names)
    if predictions.proba.ndim == 1 and all(hint is None for hint in hints):
        refuse_ambiguous_column(
            predictions.classes,
            "it with (y_true, y_proba, pos_label=1)",
            "it with (correct, confidence_score=scores)",
        )
    return errors_of(Rows(predictions), confidence_score)


def _errors_of_answers(answers: Predictions) -> Event:
    """Rank answers by their scores, which may be any real numbers."""
    if answers.logits is None:
        score = _refuse_nan(to_host(answers.proba).astype(float, copy=False), answers)
        return Event(score, answers.truth == 0, answers.weights, answers.clusters)
    return errors_of(Rows(answers))


def _refuse_nan(score: Floats, predictions: Predictions) -> Floats:
    if np.isnan(score.min()):
        row = row_position(predictions.proba, int(np.isnan(score).argmax()))
        raise ValueError(f"confidence_score holds NaN in row {row}.")
    return score


def _accumulate(
    values: Floats, mass: Floats, wrong: Floats
) -> tuple[Floats, Floats, Floats]:
    return values[::-1], np.cumsum(mass[::-1]), np.cumsum(wrong[::-1])
