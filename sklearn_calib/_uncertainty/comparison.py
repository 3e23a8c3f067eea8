"""Compare two models on the same rows."""

from dataclasses import dataclass
from typing import Any

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.frames import column_names
from .._inputs.layout import pop_layout
from .._inputs.names import column_order
from .._inputs.options import check_fraction
from .._metrics.null import Seed
from .._metrics.rows import Rows
from .differences import ece_difference, miscalibration_difference, score_difference
from .offered import check_offered

_OFFERED = ("ece", "brier", "nll", "miscalibration")


@dataclass(frozen=True)
class CalibrationComparison(Stored):
    """What `compare_calibration` returns.

    Attributes
    ----------
    difference : float
        The metric of b less that of a: below 0, b is better.
    low, high : float
        The limits for the difference in the population.
    pvalue : float
        The two-sided p-value for "there is no difference".

    Examples
    --------
    >>> from sklearn_calib import compare_calibration
    >>> compare_calibration([0, 1], [0.2, 0.7], [0.2, 0.7])
    CalibrationComparison(difference=0.0, low=0.0, high=0.0, pvalue=1.0)
    """

    difference: float
    low: float
    high: float
    pvalue: float


def compare_calibration(
    y_true: ArrayLike,
    y_proba_a: ArrayLike,
    y_proba_b: ArrayLike,
    *,
    metric: str = "nll",
    confidence_level: float = 0.95,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    clusters: ArrayLike = None,
    random_state: Seed = 0,
    **options: Any,
) -> CalibrationComparison:
    """Tell whether two models' scores on the same rows differ by more than noise.

    Rows are paired, which is far more sensitive than comparing two intervals. Use rows
    that neither model was trained or calibrated on.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_proba_a, y_proba_b : array-like of shape (n_samples, n_classes) or (n_samples,)
        The two models' probabilities.
    metric : {"nll", "brier", "miscalibration", "ece"}, default="nll"
        NLL and the Brier score tell which model is better, which is also the one that
        separates the classes better. ``"miscalibration"`` tells which is better
        calibrated: it is the NLL that a logistic recalibration of `confidence` would
        remove. ECE needs ``norm="l1"``, and far more rows to show a difference.
    confidence_level, clusters, random_state, **options
        As in `calibration_interval`. With fewer than five clusters the p-value is 1.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. Weights may depend on the label.

    Returns
    -------
    CalibrationComparison
        The difference, b less a, with its limits and p-value.

    See Also
    --------
    calibration_interval : The limits for one model's metric.

    Examples
    --------
    Where 70% come true, saying 70% beats saying 95%:

    >>> from sklearn_calib import compare_calibration
    >>> result = compare_calibration([1] * 140 + [0] * 60, [0.95] * 200, [0.7] * 200)
    >>> round(result.difference, 2), result.high < 0, result.pvalue < 0.001
    (-0.32, True, True)
    """
    layout = pop_layout(options)
    options = check_offered("compare_calibration", metric, _OFFERED, options)
    check_fraction("confidence_level", confidence_level)
    a, b = (
        Rows.check(y_true, proba, labels, pos_label, sample_weight, clusters, **layout)
        for proba in (y_proba_a, y_proba_b)
    )
    _check_same_columns(y_proba_a, y_proba_b, a, b)
    if metric in ("brier", "nll"):
        return CalibrationComparison(*score_difference(a, b, metric, confidence_level))
    events = a.event(options["confidence"]), b.event(options["confidence"])
    if metric == "ece":
        difference = ece_difference(*events, confidence_level, options)
    else:
        difference = miscalibration_difference(*events, confidence_level)
    return CalibrationComparison(*difference)


def _check_same_columns(
    y_proba_a: ArrayLike, y_proba_b: ArrayLike, a: Rows, b: Rows
) -> None:
    """Refuse two frames whose columns would be paired against their names."""
    order = column_order(y_proba_b, column_names(y_proba_a))
    if order is None:
        return
    # Where the names are those of classes, each frame was read by its own names.
    classes_a, classes_b = a.predictions.classes, b.predictions.classes
    if a.predictions.is_multilabel or classes_a.tolist() != classes_b[order].tolist():
        raise ValueError(
            "y_proba_a and y_proba_b have the same columns in different orders: "
            f"{column_names(y_proba_a)} and {column_names(y_proba_b)}. Give them one "
            "order, that of the classes."
        )
