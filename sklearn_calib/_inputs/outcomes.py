"""Read labels that are zeros and ones: one-hot, multilabel, or right and wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.axes import index_of
from .._arrays.libraries import Integers
from .categories import factorize, find_missing, is_missing, number_values, show
from .labels import Classes, are_column_numbers, locate
from .mistakes import IGNORE_HINT, refuse_fractions

#: What `argmax_of_one_hot` gives a row that is to be left out.
IGNORED = -1


def argmax_of_one_hot(y: NDArray[Any], axis: int, ignore_label: Any) -> Integers:
    """Return the column of each row's 1.

    A row is `IGNORED` if that column is `ignore_label`, or the row is filled with it.
    """
    if isinstance(ignore_label, str):
        raise ValueError("With one-hot labels, ignore_label must be a number.")
    ones = y == 1
    columns = ones.argmax(axis)
    is_valid = (ones.sum(axis) == 1) & (ones | (y == 0)).all(axis)
    if ignore_label is not None:
        ignored = is_label(y, ignore_label).all(axis)
        ignored |= is_valid & (columns == ignore_label)
        columns[ignored], is_valid[ignored] = IGNORED, True
    if not is_valid.all():
        row = index_of(int(is_valid.argmin()), is_valid.shape)
        raise ValueError(
            f"y_true has the shape of the scores, but row {row} is not one-hot. If "
            "each entry is a yes or no of its own, as for tags or a binary mask, pass "
            "multilabel=True."
        )
    return columns


def as_outcomes(y: Any, meaning: str) -> Integers:
    """Return booleans, or labels of 0 and 1, as integers. They say `meaning`."""
    if not len(y) or are_column_numbers(y, 2):
        return np.asarray(y, np.intp)
    distinct, codes = factorize(y, "y_true")
    refuse_fractions(distinct, codes)
    if not set(distinct.tolist()) <= {0, 1}:
        raise ValueError(
            f"y_true must say {meaning}, as booleans or as 0 and 1; it holds "
            f"{show(distinct)}. {IGNORE_HINT}"
        )
    return (distinct == 1).astype(np.intp).take(codes)


def is_label(y: NDArray[Any], label: Any) -> NDArray[np.bool_]:
    """Tell which entries of `y` are `label`. NaN stands for every missing value."""
    if y.dtype.kind != "O" or not y.size:
        return find_missing(y) if is_missing(label) else y == label
    # pandas' NA cannot be compared, so objects are looked at one by one.
    distinct, codes = number_values(y.ravel())
    matches = (
        find_missing(distinct)
        if is_missing(label)
        else locate(distinct, np.array([label], object)) == 0
    )
    return matches.take(codes).reshape(y.shape)


def refuse_ambiguous_column(
    classes: Classes, as_classifier: str, as_answers: str
) -> None:
    """Refuse one column of scores for the labels 0 and 1, and show both spellings.

    A score of 0.05 is a sure "no" from a classifier, but a doubtful answer as a
    confidence. The two readings rank the rows in different orders.
    """
    if set(classes.tolist()) == {0, 1}:
        raise ValueError(
            "One column of scores with labels of 0 and 1 can be read in two ways. If "
            f"it is a classifier's score for the class 1, call {as_classifier}. If it "
            "is the confidence in each answer, and the labels say which answers were "
            f"right, call {as_answers}."
        )
