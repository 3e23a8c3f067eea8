"""The binned calibration errors: top-label or positive-class, and classwise."""

from typing import Any, Literal, Unpack

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import Layout
from .._inputs.options import check_choice
from .._inputs.weights import total_weight
from .bins import Strategy, check_binning
from .columns import class_residuals, tally_classes
from .norms import Norm, binned_error, check_norm
from .ranked_columns import map_ranked_tallies
from .rows import Confidence, Rows
from .tally import Tally, bin_residuals, tally_event

# Past this many bins in all, only those that hold a row are kept.
_MANY_BINS = 2**20
# Up to here, sorting many columns in one call beats a few calls for each column.
_FEW_ROWS = 1000


def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    n_bins: int | ArrayLike = 15,
    strategy: Strategy = "uniform",
    norm: Norm = "l1",
    debias: bool = False,
    confidence: Confidence = "auto",
    **layout: Unpack[Layout],
) -> float:
    """Compute how far confidence is from the observed frequency, on average (ECE).

    Rows are binned by confidence, and each bin's ``abs(frequency - confidence)`` counts
    by its share of the rows. Lower is better, but noise keeps it above 0 even for a
    calibrated model, and predicting the base rate scores 0: see `calibration_report`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, ...)
        True labels. With more axes, as for tokens or pixels, each label is a row.
        Labels of the scores' own shape are one-hot, unless `multilabel` is set.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        Predicted probabilities; one column is that of the positive class of two.
        For labels with more axes, they have those axes and one for the classes.
    labels : array-like of shape (n_classes,), default=None
        The class of each column, in order. By default a frame's columns go by their
        names, if those name the classes, and others are the sorted labels of `y_true`.
    pos_label : label, default=None
        The positive class. By default, the last of two labels. One column of
        probabilities with string labels needs this or `labels`.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights; an integer weight equals that many copies of the row. For labels with
        more axes, one for each label or one for each item of the first axis.
    n_bins : int or array-like, default=15
        The number of bins, at most 10,000, or their edges.
    strategy : {"uniform", "quantile"}, default="uniform"
        Bins of equal width, or of equal mass (adaptive ECE). Equal confidences always
        share a bin.
    norm : {"l1", "l2", "max"}, default="l1"
        The mean gap, its root mean square, or the largest gap (MCE).
    debias : bool, default=False
        Remove what sampling noise adds, for ``"l1"`` and ``"l2"``. The result is
        never below 0. A bin of one row is taken for noise: always with ``"l2"``, and
        with ``"l1"`` as far as noise could explain the whole error.
    confidence : {"auto", "top_label", "positive"}, default="auto"
        ``"top_label"`` sets the largest probability against "that class was right".
        ``"positive"`` sets the positive class's probability against "is that class".
        ``"auto"`` is ``"positive"`` for two classes or with `pos_label`, and otherwise
        ``"top_label"``.
    **layout : dict
        For input as a network gives it. No copy of the scores is made.

        from_logits : bool, default=False
            The scores are logits: take their softmax, or the sigmoid of a lone score.
        class_axis : int, default=-1
            The axis of the scores that holds the classes: -1 for (batch, tokens,
            vocabulary), and 1 for (batch, classes, height, width).
        ignore_label : label, default=None
            Rows with this label are left out, whatever their scores and weights.
        multilabel : bool, default=False
            The scores have the shape of `y_true`, and each entry is a yes or no of its
            own: tags, or a binary mask. All entries are pooled, and `labels` names the
            entries of the last axis.

    Returns
    -------
    float
        The calibration error, from 0 to 1.

    See Also
    --------
    calibration_interval : The same number, with a confidence interval.
    classwise_calibration_error : The error of every class's probability.
    smooth_calibration_error : An error with no bins to choose.
    CalibrationAccumulator : The same number, batch by batch.

    References
    ----------
    Naeini, Cooper and Hauskrecht, AAAI 2015. The debiased ``"l2"`` is that of Kumar,
    Liang and Ma, NeurIPS 2019.

    Examples
    --------
    A model says 90% four times, and is right once:

    >>> from sklearn_calib import expected_calibration_error
    >>> round(expected_calibration_error([1, 0, 0, 0], [0.9, 0.9, 0.9, 0.9]), 2)
    0.65

    One sequence of three tokens, the last of them padding, with a vocabulary of four:

    >>> logits = [[[0, 0, 0, 0], [0, 0, 0, 0], [9, 9, 9, 9]]]
    >>> expected_calibration_error(
    ...     [[0, 2, -100]], logits, from_logits=True, ignore_label=-100
    ... )
    0.25
    """
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    return ece_of(rows, n_bins, strategy, norm, debias, confidence)


