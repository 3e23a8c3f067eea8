"""The binned calibration errors: top-label or positive-class, and classwise."""

from typing import Any, Literal

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.options import check_choice
from .._inputs.weights import total_weight
from .bins import Strategy, check_binning
from .columns import class_residuals, tally_classes
from .norms import Norm, binned_error, check_norm
from .rows import Confidence, Rows
from .tally import bin_residuals, tally_event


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
) -> float:
    """Compute how far confidence is from the observed frequency, on average (ECE).

    Rows are binned by confidence, and each bin's ``abs(frequency - confidence)`` counts
    by its share of the rows. Lower is better, but noise keeps it above 0 even for a
    calibrated model, and predicting the base rate scores 0: see `calibration_report`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True labels.
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        Predicted probabilities; one column is that of the positive class of two.
    labels : array-like of shape (n_classes,), default=None
        The class of each column, in order. By default, the sorted labels of `y_true`.
    pos_label : label, default=None
        The positive class. By default, the last of two labels. One column of
        probabilities with string labels needs this or `labels`.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights; an integer weight equals that many copies of the row.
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
        ``"auto"`` is ``"positive"`` for two classes and ``"top_label"`` for more.

    Returns
    -------
    float
        The calibration error, from 0 to 1.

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
    """
    rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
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
) -> float | Floats:
    """Compute the calibration error of every class's probability (classwise ECE).

    Each column is set against "is this class". That finds classes which are over- or
    under-predicted while the top label looks fine. The average shrinks as classes are
    added, so compare it only between models of the same classes.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight
        As in `expected_calibration_error`.
    n_bins, strategy, norm, debias
        As in `expected_calibration_error`, for each class on its own.
    average : "macro" or None, default="macro"
        Take the mean over the classes, or return the error of each.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The error; an array is in the order of the columns.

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
    rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
    errors = _class_errors(rows, n_bins, strategy, norm, debias)
    return errors if average is None else float(errors.mean())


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
    event = rows.event(confidence)
    bins = binning.bins_for(event.confidence, event.weights)
    if norm != "l1" or debias:
        return float(binned_error(tally_event(event, bins), norm, debias))
    return float(_plain_error(bin_residuals(event, bins), rows))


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
    return float(_class_errors(rows, n_bins, strategy, norm, debias).mean())


def _class_errors(
    rows: Rows, n_bins: int | ArrayLike, strategy: Strategy, norm: Norm, debias: bool
) -> Floats:
    binning = check_binning(n_bins, strategy)
    check_norm(norm, debias)
    if (
        binning.fixed is None
        or norm != "l1"
        or debias
        or rows.predictions.is_multilabel
    ):
        return binned_error(tally_classes(rows.predictions, binning), norm, debias)
    return _plain_error(class_residuals(rows.predictions, binning.fixed), rows)


def _plain_error(residuals: Floats, rows: Rows) -> Floats:
    return np.abs(residuals).sum(axis=-1) / total_weight(rows.weights, len(rows))
