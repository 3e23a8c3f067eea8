"""Test a calibration error against the errors of a perfectly calibrated model."""

from dataclasses import dataclass
from typing import Any

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.layout import pop_layout
from .._inputs.options import check_count
from .._metrics.bins import Bins, check_binning
from .._metrics.norms import Norm
from .._metrics.null import Random, Seed, check_seed
from .._metrics.rows import Event, Rows
from .._metrics.tally import Tally, bin_event
from .combined import combined_test
from .offered import check_offered
from .resampled import resample_binned, resample_classwise, resample_smooth

MAX_RESAMPLES = 1_000_000
_OFFERED = ("ece", "classwise_ece", "smooth_ece", "combined")


@dataclass(frozen=True)
class CalibrationTest(Stored):
    """What `calibration_test` returns.

    Attributes
    ----------
    statistic : float
        The metric on these rows. For the combined test it is ``-ln(pvalue)``.
    pvalue : float
        How often a calibrated model would score at least as badly.
    noise_floor : float
        What a calibrated model would score on average. For the combined test it is 1,
        the mean of ``-ln`` of a uniform p-value.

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
    clusters: ArrayLike = None,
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
    metric : {"ece", "combined", "classwise_ece", "smooth_ece"}, default="ece"
        The error to test. ``"combined"`` is the test behind the report's verdict, and
        detects the most. It looks for a wrong level, a wrong slope, mistakes among the
        surest rows and any other smooth shape. It needs no bins and no draws.
    n_resamples : int, default=999
        The number of draws, at most 1,000,000. The smallest p-value is
        ``1 / (n_resamples + 1)``.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. The scale of the weights does not matter,
        and they may depend on the label, as those of a case-control sample do.
    clusters : array-like of shape (n_samples,), default=None
        As in `calibration_interval`. With fewer than five clusters the p-value is 1.
    random_state : int, Generator or None, default=0
        The source of the draws. The default gives the same result every time.
    **options : dict
        The metric's own keywords, such as `n_bins`, and the layout keywords of
        `expected_calibration_error`.

    Returns
    -------
    CalibrationTest
        The error, its p-value and its noise floor.

    See Also
    --------
    calibration_interval : How large the error may be.
    calibration_report : A verdict from the test and the interval together.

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
    layout = pop_layout(options)
    options = check_offered(
        "calibration_test", metric, _OFFERED, options, ("l1", "l2", "max")
    )
    n_draws = check_count("n_resamples", n_resamples, MAX_RESAMPLES)
    random = check_seed(random_state)
    rows = Rows.check(
        y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
    )
    if metric in ("combined", "smooth_ece"):
        event = rows.event(options["confidence"]).counted()
        if metric == "combined":
            return CalibrationTest(*combined_test(event))
        return CalibrationTest(*resample_smooth(event, n_draws, random))
    binning = check_binning(options["n_bins"], options["strategy"])
    how: tuple[int, Random, Norm, bool] = (
        n_draws,
        random,
        options["norm"],
        options["debias"],
    )
    if metric == "classwise_ece":
        return CalibrationTest(*resample_classwise(rows.predictions, binning, *how))
    event = rows.event(options["confidence"]).counted()
    bins, tally = bin_event(event, binning)
    return binned_test(event, bins, tally, *how)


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
    return CalibrationTest(
        *resample_binned(event, bins, tally, n_draws, random, norm, debias)
    )