def classwise_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    n_bins: int | ArrayLike = 15,
    strategy: Strategy = "uniform",
    norm: Norm = "l1",
    debias: bool = False,
    average: Literal["macro"] | None = "macro",
    **layout: Unpack[Layout],
) -> float | Floats:
    """Compute the calibration error of every class's probability (classwise ECE).

    Each column is set against "is this class". That finds classes which are over- or
    under-predicted while the top label looks fine. The average shrinks as classes are
    added, so compare it only between models of the same classes. With
    `multilabel`, each label along the last axis is scored on its own.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    n_bins, strategy, norm, debias
        As in `expected_calibration_error`, for each class on its own.
    average : "macro" or None, default="macro"
        Take the mean over the classes, or return the error of each.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The error; an array is in the order of the columns. A multilabel's label whose
        entries are all ignored gets NaN there, and is left out of the mean.

    See Also
    --------
    expected_calibration_error : The error of the top label, or of one class.
    calibration_report : Names the classes that are off by more than noise.

    References
    ----------
    Kull et al., "Beyond temperature scaling", NeurIPS 2019.

    Examples
    --------
    The top label is calibrated, but "b" gets the probability that belongs to "c":

    >>> from sklearn_calib import classwise_calibration_error
    >>> y, proba = ["a", "c"], [[0.5, 0.4, 0.1], [0.5, 0.4, 0.1]]
    >>> classwise_calibration_error(y, proba, labels=["a", "b", "c"], average=None)
    array([0. , 0.4, 0.4])
    """
    check_choice("average", average, ("macro", None))
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    errors = _class_errors(rows, n_bins, strategy, norm, debias)
    return errors if average is None else float(np.nanmean(errors))


def ece_of(
    rows: Rows,
    n_bins: int | ArrayLike = 15,
    strategy: Strategy = "uniform",
    norm: Norm = "l1",
    debias: bool = False,
    confidence: Confidence = "auto",
) -> float:
    """Return the ECE of checked input."""
    binning = check_binning(n_bins, strategy)
    check_norm(norm, debias)
    bins = binning.fixed
    if bins is None:
        event = rows.event(confidence)
        bins = binning.bins_for(event.confidence, event.weights)
    if norm != "l1" or debias:
        sums = rows.sum_events(confidence, lambda part: tally_event(part, bins).sums)
        return float(binned_error(Tally(sums), norm, debias))
    residuals = rows.sum_events(confidence, lambda part: bin_residuals(part, bins))
    return float(_plain_error(residuals, rows))


def classwise_ece_of(
    rows: Rows,
    n_bins: int | ArrayLike = 15,
    strategy: Strategy = "uniform",
    norm: Norm = "l1",
    debias: bool = False,
    average: Literal["macro"] = "macro",
) -> float:
    """Return the classwise ECE of checked input, as one number."""
    check_choice("average", average, ("macro",))
    return float(np.nanmean(_class_errors(rows, n_bins, strategy, norm, debias)))


def _class_errors(
    rows: Rows, n_bins: int | ArrayLike, strategy: Strategy, norm: Norm, debias: bool
) -> Floats:
    binning = check_binning(n_bins, strategy)
    check_norm(norm, debias)
    predictions, bins = rows.predictions, binning.fixed

    def errors(tally: Tally) -> Floats:
        with np.errstate(invalid="ignore"):
            has_rows = tally.mass.any(axis=-1)
            return np.where(has_rows, binned_error(tally, norm, debias), np.nan)

    if predictions.is_multilabel:
        return errors(tally_classes(predictions, binning))
    if len(predictions.classes) * binning.n_bins > _MANY_BINS or (
        bins is None and len(rows) <= _FEW_ROWS
    ):
        return np.concatenate(map_ranked_tallies(errors, predictions, binning))
    if bins is None or norm != "l1" or debias:
        return errors(tally_classes(predictions, binning))
    return _plain_error(class_residuals(predictions, bins), rows)


def _plain_error(residuals: Floats, rows: Rows) -> Floats:
    return np.abs(residuals).sum(axis=-1) / total_weight(rows.weights, len(rows))
