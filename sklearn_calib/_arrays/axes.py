"""See an array of any shape as rows along one axis, without copying it, and back."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np

from .lazy import Lazy, Selection
from .libraries import Array, Integers, host_view, namespace, on_host, to_device

# From this many rows in a plane, a call for each plane costs less than indexing saves.
_LARGE_PLANE = 256


def as_rows(array: Array, axis: int | None) -> Lazy:
    """Return a matrix whose columns are `axis`; without one, a vector of all entries.

    The rows are in the order in which the other axes would be flattened.
    """
    shape = tuple(array.shape)
    if axis is None:
        read = _reader(host_view(array)[..., None], len(shape))
        return Lazy(
            lambda rows, columns: read(rows, columns)[:, 0],
            (math.prod(shape),),
            array,
            lambda row: index_of(row, shape),
        )
    others = shape[:axis] + shape[axis + 1 :]
    return Lazy(
        _reader(host_view(array), axis),
        (math.prod(others), shape[axis]),
        array,
        lambda row: index_of(row, others),
    )


def from_rows(matrix: Array, shape: tuple[int, ...], axis: int) -> Array:
    """Undo `as_rows` for an array of this shape. The number of columns may differ."""
    xp, others = namespace(matrix), shape[:axis] + shape[axis + 1 :]
    if matrix.ndim == 1:
        return xp.reshape(matrix, others)
    return xp.moveaxis(xp.reshape(matrix, (*others, matrix.shape[1])), -1, axis)


def index_of(row: int, shape: tuple[int, ...]) -> int | tuple[int, ...]:
    """Return the index, in an array of this shape, of an entry of the flattened one."""
    index = tuple(map(int, np.unravel_index(row, shape)))
    return index if len(index) > 1 else index[0]


def _reader(array: Array, axis: int) -> Callable[[Selection, slice], Array]:
    """Choose the fastest way to read rows that the array's strides allow."""
    n_columns = array.shape[axis]
    moved = namespace(array).moveaxis(array, axis, -1)
    if isinstance(array, np.ndarray):
        with suppress(ValueError):
            matrix = np.reshape(moved, (-1, n_columns), copy=False)
            return lambda rows, columns: matrix[rows, columns]
        size = math.prod(array.shape[axis + 1 :])
        with suppress(ValueError):
            planes = np.reshape(array, (-1, n_columns, size), copy=False)
            if size >= _LARGE_PLANE and planes[:1].flags.c_contiguous:
                return lambda rows, columns: _from_planes(planes[:, columns], rows)
    return lambda rows, columns: _gather(moved[..., columns], rows)


def _gather(moved: Array, rows: Selection) -> Array:
    """Return some rows of an array whose last axis holds the columns."""
    *others, n_columns = moved.shape
    index = np.unravel_index(_as_indices(rows, math.prod(others)), others)
    if not on_host(moved):
        # The array API standard wants an index array for every axis.
        index = (*(along[:, None] for along in index), np.arange(n_columns))
    return moved[tuple(to_device(along, moved) for along in index)]


def _from_planes(planes: Array, rows: Selection) -> Array:
    """Return some rows, laid out by columns, from shape (planes, columns, rows)."""
    n_planes, _, size = planes.shape
    indices = _as_indices(rows, n_planes * size)
    plane = indices // size
    cuts = np.flatnonzero(plane[1:] != plane[:-1]) + 1
    if len(cuts) > 1 + len(indices) // 8:
        return _gather(planes.transpose(0, 2, 1), indices)
    parts = [
        planes[plane[start]].take(indices[start:stop] - plane[start] * size, axis=1)
        for start, stop in pairwise([0, *cuts, len(indices)])
    ]
    return (parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)).T


def _as_indices(rows: Selection, n_rows: int) -> Integers:
    return np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else rows
