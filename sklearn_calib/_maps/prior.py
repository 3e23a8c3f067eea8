"""Move probabilities from one set of class shares to another."""

from typing import Any

import numpy as np

from .._arrays.blocks import stack_blocks
from .._arrays.libraries import Array, ArrayLike, as_numbers, to_device
from .._arrays.rowwise import row_sum
from .._inputs.frames import column_names
from .._inputs.layout import restore_layout, score_rows
from .._inputs.logits import lazy_probabilities
from .._inputs.mistakes import refuse_numbers_as_text
from .._inputs.names import order_by_name
from .._inputs.prior import Shares, named_classes, shares_by_class
from .._inputs.probabilities import read_probabilities


def adjust_prior(
    y_proba: ArrayLike,
    *,
    old: Shares,
    new: Shares,
    from_logits: bool = False,
    class_axis: int = -1,
) -> Array:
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
        class. Classes are matched with a frame's column names, if those name them, and
        otherwise taken in sorted order, as scikit-learn orders its columns.
    new : dict, array-like of shape (n_classes,) or float
        The share of each class where the model will be used, in any of the same forms.
    from_logits : bool, default=False
        Whether `y_proba` holds logits. The result is probabilities either way.
    class_axis : int, default=-1
        The axis that holds the classes, for tokens or pixels.

    Returns
    -------
    array
        The corrected probabilities, in the layout of `y_proba`.
        A tensor stays a tensor, on its device.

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
    scores = as_numbers(y_proba, "y_proba")
    proba = score_rows(scores, "y_proba", class_axis=class_axis)
    proba = lazy_probabilities(proba) if from_logits else proba
    classes = _classes(y_proba, named_classes(old) or named_classes(new), proba)
    ratios = shares_by_class(new, classes, "new") / shares_by_class(old, classes, "old")

    def adjust(span: slice) -> Array:
        block = read_probabilities(proba, span)
        block = block * to_device(ratios, block, block.dtype)
        block /= row_sum(block)[:, None]
        return block if proba.ndim == 2 else block[:, 1]

    adjusted = stack_blocks(adjust, proba)
    return restore_layout(adjusted, tuple(scores.shape), class_axis=class_axis)


def _classes(y_proba: ArrayLike, keys: list[Any] | None, proba: Array) -> list[Any]:
    """Return the class of each column, given the classes that the shares name."""
    n_classes = proba.shape[1] if proba.ndim == 2 else 2
    is_named = keys is not None and len(keys) == n_classes
    classes = np.array(sorted(keys or ()) if is_named else range(n_classes))
    names = column_names(y_proba) if proba.ndim == 2 else None
    order = None if names is None else order_by_name(names, classes)
    if order is not None:
        return classes[order].tolist()
    refuse_numbers_as_text(classes, "y_proba as a frame with columns")
    if proba.ndim == 1 and classes.dtype.kind == "U":
        raise ValueError(
            f"One column does not say which of {classes.tolist()} it is for. Pass the "
            "shares of its own class as numbers."
        )
    return classes.tolist()
