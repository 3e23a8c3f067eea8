"""Move probabilities from one set of class shares to another."""

from typing import Any

import numpy as np

from .._arrays.blocks import stack_blocks
from .._arrays.libraries import Array, ArrayLike, to_device
from .._arrays.rowwise import row_sum
from .._inputs.prior import Shares, named_classes, shares_by_class
from .._inputs.probabilities import as_scores, read_probabilities


def adjust_prior(y_proba: ArrayLike, *, old: Shares, new: Shares) -> Array:
    """Correct probabilities for a change in how common each class is.

    Each class's probability is multiplied by its new share over its old one, and each
    row is scaled to sum to 1. Use it after training on undersampled or reweighted rows,
    or when the base rate has moved. It assumes that the probabilities were calibrated
    under the old shares, and that each class's rows still look as they did.

    Parameters
    ----------
    y_proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        Probabilities. One column is that of the positive class, the second of two.
    old : dict, array-like of shape (n_classes,) or float
        The share of each class among the rows that the model was trained on: an array
        in the order of the columns, the positive class's share, or a dict or Series by
        class. Classes are matched with a frame's column names, if they are those, and
        otherwise taken in sorted order, as scikit-learn orders its columns.
    new : dict, array-like of shape (n_classes,) or float
        The share of each class where the model will be used, in any of the same forms.

    Returns
    -------
    array of shape (n_samples, n_classes) or (n_samples,)
        The corrected probabilities. A tensor stays a tensor, on its device.

    See Also
    --------
    SplineScaler : Its `prior` makes this correction after calibrating.

    Examples
    --------
    A model was trained on balanced rows, but only 2% of real cases are positive:

    >>> from sklearn_calib import adjust_prior
    >>> adjust_prior([0.5, 0.98], old=0.5, new=0.02).round(2)
    array([0.02, 0.5 ])
    """
    proba = as_scores(y_proba, "y_proba")
    classes = _classes(y_proba, named_classes(old) or named_classes(new), proba)
    ratios = shares_by_class(new, classes, "new") / shares_by_class(old, classes, "old")

    def adjust(span: slice) -> Array:
        block = read_probabilities(proba, span)
        block = block * to_device(ratios, block, block.dtype)
        block /= row_sum(block)[:, None]
        return block if proba.ndim == 2 else block[:, 1]

    return stack_blocks(adjust, proba)


def _classes(y_proba: ArrayLike, names: list[Any] | None, proba: Array) -> list[Any]:
    """Return the class of each column."""
    n_classes = proba.shape[1] if proba.ndim == 2 else 2
    if names is None or len(names) != n_classes:
        return np.arange(n_classes).tolist()
    columns = list(getattr(y_proba, "columns", ()))
    return columns if set(columns) == set(names) else sorted(names)
