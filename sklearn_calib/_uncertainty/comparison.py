"""Compare two models on the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.options import check_fraction
from .._metrics.bins import check_binning
from .._metrics.norms import binned_error
from .._metrics.null import Seed
from .._metrics.proper import row_losses
from .._metrics.rows import Rows
from .._metrics.tally import bin_event
from .margins import GapNoise, MeanNoise
from .offered import check_offered

_OFFERED = ("ece", "brier", "nll")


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
    metric : {"nll", "brier", "ece"}, default="nll"
        The metric. ECE needs ``norm="l1"``, and far more rows to show a difference.
    confidence_level, labels, pos_label, sample_weight, random_state, **options
        As in `calibration_interval`.

    Returns
    -------
    CalibrationComparison
        The difference, b less a, with its limits and p-value.

    Examples
    --------
    Where 70% come true, saying 70% beats saying 95%:

    >>> from sklearn_calib import compare_calibration
    >>> result = compare_calibration([1] * 140 + [0] * 60, [0.95] * 200, [0.7] * 200)
    >>> round(result.difference, 2), result.high < 0, result.pvalue < 0.001
    (-0.32, True, True)
    """
    options = check_offered("compare_calibration", metric, _OFFERED, options)
    check_fraction("confidence_level", confidence_level)
    a, b = (
        Rows.check(y_true, proba, labels, pos_label, sample_weight)
        for proba in (y_proba_a, y_proba_b)
    )
    if metric == "ece":
        return _compare_ece(a, b, confidence_level, options)
    noise = MeanNoise.of(row_losses(b, metric) - row_losses(a, metric), a.weights)
    return CalibrationComparison(
        noise.mean, *noise.interval(confidence_level), noise.pvalue()
    )


@dataclass(frozen=True)
class _BinnedError:
    estimate: float
    #: Each row's residual times the sign of its bin; the plug-in ECE is their mean.
    terms: Floats
    noise: GapNoise


def _measure(rows: Rows, options: dict[str, Any]) -> _BinnedError:
    event = rows.event(options["confidence"]).counted()
    bins, tally = bin_event(
        event, check_binning(options["n_bins"], options["strategy"])
    )
    signs = np.sign(tally.gap).take(bins.index(event.confidence))
    estimate = float(binned_error(tally, debias=options["debias"]))
    return _BinnedError(
        estimate, signs * (event.happened - event.confidence), GapNoise.of(tally)
    )


def _compare_ece(
    rows_a: Rows, rows_b: Rows, confidence_level: float, options: dict[str, Any]
) -> CalibrationComparison:
    a, b = _measure(rows_a, options), _measure(rows_b, options)
    weights = rows_a.weights
    paired = MeanNoise.of(
        b.terms - a.terms, None if weights is None else weights[weights > 0]
    )
    error = max(paired.standard_error, 1e-300)
    # Noise inflates each ECE, so b's can fake a rise, and a's a fall.
    lowest, highest = paired.mean - b.noise.bias, paired.mean + a.noise.bias
    margin = float(ndtri((1 + confidence_level) / 2)) * error
    pvalue = float(2 * ndtr(-max(lowest, -highest, 0) / error))
    difference = b.estimate - a.estimate
    low, high = min(lowest - margin, difference), max(highest + margin, difference)
    return CalibrationComparison(difference, max(low, -1.0), min(high, 1.0), pvalue)
