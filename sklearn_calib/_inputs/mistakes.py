"""Recognise labels that are not what they seem: ties, padding, and numbers as text."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import Integers
from .categories import show
from .names import without_shared_words

# torch's losses skip -100, and segmentation masks mark unlabelled pixels with 255.
_USUAL_PADDING = (-100, 255)
_FAR_ABOVE = 99

IGNORE_HINT = "If a label marks padding or unlabelled rows, pass it as ignore_label."


def are_numbers(distinct: NDArray[Any]) -> bool:
    """Tell whether some labels of one type are numbers or booleans."""
    return isinstance(distinct[0], Real | np.bool_)


def refuse_fractions(distinct: NDArray[Any], codes: Integers) -> None:
    """Refuse numbers that are not whole: a few ties, or scores in place of labels."""
    if not (are_numbers(distinct) and distinct.dtype.kind in "fO"):
        return
    is_fraction = distinct % 1 != 0
    if not is_fraction.any():
        return
    rows = np.flatnonzero(is_fraction.take(codes))
    if 2 * len(rows) > len(codes) or is_fraction.sum() > 3:
        raise ValueError(
            f"y_true holds continuous values, {show(distinct)}, where class labels are "
            "expected. Are the arguments swapped?"
        )
    label = distinct[codes[rows[0]]]
    raise ValueError(
        f"y_true holds {label:g} in row {rows[0]}, which is not a class. If it is a "
        "tie, drop the row, or give it as two half-weight rows, one for each outcome. "
        "For partial credit, split its sample_weight in that ratio."
    )


def refuse_padding(distinct: NDArray[Any], keyword: str) -> None:
    """Refuse column numbers with one stray value, which would pass for a class."""
    n_classes = len(distinct)
    if not are_numbers(distinct) or distinct.dtype.kind == "b":
        return
    strays = distinct[(distinct < 0) | (distinct >= n_classes)].tolist()
    is_one_run = int(distinct[-1]) - int(distinct[0]) == n_classes - 1
    if len(strays) != 1 or is_one_run:
        return
    (stray,) = strays
    if stray in _USUAL_PADDING or (n_classes > 2 and not 0 <= stray < _FAR_ABOVE):
        raise ValueError(
            f"Of the labels {show(distinct)}, all but {stray:g} are column numbers. If "
            f"it marks padding or unlabelled rows, pass ignore_label={stray:g}. If it "
            f"is a class, name the columns in order with {keyword}=[...]."
        )


def refuse_numbers_as_text(distinct: NDArray[Any], keyword: str) -> None:
    """Refuse labels that sort in one order as text, and in another as numbers."""
    if not isinstance(distinct[0], str):
        return
    try:
        order = np.argsort(
            [*map(float, without_shared_words(distinct.tolist()))], kind="stable"
        )
    except ValueError:
        return
    if (np.diff(order) < 0).any():
        raise ValueError(
            "The labels are numbers written as text, which sort in another order than "
            "the numbers do, so their columns are ambiguous. Name the columns in "
            f"order: pass {keyword}={show(distinct[order])}, or a classifier's "
            "classes_."
        )
