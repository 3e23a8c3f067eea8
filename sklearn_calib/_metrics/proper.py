"""Scores that are a mean over rows: Brier, negative log-likelihood and accuracy."""

from typing import Any, Unpack

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import Layout
from .._inputs.weights import weighted_mean
from .rows import Rows


def brier_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> float:
    """Compute the mean squared error of the probabilities (Brier score).

    It is a proper score: only the true probabilities minimise it, so it rewards both
    calibration and telling the classes apart.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        For two classes, that of the positive class, from 0 to 1. For more, the sum
        over the classes, from 0 to 2.

    See Also
    --------
    negative_log_likelihood : A proper score that punishes sure mistakes harder.
    decompose_score : How much of the score is miscalibration.

    References
    ----------
    Brier, Monthly Weather Review 78, 1950.

    Examples
    --------
    Both forecasts are off by a quarter:

    >>> from sklearn_calib import brier_loss
    >>> brier_loss(["dry", "rain"], [0.25, 0.75], pos_label="rain")
    0.0625
    """
    return brier_of(
        Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    )


def negative_log_likelihood(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> float:
    """Compute the mean of minus the log of the true class's probability (log loss).

    It is a proper score, and the one that the scalers minimise. Probabilities are
    clipped at float64's epsilon whatever their type, so a row costs at most 36.04.
    From logits it is exact however small the probability, and only -inf costs 36.04.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        The loss in nats, 0 or more.

    See Also
    --------
    brier_loss : A proper score that is bounded.
    decompose_score : How much of the score is miscalibration.

    Examples
    --------
    `labels` names the columns in the order given:

    >>> from sklearn_calib import negative_log_likelihood
    >>> proba = [[0.8, 0.2], [0.3, 0.7]]
    >>> round(negative_log_likelihood(["z", "a"], proba, labels=["z", "a"]), 5)
    0.28991
    """
    return nll_of(
        Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    )


def brier_of(rows: Rows) -> float:
    """Return the Brier score of checked input."""
    return weighted_mean(row_losses(rows, "brier"), rows.weights)


def nll_of(rows: Rows) -> float:
    """Return the negative log-likelihood of checked input."""
    return weighted_mean(row_losses(rows, "nll"), rows.weights) + 0.0


def accuracy_of(rows: Rows) -> float:
    """Return how often the top label of checked input is right."""
    return weighted_mean(rows.event("top_label").happened, rows.weights)


def row_losses(rows: Rows, metric: str) -> Floats:
    """Return each row's part of ``"brier"`` or ``"nll"``."""
    return rows["squared_error"] if metric == "brier" else rows["surprise"]
