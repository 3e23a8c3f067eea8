"""Decide which class each column stands for, and which column each label is in."""

from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Integers, to_host
from .categories import as_column, factorize, show

Classes: TypeAlias = NDArray[Any]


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
    if _are_column_numbers(y, classes):
        return y.astype(np.intp, copy=False)
    distinct, codes = factorize(y, "y")
    columns = locate(distinct, classes)
    if (columns < 0).any():
        row = np.argmax(columns[codes] < 0)
        raise ValueError(
            f"Row {row} has the label {distinct.tolist()[codes[row]]!r}, which is not "
            f"among {source}: {show(classes)}."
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
    numbered: bool = False,
) -> tuple[Classes, Integers]:
    """Return the class of each column of scores of this shape, and each row's column.

    `keyword` is the argument by which the user gives `labels`. Labels that are
    `numbered`, as a network's are, are column numbers wherever they can be.
    """
    y = as_column(y_true, "y_true")
    check_same_length(len(y), shape[0])
    one_column = len(shape) == 1
    n_classes = 2 if one_column else shape[1]
    if labels is not None:
        classes = check_classes(labels, keyword)
        if len(classes) != n_classes:
            raise ValueError(
                f"{keyword} names {len(classes)} classes, but scores of shape {shape} "
                f"are for {n_classes}."
            )
        return classes, encode(y, classes, keyword)
    if _is_integer(y) and y.min() == 0 and y.max() == n_classes - 1:
        return np.arange(n_classes).astype(y.dtype), y.astype(np.intp, copy=False)
    if numbered and _is_integer(y) and y.min() >= 0 and y.max() < n_classes:
        return np.arange(n_classes), y.astype(np.intp, copy=False)

    distinct, codes = factorize(y, "y_true")
    _refuse_continuous(distinct)
    if len(distinct) > n_classes:
        raise ValueError(
            f"y_true has {len(distinct)} classes, {show(distinct)}, but scores of "
            f"shape {shape} are for {n_classes}. Pass one column for each class."
        )
    if one_column and pos_label is None and not _is_numeric(distinct):
        hint = "pos_label=<that class>, or " if keyword == "labels" else ""
        raise ValueError(
            f"One column of scores does not say which of {show(distinct)} it is for. "
            f"Pass {hint}{keyword}=[<the other class>, <that class>]."
        )
    if len(distinct) == n_classes:
        return distinct, codes
    if one_column and pos_label is not None:
        classes = _pair_with(distinct.tolist()[0], pos_label)
    else:
        classes = _complete(distinct, n_classes, keyword)
    return classes, locate(distinct, classes).take(codes)


def column_names(scores: ArrayLike) -> list[str] | None:
    """Return the column names of a frame."""
    columns = getattr(scores, "columns", None)
    return None if columns is None else [str(name) for name in columns]


def refuse_misnamed_columns(scores: ArrayLike, classes: Classes, keyword: str) -> None:
    """Refuse a frame whose columns are named for the classes, but in another order.

    Taking them by position would be silently wrong, and by name a guess.
    """
    names = column_names(scores)
    if names is None:
        return
    spelled = [str(label) for label in classes.tolist()]
    if names != spelled and sorted(names) == sorted(spelled):
        named = classes[[spelled.index(name) for name in names]]
        raise ValueError(
            f"The columns are named {show(named)}, but would be taken as the sorted "
            f"classes {show(classes)}. To go by their names, pass "
            f"{keyword}={show(named)}, or the frame's columns."
        )


def positive_column(classes: Classes, pos_label: Any) -> int | None:
    """Return the column of the positive class, if there is one."""
    if pos_label is None:
        return 1 if len(classes) == 2 else None
    listed = classes.tolist()
    if pos_label not in listed:
        raise ValueError(f"pos_label={pos_label!r} is not one of {show(classes)}.")
    return listed.index(pos_label)


def check_same_length(n_labels: int, n_rows: int) -> None:
    """Refuse labels and scores of different lengths."""
    if n_labels != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {n_labels} labels, and {n_rows} "
            "rows of scores. Their lengths must be equal."
        )


def _complete(distinct: Classes, n_classes: int, keyword: str) -> Classes:
    """Name all columns from fewer labels, where only one reading is possible."""
    if _is_numeric(distinct):
        low, high = distinct[0], distinct[-1]
        if n_classes == 2 and low == -1:
            return np.array([-1, 1], distinct.dtype)
        if (low, high) == (0, n_classes - 1) or (n_classes == 2 and low in (0, 1)):
            return np.arange(n_classes).astype(distinct.dtype)
    if _is_numeric(distinct) and distinct[0] >= 0 and distinct[-1] < n_classes:
        numbers = list(range(n_classes)) if n_classes <= 10 else f"range({n_classes})"
        example = f"{numbers} if the labels are column numbers"
    else:
        example = f"[...] with all {n_classes} classes"
    raise ValueError(
        f"The scores are for {n_classes} classes, but y_true holds only "
        f"{show(distinct)}, so their columns are ambiguous. Name the columns in order: "
        f"pass {keyword}={example}, or a classifier's classes_."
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


def _refuse_continuous(distinct: Classes) -> None:
    if _is_numeric(distinct) and distinct.dtype.kind in "fO" and (distinct % 1).any():
        raise ValueError(
            f"y_true holds continuous values, {show(distinct)}, where class labels are "
            "expected. Are the arguments swapped?"
        )


def _is_integer(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.kind in "biu"


def _is_numeric(distinct: Classes) -> bool:
    return isinstance(distinct[0], Real | np.bool_)


def _are_column_numbers(y: Any, classes: Classes) -> bool:
    return (
        _is_integer(y)
        and _is_integer(classes)
        and bool((classes == np.arange(len(classes))).all())
        and y.min() >= 0
        and y.max() < len(classes)
    )
