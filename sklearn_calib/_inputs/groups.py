"""Number the groups or clusters that rows belong to, and give them plain names."""

import re
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Integers
from .categories import as_labels, factorize, find_missing, number_values
from .frames import check_aligned, frame_columns, in_local_time, is_frame
from .origin import Origin


def number_groups(
    values: ArrayLike, name: str, origin: Origin
) -> tuple[list[Any], Integers]:
    """Return the sorted names of the groups, and each row's position among them.

    With several columns, or tuples, each combination is a group. So is a missing value.
    Names are strings, numbers or booleans, which JSON can hold.
    """
    check_aligned(origin.index, values, name)
    numbered = [_number(column) for column in _columns(values, origin)]
    per_row = [origin.per_row(codes, name) for _, codes in numbered]
    if not per_row or per_row[0].ndim != 1:
        raise ValueError(f"{name} must be one column or several, with a row per label.")
    codes = factorize(per_row[0], name)[1]
    for column in per_row[1:]:
        codes = factorize(codes * (column.max() + 1) + column, name)[1]
    example = np.empty(codes.max() + 1, np.intp)
    example[codes] = np.arange(len(codes))
    parts = [
        [names[code] for code in column[example].tolist()]
        for (names, _), column in zip(numbered, per_row, strict=True)
    ]
    if len(parts) == 1:
        return parts[0], codes
    return [", ".join(map(str, row)) for row in zip(*parts, strict=True)], codes


def _columns(values: ArrayLike, origin: Origin) -> list[Any]:
    """Split a table, an array with an extra axis, or a column of tuples."""
    if is_frame(values):
        return [as_labels(in_local_time(column)) for column in frame_columns(values)]
    column = as_labels(in_local_time(values))
    shape = tuple(column.shape)
    if len(shape) == 1 and shape[0] and isinstance(next(iter(column)), tuple):
        rows = [row if isinstance(row, tuple) else (row,) for row in column]
        width = range(max(map(len, rows)))
        return [
            np.fromiter((row[k] if k < len(row) else None for row in rows), object)
            for k in width
        ]
    if len(shape) > 1 and shape != origin.shape and shape[0] == origin.shape[0]:
        return list(np.moveaxis(column, -1, 0))
    return [column]


def _number(column: Any) -> tuple[list[Any], Integers]:
    """Return sorted names, with "missing" last, and codes of the same shape."""
    shape = tuple(column.shape)
    if 0 in shape:
        return [], np.empty(shape, np.intp)
    distinct, codes = number_values(column if len(shape) == 1 else column.reshape(-1))
    present = np.flatnonzero(~find_missing(distinct))
    try:
        order = present[np.argsort(distinct[present])]
    except TypeError:
        order = present[np.argsort(distinct[present].astype(str))]
    ranks = np.full(len(distinct), len(order))
    ranks[order] = np.arange(len(order))
    names = plain_names(distinct[order])
    missing = "missing value" if "missing" in names else "missing"
    return [*names, missing], ranks.take(codes).reshape(shape)


def plain_names(values: NDArray[Any]) -> list[Any]:
    """Return names as values that JSON can hold."""
    if values.dtype.kind == "O" and all(isinstance(v, datetime) for v in values):
        values = np.array([time.replace(tzinfo=None) for time in values], "M8[us]")
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, unit="auto").tolist()
    if values.dtype.kind == "m":
        return [str(span) for span in values.astype("m8[us]").tolist()]
    if values.dtype.kind in "biufU":
        return values.tolist()
    items = (v.item() if isinstance(v, np.generic) else v for v in values.tolist())
    return [v if isinstance(v, str | int | float) else _as_text(v) for v in items]


def _as_text(value: Any) -> str:
    """Spell a value, without the rounding error that pandas leaves in an interval."""
    return re.sub(r"\d+\.\d{10,}", lambda found: f"{float(found[0]):.12g}", str(value))
