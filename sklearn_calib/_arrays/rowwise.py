"""Reductions along the rows of a block.

Each has its array API form, and beside it the NumPy call that is several times faster
on the layouts that `read_block` gives. Every pass over a matrix is built from these.
"""

import numpy as np

from .blocks import for_comparisons
from .libraries import Array, Flags, Integers, namespace, to_device, to_host


def row_sum(block: Array) -> Array:
    """Return the sum of each row."""
    if not isinstance(block, np.ndarray) or block.flags.f_contiguous:
        return namespace(block).sum(block, axis=1)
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
    if not isinstance(block, np.ndarray) or block.flags.f_contiguous:
        return namespace(block).max(block, axis=1)
    return np.maximum.reduceat(block.ravel(), _row_starts(block))


def row_argmax(block: Array) -> Array:
    """Return the first column that holds each row's largest value."""
    if isinstance(block, np.ndarray) and block.flags.f_contiguous:
        return _first_column_with(block, block.max(axis=1))
    return namespace(block).argmax(block, axis=1)


def top_probability(block: Array, columns: Integers) -> tuple[Array, Flags]:
    """Return each row's largest probability, and whether `columns` is its argmax."""
    if not isinstance(block, np.ndarray):
        top = row_argmax(block)
        return pick(block, top), to_host(top) == columns
    block = for_comparisons(block)
    if block.flags.f_contiguous:
        largest = row_max(block)
        return largest, _first_column_with(block, largest) == columns
    # Positive floats order as their bits do, and integers reduce several times faster
    # than argmax runs. A column wins if it tops the rest of its row and all before it.
    bits = block.ravel().view(f"i{block.itemsize}")
    cuts = _row_starts(block).repeat(2)
    cuts[1::2] += columns
    before, onwards = np.maximum.reduceat(bits, cuts).reshape(-1, 2).T
    wins = (bits.take(cuts[1::2]) == onwards) & ((before < onwards) | (columns == 0))
    return np.maximum(before, onwards).view(block.dtype), wins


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
    return n_columns - ((block == values[:, None]) * countdown).max(axis=1)
