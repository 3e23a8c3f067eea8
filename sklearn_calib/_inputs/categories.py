"""Read a column of labels or group names, and number its distinct values."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Flags, Integers, to_host

_SAMPLE = 1024


def as_labels(values: ArrayLike) -> Any:
    """Return a NumPy array of any shape, or a series that numbers itself faster."""
    column = values if _numbers_itself(values) else to_host(values)
    if isinstance(values, list | tuple) and column.dtype.kind == "U":
        # NumPy would spell a NaN among strings as the label "nan".
        column = np.array(values, dtype=object)
    return column


def as_column(values: ArrayLike, name: str) -> Any:
    """Return labels as `as_labels` does, and refuse all but one non-empty column."""
    column = as_labels(values)
    if len(column.shape) == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if len(column.shape) != 1:
        raise ValueError(
            f"{name} must have one label in each row; its shape is "
            f"{getattr(values, 'shape', column.shape)}. Multi-output and multilabel "
            "targets are not supported. For one-hot labels, pass their argmax."
        )
    if len(column) == 0:
        raise ValueError(f"{name} is empty: at least one row is needed.")
    return column


def factorize(column: Any, name: str) -> tuple[NDArray[Any], Integers]:
    """Return the sorted distinct values, and each row's position among them."""
    distinct, codes = number_values(column)
    missing = find_missing(distinct)
    if missing.any():
        row = np.argmax(missing.take(codes))
        raise ValueError(
            f"{name} has a missing value (NaN, None or infinity) in row {row}."
        )
    try:
        order = np.argsort(distinct)
    except TypeError as error:
        raise ValueError(
            f"{name} mixes types that cannot be ordered: {show(distinct)}."
        ) from error
    if (order[1:] > order[:-1]).all():
        return distinct, codes
    return distinct[order], np.argsort(order).take(codes)


def show(values: NDArray[Any]) -> str:
    """Return the first few values as they would be typed in a list."""
    shown = ", ".join(map(repr, values[:12].tolist()))
    return f"[{shown}, ...]" if len(values) > 12 else f"[{shown}]"


def _numbers_itself(values: ArrayLike) -> bool:
    """Tell a pandas or polars series of strings that would be slow to convert."""
    if hasattr(values, "factorize"):
        return bool(values.dtype.kind == "O")
    return (
        hasattr(values, "replace_strict")
        and values.dtype.to_python() is str
        and len(values) > 4 * _SAMPLE
    )


def number_values(column: Any) -> tuple[NDArray[Any], Integers]:
    """Return the distinct values, unsorted and missing ones too, and codes."""
    if hasattr(column, "factorize"):
        codes, distinct = column.factorize(use_na_sentinel=False)
        return np.asarray(distinct), codes
    if hasattr(column, "replace_strict"):
        distinct = column.unique()
        codes = column.replace_strict(
            distinct, np.arange(len(distinct)), return_dtype=int
        )
        return distinct.to_numpy(), codes.to_numpy()
    if column.dtype.kind == "O":
        return _number_objects(column.tolist())
    if column.dtype.kind in "bi":
        low, high = int(column.min()), int(column.max())
        if high - low <= len(column):
            offsets = column.astype(np.intp, copy=False) - low
            present = np.bincount(offsets) > 0
            distinct = (np.flatnonzero(present) + low).astype(column.dtype)
            if present.all():
                return distinct, offsets
            return distinct, (np.cumsum(present) - 1).take(offsets)
    # A sample shows nearly every value, so that the column itself need not be sorted.
    distinct = np.unique(column[:: len(column) // _SAMPLE + 1])
    codes = np.searchsorted(distinct[:-1], column)
    unseen = distinct.take(codes) != column
    if unseen.any():
        distinct = np.union1d(distinct, column[unseen])
        codes = np.searchsorted(distinct, column)
    return distinct, codes


def _number_objects(items: list[Any]) -> tuple[NDArray[Any], Integers]:
    position: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(position.__getitem__, items), np.intp, len(items))
    return np.fromiter(position, object, len(position)), codes


def find_missing(values: NDArray[Any]) -> Flags:
    """Tell which of some distinct values are missing."""
    if values.dtype.kind == "O":
        return np.fromiter(map(is_missing, values), bool, len(values))
    return (
        ~np.isfinite(values)
        if values.dtype.kind in "fmM"
        else np.zeros(len(values), bool)
    )


def is_missing(value: Any) -> bool:
    """Tell None, NaN, NaT, pandas' NA and infinity from a real label."""
    if isinstance(value, float | np.floating):
        return not np.isfinite(value)
    # NaT differs from itself, and pandas' NA answers neither yes nor no.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)
