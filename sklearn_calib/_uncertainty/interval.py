"""Confidence intervals for the population value of a metric."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.layout import pop_layout
from .._inputs.options import check_fraction
from .._metrics.bins import check_binning
from .._metrics.null import Seed
from .._metrics.proper import accuracy_of, row_losses
from .._metrics.reductions import WORST_SURPRISE, surprise
from .._metrics.rows import Event, Rows
from .binned import binned_errors, classwise_limits
from .margins import (
    mean_noises,
    mistakes_size,
    proportion_interval,
    typical_surprise,
    widest_interval,
)
from .offered import check_offered
from .risk import intercept_limits, ratio_limits, slope_limits

_RISK_LIMITS = {
    "oe_ratio": ratio_limits,
    "intercept": intercept_limits,
    "slope": slope_limits,
}
_OFFERED = ("ece", "classwise_ece", "brier", "nll", "accuracy", *_RISK_LIMITS)


@dataclass(frozen=True)
class CalibrationInterval(Stored):
    """What `calibration_interval` returns.

    Attributes
    ----------
    estimate : float
        The metric on these rows.
    low, high : float
        The limits for its value in the population.

    Examples
    --------
    >>> from sklearn_calib import calibration_interval
    >>> calibration_interval([0, 1] * 50, [0.5] * 100).low
    0.0
    """

    estimate: float
    low: float
    high: float


def calibration_interval(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    metric: str = "ece",
    confidence_level: float = 0.95,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    clusters: ArrayLike = None,
    random_state: Seed = 0,
    **options: Any,
) -> CalibrationInterval:
    """Compute a confidence interval for the population value of a metric.

    Noise only ever adds to a binned error, so a bootstrap interval around one never
    reaches 0. This one allows for that, and holds 0 for a calibrated model. Its true
    value is the population's on the same bins.

    Parameters
    ----------
    y_true, y_proba
        As in `expected_calibration_error`.
    metric : str, default="ece"
        ``"ece"``, ``"classwise_ece"``, ``"brier"``, ``"nll"``, ``"accuracy"``,
        ``"oe_ratio"``, ``"intercept"`` or ``"slope"``. Binned errors need
        ``norm="l1"``.
    confidence_level : float, default=0.95
        How often such an interval holds the true value.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. The scale of the weights does not matter,
        and they may depend on the label, as those of a case-control sample do.
    clusters : array-like of shape (n_samples,), default=None
        The patient, image or question of each row, where rows of one depend on each
        other. With labels of several dimensions, the default is their first axis.
        Few clusters give wide limits.
    random_state : int, Generator or None, default=0
        Has no effect: every interval here has a closed form.
    **options : dict
        The metric's own keywords, such as `n_bins`, and the layout keywords of
        `expected_calibration_error`.

    Returns
    -------
    CalibrationInterval
        The estimate and its limits. Where a slope is infinite or undefined, so that
        the rows cannot bound it, its limits are -inf and inf.

    See Also
    --------
    calibration_test : Whether the error is more than noise.
    compare_calibration : The interval for a difference between two models.

    Examples
    --------
    A forecast of 90% that comes true 70% of the time is off by more than noise:

    >>> from sklearn_calib import calibration_interval
    >>> result = calibration_interval([1] * 140 + [0] * 60, [0.9] * 200)
    >>> round(result.low, 2), round(result.estimate, 2), round(result.high, 2)
    (0.14, 0.2, 0.27)
    """
    layout = pop_layout(options)
    options = check_offered("calibration_interval", metric, _OFFERED, options)
    check_fraction("confidence_level", confidence_level)
    rows = Rows.check(
        y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
    )
    if metric in _RISK_LIMITS:
        event = rows.event(options["confidence"])
        return risk_interval(event, metric, confidence_level)
    if metric not in ("ece", "classwise_ece"):
        return score_interval(rows, metric, confidence_level)
    binning = check_binning(options["n_bins"], options["strategy"])
    debias = options["debias"]
    if metric == "classwise_ece":
        return CalibrationInterval(
            *classwise_limits(rows.predictions, binning, confidence_level, debias)
        )
    event = rows.event(options["confidence"])
    ece = binned_errors(event, binning, confidence_level, debias)
    return CalibrationInterval(ece.estimate.item(), ece.low.item(), ece.high.item())


def risk_interval(
    event: Event, metric: str, confidence_level: float
) -> CalibrationInterval:
    """Return the interval for ``"oe_ratio"``, ``"intercept"`` or ``"slope"``."""
    return CalibrationInterval(*_RISK_LIMITS[metric](event.counted(), confidence_level))


def score_interval(
    rows: Rows, metric: str, confidence_level: float
) -> CalibrationInterval:
    """Return the interval for accuracy, the Brier score or NLL."""
    size = mistakes_size(rows, confidence_level)
    if metric == "accuracy":
        accuracy = accuracy_of(rows)
        return CalibrationInterval(
            accuracy, *proportion_interval(accuracy, size, confidence_level)
        )
    losses = row_losses(rows, metric)
    # A good model's loss lies in rare, sure mistakes, and the sample may hold none. So
    # the upper limit is also taken with one such row added.
    if metric == "brier":
        rare = worst = 1.0 if len(rows.predictions.classes) == 2 else 2.0
    else:
        counted = 1.0 if rows.weights is None else rows.weights
        if_wrong = typical_surprise(surprise(-np.expm1(-losses)), counted)
        rare, worst = max(math.log(size + 1), if_wrong), WORST_SURPRISE
    noises = mean_noises(losses, rows.weights, rows.predictions.clusters, [rare], size)
    mean = noises[0].mean
    low, _ = widest_interval(noises[:-1] or noises, confidence_level)
    _, high = widest_interval(noises, confidence_level)
    return CalibrationInterval(mean, max(low, 0.0), max(min(high, worst), mean))
