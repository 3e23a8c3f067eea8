"""Smooth ECE: kernel smoothing in place of bins, with a width that sets itself."""

from typing import Any, Unpack

import numpy as np
from scipy.fft import dct, idct

from .._arrays.blocks import split_rows, sum_blocks
from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import Layout
from .._inputs.weights import total_weight
from .rows import Confidence, Event, Rows
from .tally import sum_by

_GRID = 2048
_LOG_NARROWEST = np.log(1e-4)


def smooth_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence: Confidence = "auto",
    **layout: Unpack[Layout],
) -> float:
    """Compute a calibration error that has no bins to choose (smooth ECE).

    The residuals, outcome less confidence, are smoothed by a Gaussian kernel that is
    reflected at 0 and 1, and their absolute value is integrated. The kernel's width is
    the one that equals the result. Unlike binned ECE, it changes little when the
    probabilities change little.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`.

    Returns
    -------
    float
        The calibration error, from 0 to 1.

    See Also
    --------
    expected_calibration_error : The gap between confidence and frequency, in bins.

    References
    ----------
    Błasiok and Nakkiran, "Smooth ECE", ICLR 2024.

    Examples
    --------
    Two forecasts that are right on average, but fall either side of a bin's edge:

    >>> from sklearn_calib import expected_calibration_error, smooth_calibration_error
    >>> round(expected_calibration_error([1, 0], [0.499, 0.501], n_bins=10), 2)
    0.5
    >>> round(smooth_calibration_error([1, 0], [0.499, 0.501]), 2)
    0.02
    """
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    return smooth_ece_of(rows, confidence)


def smooth_ece_of(rows: Rows, confidence: Confidence = "auto") -> float:
    """Return the smooth ECE of checked input."""
    return smooth_error(rows.event(confidence))


def smooth_error(event: Event) -> float:
    """Return the smooth ECE of an event, which is also its kernel's width."""

    def visit(span: slice) -> Floats:
        return _spread_residuals(event.take(span))

    grid = sum_blocks(visit, split_rows(event.confidence))
    return float(grid_errors(grid / total_weight(event.weights, len(event.happened))))


def grid_errors(grids: Floats, n_halvings: int = 14) -> Floats:
    """Return the smooth ECE of mean residuals in equal cells along the last axis."""
    # A reflected Gaussian kernel merely damps each term of the cosine transform.
    spectrum = dct(grids)
    decay = -0.5 * (np.pi * np.arange(grids.shape[-1])) ** 2

    def error(log_width: Floats) -> Floats:
        damping = np.exp(np.maximum(decay * np.exp(2 * log_width), -50))
        return np.abs(idct(spectrum * damping)).sum(axis=-1, keepdims=True)

    # The error falls as the kernel widens, so it crosses the width exactly once.
    reach = -_LOG_NARROWEST / 2
    middle = np.full((*grids.shape[:-1], 1), -reach)
    for _ in range(n_halvings):
        reach /= 2
        middle += np.where(error(middle) > np.exp(middle), reach, -reach)
    return error(middle)[..., 0]


def _spread_residuals(event: Event) -> Floats:
    """Share each row's residual between the two nearest centres of the grid's cells."""
    residuals = event.residuals()
    # One spare cell at each end, which is then reflected back.
    position = event.confidence * _GRID + 0.5
    left = position.astype(np.intp)
    position -= left
    to_right = sum_by(left, residuals * position, _GRID + 2)
    grid = sum_by(left, residuals, _GRID + 2) - to_right
    grid[1:] += to_right[:-1]
    grid[[1, -2]] += grid[[0, -1]]
    return grid[1:-1]
