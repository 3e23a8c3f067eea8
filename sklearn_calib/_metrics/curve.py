"""The points of a reliability diagram."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, Unpack, get_args

import numpy as np
from scipy.special import ndtri
from scipy.stats import binom

from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.layout import Layout
from .._inputs.options import check_choice, check_fraction
from .bins import Bins, check_binning
from .classes import judge_classes
from .curve_bins import automatic_bins, count_bins, is_rare
from .curve_fits import isotonic_band, isotonic_bins, smooth_tally
from .norms import binned_error
from .proper import accuracy_of
from .rows import Confidence, Event, Rows
from .sampling import tally_sample
from .smooth import smooth_error
from .tally import Tally

CurveStrategy: TypeAlias = Literal["auto", "uniform", "quantile", "isotonic", "smooth"]
Interval: TypeAlias = Literal["wilson", "wald"]


@dataclass(frozen=True, eq=False)
class ReliabilityCurve(Stored):
    """What `reliability_curve` returns. Arrays have one entry per non-empty bin.

    Attributes
    ----------
    prob_pred, prob_true : ndarray
        The mean confidence, and how often the event happened.
    count : ndarray
        The sum of the rows' weights.
    effective_count : ndarray
        The number of unweighted rows that would be as precise.
    low, high : ndarray
        The interval for `prob_true`.
    left_edge, right_edge : ndarray
        The ends of the bin.
    band : ndarray of shape (3, n_points)
        Confidences, and the lowest and highest frequency that a calibrated model would
        show at each, at `confidence_level`.
    ece : float
        The calibration error on these bins; the smooth ECE for a smooth curve.
    accuracy : float
        How often the top label was right.
    confidence : {"top_label", "positive", "answer"}
        Which confidence was used. "answer" is a display's `confidence_score`.
    pos_label : label or None
        The positive class, if that confidence was used; None for pooled labels.
    strategy : str
        How the bins were chosen; "uniform" where "auto" came to that.
    confidence_level : float
        The level of the intervals and of the band.
    oe_ratio : float
        Observed over expected: the events, over the sum of the confidences.
    is_rare : bool
        Whether the bins were chosen for a rare positive class. The diagram then has log
        axes.

    Examples
    --------
    >>> from sklearn_calib import reliability_curve
    >>> curve = reliability_curve([0, 1], [0.25, 0.75])
    >>> curve.confidence, curve.pos_label, curve.ece
    ('positive', 1, 0.25)
    """

    prob_pred: Floats
    prob_true: Floats
    count: Floats
    effective_count: Floats
    low: Floats
    high: Floats
    left_edge: Floats
    right_edge: Floats
    band: Floats
    ece: float
    accuracy: float
    confidence: Literal["top_label", "positive", "answer"]
    pos_label: Any
    strategy: CurveStrategy
    confidence_level: float
    oe_ratio: float
    is_rare: bool = False


def reliability_curve(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    clusters: ArrayLike = None,
    n_bins: int | str | ArrayLike = 15,
    strategy: CurveStrategy = "uniform",
    confidence: Confidence = "auto",
    interval: Interval = "wilson",
    confidence_level: float = 0.95,
    **layout: Unpack[Layout],
) -> ReliabilityCurve:
    """Compute the observed frequency at each level of confidence, with its interval.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence
        As in `expected_calibration_error`.
    clusters : array-like of shape (n_samples,), default=None
        The patient, image or question that each row belongs to. Intervals allow for
        rows of one cluster being alike. For labels of several dimensions, the default
        is their first axis.
    n_bins : int, "cube_root" or array-like, default=15
        The number of bins, or their edges. "cube_root" is the cube root of the number
        of rows, rounded up.
    strategy : {"uniform", "quantile", "auto", "isotonic", "smooth"}, default="uniform"
        - "uniform", "quantile": bins of equal width, or of equal mass.
        - "auto", the default of `ReliabilityDisplay`: equal widths, with two
          exceptions. A positive class in under 1 row of 15 gets at most `n_bins` bins
          that separate its rows. A confidence with at most `n_bins` distinct values
          gets a bin for each.
        - "isotonic": the steps of an isotonic regression. They are chosen from the
          outcomes, so judge them by the band rather than by their intervals.
        - "smooth": 50 narrow bins averaged by a Gaussian kernel. Like "isotonic", it
          ignores `n_bins`.
    interval : {"wilson", "wald"}, default="wilson"
        The interval for each frequency. Wald's has no width at 0 and at 1.
    confidence_level : float, default=0.95
        The level of the intervals and of the band.
    **layout : dict
        As in `expected_calibration_error`.

    Returns
    -------
    ReliabilityCurve
        One entry for each bin that holds a row.

    See Also
    --------
    ReliabilityDisplay : Draw the curve.

    Examples
    --------
    Forecasts of 10% and 90% that come true 20% and 80% of the time:

    >>> from sklearn_calib import reliability_curve
    >>> y = [1, 0, 0, 0, 0] + [1, 1, 1, 1, 0]
    >>> curve = reliability_curve(y, [0.1] * 5 + [0.9] * 5)
    >>> curve.prob_pred, curve.prob_true, curve.count
    (array([0.1, 0.9]), array([0.2, 0.8]), array([5., 5.]))
    """
    rows = Rows.check(
        y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
    )
    return curve_of(rows, n_bins, strategy, confidence, interval, confidence_level)


def curve_of(
    rows: Rows,
    n_bins: int | str | ArrayLike = 15,
    strategy: CurveStrategy = "uniform",
    confidence: Confidence = "auto",
    interval: Interval = "wilson",
    confidence_level: float = 0.95,
) -> ReliabilityCurve:
    """Return the curve of checked input."""
    check_choice("strategy", strategy, get_args(CurveStrategy))
    check_fraction("confidence_level", confidence_level)
    confidence = rows.resolve(confidence)
    event = rows.load(confidence, "top_label").event(confidence).counted()
    predictions, repeats = rows.predictions, rows.predictions.repeats
    n_bins = count_bins(n_bins, len(rows) / repeats)
    if strategy == "auto" and np.ndim(n_bins):
        strategy = "uniform"
    may_be_rare = strategy in ("auto", "smooth") and confidence == "positive"
    rare = may_be_rare and is_rare(event)
    extras: dict[str, Any]
    if strategy == "smooth":
        ece = smooth_error(event)
        bins, tally, plain = smooth_tally(event, ece, rare, confidence_level)
        count = plain.mass[plain.mass > 0] / repeats
        extras = {"ece": ece, "count": count, "oe_ratio": _oe_ratio(plain)}
    else:
        bins, extras = _choose_bins(event, n_bins, strategy, rare), {}
        slots = bins.index(event.confidence)
        tally = tally_sample(event, slots, len(bins), None, confidence_level)
    if strategy == "isotonic":
        extras = {"band": isotonic_band(event, confidence_level, repeats)}
    has_positive = confidence == "positive" and not predictions.is_multilabel
    positive = predictions.positive if has_positive else None
    sums = tally.sums / repeats
    if event.clusters is not None:
        # The repeats of a row are in one cluster, so the sizes allow for them already.
        sums[1] /= repeats
    return curve_from_tally(
        bins,
        Tally(sums),
        interval,
        confidence_level,
        accuracy=accuracy_of(rows),
        confidence="answer" if predictions.are_answers else confidence,
        pos_label=None if positive is None else predictions.classes.tolist()[positive],
        strategy="uniform" if bins.is_uniform else strategy,
        is_rare=rare,
        **extras,
    )


def worst_class_curves(
    rows: Rows, n_curves: int, **options: Any
) -> list[ReliabilityCurve]:
    """Return the one-against-rest curves of the worst classes, the worst first."""
    predictions = rows.predictions
    if options.pop("confidence", "auto") == "top_label":
        raise ValueError("The classwise view has no top label: leave confidence out.")
    if predictions.are_answers:
        raise ValueError("Right or wrong answers have no classes: leave classwise out.")
    judged = judge_classes(predictions)
    order = np.argsort(-judged.severity, kind="stable").tolist()
    # A class that is neither seen nor predicted, or a label without rows, has no curve.
    worst = [k for k in order if judged.prevalence[k] or judged.predicted[k]] or order
    return [class_curve(rows, k, **options) for k in worst[:n_curves]]


def class_curve(rows: Rows, column: int, **options: Any) -> ReliabilityCurve:
    """Return the curve of one class against the rest, or of one label."""
    curve = curve_of(rows.with_positive(column), confidence="positive", **options)
    return replace(curve, pos_label=rows.predictions.class_names.tolist()[column])


def curve_from_tally(
    bins: Bins, tally: Tally, interval: Interval, confidence_level: float, **fields: Any
) -> ReliabilityCurve:
    """Return the curve of a tally. `fields` has what a tally does not tell."""
    check_choice("interval", interval, ("wilson", "wald"))
    tail = (1 - check_fraction("confidence_level", confidence_level)) / 2
    filled = tally.mass > 0
    tally = Tally(tally.sums[:, filled])
    confidence, frequency, size = tally.confidence, tally.frequency, tally.size
    low, high = _frequency_interval(frequency, size, interval, -ndtri(tail))
    n_rows = np.rint(size)
    calibrated = binom.ppf([[tail], [1 - tail]], n_rows, confidence) / n_rows
    computed: dict[str, Any] = {
        "prob_pred": confidence,
        "prob_true": frequency,
        "count": tally.mass,
        "effective_count": size,
        "low": low,
        "high": high,
        "left_edge": bins.edges[:-1][filled],
        "right_edge": bins.edges[1:][filled],
        "band": np.vstack((confidence, calibrated)),
        "ece": float(binned_error(tally)),
        "confidence_level": confidence_level,
        "oe_ratio": _oe_ratio(tally),
    }
    return ReliabilityCurve(**computed | fields)


def _choose_bins(event: Event, n_bins: Any, strategy: Any, rare: bool) -> Bins:
    if strategy == "auto":
        return automatic_bins(event, n_bins, rare)
    if strategy == "isotonic":
        return isotonic_bins(event)
    return check_binning(n_bins, strategy).bins_for(event.confidence, event.weights)


def _oe_ratio(tally: Tally) -> float:
    whole = tally.pooled()
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(whole.frequency[0] / whole.confidence[0])


def _frequency_interval(
    frequency: Floats, size: Floats, interval: Interval, z: float
) -> tuple[Floats, Floats]:
    # Wilson's interval is Wald's with z² rows added, half of them hits.
    added = z**2 if interval == "wilson" else 0
    centre = (frequency * size + added / 2) / (size + added)
    margin = (
        z * np.sqrt(frequency * (1 - frequency) * size + added / 4) / (size + added)
    )
    return (centre - margin).clip(0, frequency), (centre + margin).clip(frequency, 1)
