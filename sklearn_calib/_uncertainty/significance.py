"""Test a calibration error against the errors of a perfectly calibrated model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.options import check_count
from .._inputs.weights import effective_size, total_weight
from .._metrics.bins import Bins, check_binning, fixed_bins
from .._metrics.norms import Norm, binned_error
from .._metrics.null import Random, Seed, check_seed, draw_residuals
from .._metrics.rows import Event, Rows
from .._metrics.smooth import grid_errors, smooth_error
from .._metrics.tally import Tally, bin_event, tally_slots
from .label_draws import draw_class_hits
from .offered import check_offered

MAX_RESAMPLES = 1_000_000
_OFFERED = ("ece", "classwise_ece", "smooth_ece")


@dataclass(frozen=True)
class CalibrationTest(Stored):
    """What `calibration_test` returns.

    Attributes
    ----------
    statistic : float
        The metric on these rows.
    pvalue : float
        How often a calibrated model would score at least as badly.
    noise_floor : float
        What a calibrated model would score on average.

    Examples
    --------
    >>> from sklearn_calib import calibration_test
    >>> calibration_test([0, 1], [0.0, 1.0])
    CalibrationTest(statistic=0.0, pvalue=1.0, noise_floor=0.0)
    """

    statistic: float
    pvalue: float
    noise_floor: float


def calibration_test(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    metric: str = "ece",
    n_resamples: int = 999,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    random_state: Seed = 0,
    **options: Any,
) -> CalibrationTest:
    """Test whether a calibration error is more than sampling noise.

    Labels are drawn from `y_proba` itself, which makes the model calibrated by
    construction, and the real error is set against theirs. A large p-value does not
    show calibration: for that, see the upper limit of `calibration_interval`.

    Parameters
    ----------
    y_true, y_proba
        As in `expected_calibration_error`.
    metric : {"ece", "classwise_ece", "smooth_ece"}, default="ece"
        The error to test.
    n_resamples : int, default=999
        The number of draws, at most 1,000,000. The smallest p-value is
        ``1 / (n_resamples + 1)``.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. The scale of the weights does not matter.
    random_state : int, Generator or None, default=0
        The source of the draws. The default gives the same result every time.
    **options : dict
        The metric's own keywords, such as `n_bins`.

    Returns
    -------
    CalibrationTest
        The error, its p-value and its noise floor.

    Examples
    --------
    An ECE of 0.2 is unremarkable on 10 rows, and damning on 200:

    >>> from sklearn_calib import calibration_test
    >>> y = [1] * 7 + [0] * 3
    >>> calibration_test(y, [0.5] * 10).pvalue > 0.05
    True
    >>> calibration_test(y * 20, [0.5] * 200).pvalue
    0.001
    """
    options = check_offered(
        "calibration_test", metric, _OFFERED, options, ("l1", "l2", "max")
    )
    n_draws = check_count("n_resamples", n_resamples, MAX_RESAMPLES)
    random = check_seed(random_state)
    rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
    if metric == "smooth_ece":
        return _smooth_test(
            rows.event(options["confidence"]).counted(), n_draws, random
        )
    binning = check_binning(options["n_bins"], options["strategy"])
    norm, debias = options["norm"], options["debias"]
    if metric == "ece":
        event = rows.event(options["confidence"]).counted()
        return binned_test(
            event, *bin_event(event, binning), n_draws, random, norm, debias
        )
    tally, draws = draw_class_hits(rows.predictions, binning, n_draws, random)
    errors = (
        binned_error(tally.with_hits(hits), norm, debias).mean(axis=-1)
        for hits in draws
    )
    return _judge(float(binned_error(tally, norm, debias).mean()), errors)


def binned_test(
    event: Event,
    bins: Bins,
    tally: Tally,
    n_draws: int,
    random: Random,
    norm: Norm = "l1",
    debias: bool = False,
) -> CalibrationTest:
    """Test the binned error of an event that has no rows of weight 0."""
    draws = draw_residuals(
        event, bins.index(event.confidence), len(bins), n_draws, random
    )
    errors = (
        binned_error(tally.with_hits(tally.sums[2] + drawn), norm, debias)
        for drawn in draws
    )
    return _judge(float(binned_error(tally, norm, debias)), errors)


def _smooth_test(event: Event, n_draws: int, random: Random) -> CalibrationTest:
    n_rows = len(event.happened)
    # The kernel of a calibrated model narrows with the cube root of the rows. This grid
    # is several times finer, and the real outcomes are judged on it too.
    n_cells = 2 ** round(np.log2(16 * np.cbrt(effective_size(event.weights, n_rows))))
    cells = fixed_bins(n_cells).index(event.confidence)
    total = total_weight(event.weights, n_rows)
    sums = tally_slots(event, cells, n_cells).sums
    draws = draw_residuals(event, cells, n_cells, n_draws, random)
    observed = float(grid_errors((sums[3] - sums[2]) / total, 9))
    result = _judge(observed, (grid_errors(drawn / total, 9) for drawn in draws))
    return CalibrationTest(smooth_error(event), result.pvalue, result.noise_floor)


def _judge(statistic: float, batches: Iterable[Floats]) -> CalibrationTest:
    drawn = np.concatenate(list(batches))
    # Outcomes are counts, so draws often tie with the statistic, up to rounding.
    as_bad = np.count_nonzero(drawn >= statistic * (1 - 1e-9) - 1e-15)
    return CalibrationTest(
        statistic, (int(as_bad) + 1) / (len(drawn) + 1), float(drawn.mean())
    )
