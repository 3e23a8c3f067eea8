"""Confidence intervals for the population value of a metric."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.options import check_fraction
from .._inputs.weights import effective_size
from .._metrics.bins import check_binning
from .._metrics.columns import tally_classes
from .._metrics.norms import binned_error
from .._metrics.null import Seed
from .._metrics.proper import WORST_SURPRISE, accuracy_of, row_losses
from .._metrics.rows import Rows
from .._metrics.tally import Tally, bin_event
from .margins import GapNoise, MeanNoise, least_systematic_gap, proportion_interval
from .offered import check_offered

_OFFERED = ("ece", "classwise_ece", "brier", "nll", "accuracy")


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
    metric : {"ece", "classwise_ece", "brier", "nll", "accuracy"}, default="ece"
        The metric. Binned errors need ``norm="l1"``.
    confidence_level : float, default=0.95
        How often such an interval holds the true value.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. The scale of the weights does not matter.
    random_state : int, Generator or None, default=0
        Has no effect: every interval here has a closed form.
    **options : dict
        The metric's own keywords, such as `n_bins`.

    Returns
    -------
    CalibrationInterval
        The estimate and its limits.

    Examples
    --------
    A forecast of 90% that comes true 70% of the time is off by more than noise:

    >>> from sklearn_calib import calibration_interval
    >>> result = calibration_interval([1] * 140 + [0] * 60, [0.9] * 200)
    >>> round(result.low, 2), round(result.estimate, 2), round(result.high, 2)
    (0.14, 0.2, 0.26)
    """
    options = check_offered("calibration_interval", metric, _OFFERED, options)
    check_fraction("confidence_level", confidence_level)
    rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
    if metric not in ("ece", "classwise_ece"):
        return score_interval(rows, metric, confidence_level)
    binning = check_binning(options["n_bins"], options["strategy"])
    if metric == "ece":
        _, tally = bin_event(rows.event(options["confidence"]), binning)
    else:
        tally = tally_classes(rows.predictions, binning)
    return binned_interval(tally, confidence_level, options["debias"])


def binned_interval(
    tally: Tally, confidence_level: float, debias: bool = False
) -> CalibrationInterval:
    """Return the interval for the ECE of a tally, or the mean of its classes' ECEs."""
    errors = binned_error(tally)
    plug_in = float(errors.mean())
    estimate = float(binned_error(tally, debias=True).mean()) if debias else plug_in
    noise = GapNoise.of(tally)
    # A row's outcome moves one class up and one down, which at most doubles a variance.
    below, above = noise.margins(confidence_level, 2 if errors.ndim else 1)
    low, high = plug_in - below / errors.size, plug_in + above / errors.size
    if errors.ndim == 0:
        low = max(low, least_systematic_gap(tally, noise, confidence_level))
    return CalibrationInterval(estimate, min(max(low, 0.0), estimate), min(high, 1.0))


def score_interval(
    rows: Rows, metric: str, confidence_level: float
) -> CalibrationInterval:
    """Return the interval for accuracy, the Brier score or NLL."""
    size = effective_size(rows.weights, len(rows))
    if metric == "accuracy":
        accuracy = accuracy_of(rows)
        return CalibrationInterval(
            accuracy, *proportion_interval(accuracy, size, confidence_level)
        )
    losses, weights = row_losses(rows, metric), rows.weights
    noise = MeanNoise.of(losses, weights)
    low, high = noise.interval(confidence_level)
    # A good model's loss lies in rare, sure mistakes, and the sample may hold none. So
    # the upper limit is also taken with one such row added.
    if metric == "brier":
        rare = worst = 1.0 if len(rows.predictions.classes) == 2 else 2.0
    else:
        rare, worst = math.log(size + 1), WORST_SURPRISE
    if weights is not None:
        weights = np.append(weights, weights.sum() / size)
    _, padded = MeanNoise.of(np.append(losses, rare), weights).interval(
        confidence_level
    )
    high = max(min(max(high, padded), worst), noise.mean)
    return CalibrationInterval(noise.mean, max(low, 0.0), high)
