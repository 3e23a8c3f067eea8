"""Reductions along the rows of a block.

Each has its array API form, and beside it the NumPy call that is several times faster
on the layouts that `read_block` gives. Every pass over a matrix is built from these.
"""

from typing import Any

import numpy as np

from .libraries import Array, Flags, Floats, Integers, namespace, to_device, to_host

_FEW_VALUES = 2**14
#: By the size of a float, the unsigned type of its bits, and the bits of 1.0.
_BITS = {4: (np.uint32, 0x3F80_0000), 8: (np.uint64, 0x3FF0_0000_0000_0000)}


def extremes(array: Array) -> tuple[Any, Any]:
    """Return the smallest and the largest value; NaN if there is one."""
    if not isinstance(array, np.ndarray):
        return float(namespace(array).min(array)), float(namespace(array).max(array))
    if array.size > _FEW_VALUES:
        return array.min().item(), array.max().item()
    # On small arrays, finding the position takes a third of the time of a reduction.
    return array.item(array.argmin()), array.item(array.argmax())


def in_unit_interval(block: Array) -> bool:
    """Tell in one pass whether a NumPy block is surely from 0 to 1; -0 makes it False.

    As unsigned integers, positive floats keep their order, and negative ones and NaN
    come above them.
    """
    unsigned, one = _BITS[block.itemsize]
    return bool(np.maximum.reduce(block.view(unsigned), axis=None) <= one)


def row_sum(block: Array) -> Array:
    """Return the sum of each row."""
    if not isinstance(block, np.ndarray):
        return namespace(block).sum(block, axis=1)
    if block.flags.f_contiguous:
        return np.add.reduce(block, axis=1)
    return block @ np.ones(block.shape[1], block.dtype)


def row_dot(a: Array, b: Array) -> Array:
    """Return the dot product of each row of `a` with the same row of `b`."""
    if not isinstance(a, np.ndarray):
        return namespace(a).sum(a * b, axis=1)
    # Short rows are not worth a BLAS call each, and long ones would start its threads.
    if a.flags.c_contiguous and 40 < a.shape[1] <= 10_000:
        return np.vecdot(a, b)
    return np.einsum("ij,ij->i", a, b)


def row_max(block: Array) -> Array:
    """Return the largest value of each row; NaN where it holds one."""
    if not isinstance(block, np.ndarray):
        return namespace(block).max(block, axis=1)
    if block.flags.f_contiguous:
        return np.maximum.reduce(block, axis=1)
    return np.maximum.reduceat(block.ravel(), _row_starts(block))


def row_argmax(block: Array) -> Array:
    """Return the first column that holds each row's largest value."""
    if isinstance(block, np.ndarray) and block.flags.f_contiguous:
        return _first_column_with(block, block.max(axis=1))
    return namespace(block).argmax(block, axis=1)


def largest_share(block: Array) -> Array:
    """Return the largest value of each row, if all are from 0 to 1.

    Any other row gets a value that `in_unit_interval` refuses, by the same order of
    bits. So one fast reduction finds both the largest value and a bad one.
    """
    return row_max(block.view(_BITS[block.itemsize][0])).view(block.dtype)


def is_row_argmax(
    block: Array, columns: Integers, largest: Array, may_tie: Flags
) -> Flags:
    """Tell whether `columns` is the first with each row's `largest` probability.

    Only the rows that `may_tie` are searched for an earlier column.
    """
    if not isinstance(block, np.ndarray):
        return to_host(row_argmax(block)) == columns
    if block.flags.f_contiguous:
        return _first_column_with(block, largest) == columns
    wins = pick(block, columns) == largest
    (doubtful,) = (wins & may_tie).nonzero()
    if len(doubtful):
        # Positive floats order as their bits do, and integers are compared faster.
        bits = block.take(doubtful, axis=0).view(f"i{block.itemsize}")
        wins[doubtful] = bits.argmax(axis=1) == columns[doubtful]
    return wins


def pick(block: Array, columns: Integers | Array) -> Array:
    """Return ``block[i, columns[i]]`` for each row ``i``."""
    n_rows = block.shape[0]
    if not isinstance(block, np.ndarray):
        if isinstance(columns, np.ndarray):
            columns = to_device(columns, block)
        return namespace(block).take_along_axis(block, columns[:, None], axis=1)[:, 0]
    if block.flags.f_contiguous:
        return block.T.take(columns * n_rows + np.arange(n_rows))
    return block.take(columns + _row_starts(block))


def at_least(block: Array, lowest: float) -> Array:
    """Return `block` with smaller values raised to `lowest`."""
    # NumPy's clip is vectorised only when it has both limits.
    return namespace(block).clip(block, lowest, np.inf)


def at_most(block: Array, highest: float) -> Array:
    """Return `block` with larger values lowered to `highest`."""
    return namespace(block).clip(block, -np.inf, highest)


def exp_in_place(block: Array) -> Array:
    """Return the exponential of a block that is no longer needed."""
    if isinstance(block, np.ndarray):
        return np.exp(block, out=block)
    return namespace(block).exp(block)


def two_columns(first: Array, second: Array) -> Array:
    """Return a block of these two columns, laid out by columns."""
    if isinstance(first, np.ndarray):
        return np.array((first, second)).T
    return namespace(first).stack((first, second), axis=1)


def _row_starts(block: Array) -> Integers:
    return np.arange(0, block.size, block.shape[1])


def _first_column_with(block: Array, values: Array) -> Integers:
    n_columns = block.shape[1]
    countdown = np.arange(n_columns, 0, -1, dtype=np.min_scalar_type(n_columns))
    found = (block == values[:, None]).view(np.uint8)
    return n_columns - np.maximum.reduce(found * countdown, axis=1)


def entries_above(block: Array, cutoff: float) -> tuple[Floats, Integers, Integers]:
    """Return the value, the row and the column of each entry above `cutoff`."""
    xp = namespace(block)
    by_columns = xp is np and block.flags.f_contiguous
    flat = xp.reshape(block.T if by_columns else block, (-1,))
    (found,) = xp.nonzero(flat > cutoff)
    values = to_host(xp.take(flat, found)).astype(np.float64, copy=False)
    positions, stride = to_host(found), block.shape[0 if by_columns else 1]
    major = positions // stride
    minor = positions - major * stride
    return (values, minor, major) if by_columns else (values, major, minor)
