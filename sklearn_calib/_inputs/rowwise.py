"""Reductions along the rows of a block.

Each has its array API form, and beside it the NumPy call that is several times faster
on the layouts that `read_block` gives. Every pass over a matrix is built from these.
"""

import numpy as np

from .arrays import Array, Integers, namespace, to_device


def row_sum(block: Array) -> Array:
    """Return the sum of each row."""
    if isinstance(block, np.ndarray):
        return np.einsum("ij->i", block)
    return namespace(block).sum(block, axis=1)


def row_dot(a: Array, b: Array) -> Array:
    """Return the dot product of each row of `a` with the same row of `b`."""
    if isinstance(a, np.ndarray):
        return np.einsum("ij,ij->i", a, b)
    return namespace(a).sum(a * b, axis=1)


def row_max(block: Array) -> Array:
    """Return the largest value of each row; NaN where it holds one."""
    if isinstance(block, np.ndarray) and not block.flags.f_contiguous:
        return pick(block, block.argmax(axis=1))
    return namespace(block).max(block, axis=1)


def row_top(block: Array) -> tuple[Array, Array]:
    """Return the largest value of each row, and the first column that holds it."""
    xp = namespace(block)
    if xp is np and block.flags.f_contiguous:
        n_columns = block.shape[1]
        largest = block.max(axis=1)
        countdown = np.arange(n_columns, 0, -1, dtype=np.min_scalar_type(n_columns))
        return largest, n_columns - ((block == largest[:, None]) * countdown).max(
            axis=1
        )
    columns = xp.argmax(block, axis=1)
    return pick(block, columns), columns


def pick(block: Array, columns: Integers | Array) -> Array:
    """Return ``block[i, columns[i]]`` for each row ``i``."""
    n_rows, n_columns = block.shape
    if not isinstance(block, np.ndarray):
        if isinstance(columns, np.ndarray):
            columns = to_device(columns, block)
        return namespace(block).take_along_axis(block, columns[:, None], axis=1)[:, 0]
    if block.flags.f_contiguous:
        return block.T.take(columns * n_rows + np.arange(n_rows))
    return block.take(columns + np.arange(0, block.size, n_columns))


def at_least(block: Array, lowest: float) -> Array:
    """Return `block` with smaller values raised to `lowest`."""
    if isinstance(block, np.ndarray):
        return np.maximum(block, lowest)
    return namespace(block).clip(block, min=lowest)


def two_columns(first: Array, second: Array) -> Array:
    """Return a block of these two columns, laid out by columns."""
    if isinstance(first, np.ndarray):
        return np.array((first, second)).T
    return namespace(first).stack((first, second), axis=1)
