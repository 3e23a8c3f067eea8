"""Decide which class each column stands for, and which column each label is in."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Integers, to_host
from .._arrays.rowwise import extremes
from .categories import as_column, factorize, number_values, show
from .mistakes import (
    IGNORE_HINT,
    are_numbers,
    refuse_fractions,
    refuse_numbers_as_text,
    refuse_padding,
)
from .names import classes_by_name, order_by_name, refuse_contradiction

Classes: TypeAlias = NDArray[Any]

#: What pandas calls an index that has become a column.
_INDEX_COLUMNS = ("Unnamed: 0", "index", "__index_level_0__")


def check_classes(labels: ArrayLike, name: str) -> Classes:
    """Return the names of the columns, in the order given."""
    classes = to_host(labels)
    if classes.ndim != 1 or len(classes) < 2:
        raise ValueError(f"{name} must list at least two classes; got {labels!r}.")
    if len(set(classes.tolist())) < len(classes):
        raise ValueError(f"{name} names a class twice: {show(classes)}.")
    return classes


def encode(y: Any, classes: Classes, source: str) -> Integers:
    """Return the column of each label in `y`, which `as_column` has checked."""
    if are_column_numbers(y, len(classes)) and counts_from_zero(classes):
        return y.astype(np.intp, copy=False)
    distinct, codes = number_values(y)
    columns = locate(distinct, classes)
    if extremes(columns)[0] < 0:
        refuse_fractions(*factorize(y, "y"))
        row = np.argmax(columns[codes] < 0)
        none_known = "No label is. Were they encoded differently for training?"
        hint = IGNORE_HINT if columns.max() >= 0 or len(distinct) == 1 else none_known
        raise ValueError(
            f"Row {row} has the label {distinct.tolist()[codes[row]]!r}, which is not "
            f"among {source}: {show(classes)}. {hint}"
        )
    return columns.take(codes)


def locate(labels: Classes, classes: Classes) -> Integers:
    """Return the position of each label in `classes`, or -1."""
    position = {label: i for i, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], np.intp)


def resolve_classes(
    y_true: ArrayLike,
    shape: tuple[int, ...],
    labels: ArrayLike = None,
    pos_label: Any = None,
    *,
    keyword: str = "labels",
    names: list[str] | None = None,
    numbered: bool = False,
) -> tuple[Classes, Integers]:
    """Return the class of each column of scores of this shape, and each row's column.

    `keyword` is the argument by which the user gives `labels`, and `names` are those of
    a frame's columns. Labels that are `numbered`, as a network's are, are column
    numbers wherever they can be.
    """
    y = as_column(y_true, "y_true")
    check_same_length(len(y), shape[0])
    n_classes = 2 if len(shape) == 1 else shape[1]
    names = names if len(shape) == 2 else None
    if labels is not None:
        classes = check_columns(check_classes(labels, keyword), shape, names, keyword)
        return classes, encode(y, classes, keyword)
    if not names and are_column_numbers(y, n_classes, with_both_ends=not numbered):
        # A narrow type that holds some labels may not hold the last column's number.
        dtype = np.intp if numbered and n_classes > 2 else y.dtype
        return np.arange(n_classes).astype(dtype), y.astype(np.intp, copy=False)

    distinct, codes = factorize(y, "y_true")
    refuse_fractions(distinct, codes)
    if len(distinct) > n_classes:
        raise ValueError(
            f"y_true has {len(distinct)} classes, {show(distinct)}, but scores of "
            f"shape {shape} are for {n_classes}. Pass one column for each class. "
            f"{IGNORE_HINT}"
        )
    if len(shape) == 1:
        classes = _of_one_column(distinct, pos_label, keyword)
    elif names:
        classes = _of_named_columns(distinct, names, keyword, numbered)
    else:
        classes = _of_plain_columns(distinct, n_classes, keyword, numbered)
    return classes, codes if classes is distinct else locate(distinct, classes).take(
        codes
    )


def check_columns(
    classes: Classes, shape: tuple[int, ...], names: list[str] | None, keyword: str
) -> Classes:
    """Return the user's `classes`, if they fit the scores' shape and column names."""
    n_classes = 2 if len(shape) == 1 else shape[1]
    if len(classes) != n_classes:
        raise ValueError(
            f"{keyword} names {len(classes)} classes, but scores of shape {shape} are "
            f"for {n_classes}."
        )
    if names and len(shape) == 2:
        refuse_contradiction(names, classes, keyword)
    return classes


def are_column_numbers(y: Any, n_classes: int, *, with_both_ends: bool = False) -> bool:
    """Tell whether all labels are integers from 0 to ``n_classes - 1``."""
    if not (isinstance(y, np.ndarray) and y.dtype.kind in "biu"):
        return False
    low, high = extremes(y)
    if with_both_ends:
        return (low, high) == (0, n_classes - 1)
    return low >= 0 and high < n_classes


def counts_from_zero(classes: Classes) -> bool:
    """Tell whether each class is the number of its column."""
    is_integer = classes.dtype.kind in "biu"
    return is_integer and not np.count_nonzero(classes != np.arange(len(classes)))


def positive_column(classes: Classes, pos_label: Any) -> int | None:
    """Return the column of the positive class, if there is one."""
    if pos_label is None:
        return 1 if len(classes) == 2 else None
    listed = classes.tolist()
    if pos_label not in listed:
        raise ValueError(f"pos_label={pos_label!r} is not one of {show(classes)}.")
    return listed.index(pos_label)


def check_same_length(n_labels: int, n_rows: int, hint: str = "") -> None:
    """Refuse labels and scores of different lengths."""
    if n_labels != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {n_labels} labels, and {n_rows} "
            f"rows of scores. Their lengths must be equal.{hint}"
        )


def _of_one_column(distinct: Classes, pos_label: Any, keyword: str) -> Classes:
    if pos_label is not None:
        return (
            distinct if len(distinct) == 2 else _pair_with(distinct.item(), pos_label)
        )
    if not are_numbers(distinct):
        hint = "pos_label=<that class>, or " if keyword == "labels" else ""
        raise ValueError(
            f"One column of scores does not say which of {show(distinct)} it is for. "
            f"Pass {hint}{keyword}=[<the other class>, <that class>]."
        )
    return _of_plain_columns(distinct, 2, keyword, numbered=False)


def _of_named_columns(
    distinct: Classes, names: list[str], keyword: str, numbered: bool
) -> Classes:
    """Go by the columns' names where they name the classes, and else by position."""
    if stray := [name for name in names if name in _INDEX_COLUMNS]:
        _refuse_index_column(stray[0], distinct)
    is_complete = len(distinct) == len(names)
    if is_complete and (order := order_by_name(names, distinct)) is not None:
        return distinct[order]
    # Columns numbered from 1 would hold the labels 1 and 2 of the classes 0 to 2 too.
    named = None if is_complete else classes_by_name(names, distinct)
    if named is not None and not (are_numbers(named) and named.min() == 1):
        return named
    classes = _of_plain_columns(distinct, len(names), keyword, numbered)
    if not is_complete and (order := order_by_name(names, classes)) is not None:
        return classes[order]
    refuse_contradiction(names, classes, keyword)
    return classes


