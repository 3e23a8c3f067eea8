"""Read a column of labels or group names, and number its distinct values."""

from collections import defaultdict
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
from narwhals import dependencies
from numpy.typing import NDArray
from scipy.sparse import issparse

from .._arrays.libraries import ArrayLike, Flags, Integers, is_foreign, to_host
from .._arrays.rowwise import extremes
from .frames import frame_columns

_SAMPLE = 1024


def as_labels(values: ArrayLike) -> Any:
    """Return a NumPy array of any shape, or a series that numbers itself faster."""
    if type(values) is np.ndarray or is_foreign(values):
        return to_host(values)
    if _numbers_itself(values):
        return values
    if issparse(values):
        return values.toarray()
    if dependencies.is_pyarrow_table(values):
        return np.column_stack([as_labels(column) for column in frame_columns(values)])
    # NumPy would give a masked label, or a null of an Arrow dictionary, some class.
    if dependencies.is_pyarrow_chunked_array(values) and values.null_count:
        return np.array(values.to_pylist(), dtype=object)
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data.astype(object))
    column = to_host(values)
    if isinstance(values, list | tuple) and column.dtype.kind == "U":
        # It would also spell a NaN among strings as the label "nan".
        return np.array(values, dtype=object)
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
            "targets are not supported here. For one-hot labels, pass their argmax."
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
    if dependencies.is_pandas_series(values):
        return values.dtype.kind in "OU" and not isinstance(values.dtype, np.dtype)
    return (
        dependencies.is_polars_series(values)
        and len(values) > 2 * _SAMPLE
        and values.dtype.to_python() is str
        and not values.null_count()
    )


def number_values(column: Any) -> tuple[NDArray[Any], Integers]:
    """Return the distinct values, unsorted and missing ones too, and row codes."""
    if not isinstance(column, np.ndarray):
        return _number_series(column)
    if column.dtype.kind == "O":
        return _number_objects(column.tolist())
    if column.dtype.kind in "bi":
        low, high = extremes(column)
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


def _number_series(series: Any) -> tuple[NDArray[Any], Integers]:
    if dependencies.is_polars_series(series):
        distinct = series.unique().cast(str)
        as_enum = series.cast(dependencies.get_polars().Enum(distinct))
        return distinct.to_numpy(), as_enum.to_physical().to_numpy().astype(np.intp)
    if series.dtype.name == "category" and series.array.codes.min() >= 0:
        used, codes = number_values(series.array.codes)
        return np.asarray(series.dtype.categories).take(used), codes
    codes, distinct = series.factorize(use_na_sentinel=False)
    return np.asarray(distinct), codes


def _number_objects(items: list[Any]) -> tuple[NDArray[Any], Integers]:
    position: dict[Any, int] = defaultdict(count().__next__)
    # One getter for all items takes two thirds of the time of a call for each. With a
    # single item it would return no tuple, so the first is looked up twice.
    found = itemgetter(items[0], *items)(position)
    codes = np.frombuffer(bytearray(found), np.uint8) if len(position) <= 256 else found
    return np.fromiter(position, object, len(position)), np.array(codes, np.intp)[1:]


def find_missing(values: NDArray[Any]) -> Flags:
    """Tell which of some values are missing."""
    if values.dtype.kind == "O":
        return np.fromiter(map(is_missing, values), bool, len(values))
    return (
        ~np.isfinite(values)
        if values.dtype.kind in "fmM"
        else np.zeros(values.shape, bool)
    )


def is_missing(value: Any) -> bool:
    """Tell None, NaN, NaT, pandas' NA and infinity from a real label."""
    if isinstance(value, float | np.floating):
        return not np.isfinite(value)
    # NaT differs from itself, and pandas' NA answers neither yes nor no.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def rows_by_code(codes: Integers, n_codes: int) -> list[Integers]:
    """Return the indices of the rows that have each code, from 0."""
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(n_codes)), kind="stable")
    return np.split(order, np.bincount(codes, minlength=n_codes).cumsum()[:-1])