def _refuse_index_column(name: str, distinct: Classes) -> None:
    if name not in distinct.tolist():
        raise ValueError(
            f"The scores have a column {name!r}, which looks like a saved index and "
            "not a class. Drop it, or read the file with index_col=0."
        )


def _of_plain_columns(
    distinct: Classes, n_classes: int, keyword: str, numbered: bool
) -> Classes:
    """Name all columns from the labels, where only one reading is possible."""
    if len(distinct) == n_classes:
        refuse_padding(distinct, keyword)
        refuse_numbers_as_text(distinct, keyword)
        return distinct
    example = f"[...] with all {n_classes} classes"
    if are_numbers(distinct):
        low, high = distinct[0], distinct[-1]
        if n_classes == 2 and low == -1:
            return np.array([-1, 1], distinct.dtype)
        if (low, high) == (0, n_classes - 1) or (n_classes == 2 and low in (0, 1)):
            return np.arange(n_classes).astype(distinct.dtype)
        if low >= 0 and high < n_classes:
            if numbered:
                return np.arange(n_classes)
            numbers = (
                list(range(n_classes)) if n_classes <= 10 else f"range({n_classes})"
            )
            example = f"{numbers} if the labels are column numbers"
    raise ValueError(
        f"The scores are for {n_classes} classes, but y_true holds only "
        f"{show(distinct)}, so their columns are ambiguous. Name the columns in order: "
        f"pass {keyword}={example}, or a classifier's classes_. {IGNORE_HINT}"
    )


def _pair_with(only_label: Any, pos_label: Any) -> Classes:
    """Name two columns, where one column of scores and one label are all there is."""
    if only_label != pos_label:
        if isinstance(only_label, str) != isinstance(pos_label, str):
            raise ValueError(f"pos_label={pos_label!r} is not of the labels' type.")
        return np.array(sorted([only_label, pos_label]))
    if pos_label in (0, 1):
        return np.array([0, 1])
    return np.array([f"not {pos_label}", pos_label], dtype=object)
