"""Walk a matrix in blocks of rows that fit the cache, on several threads if it pays."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np

from .arrays import Array, as_floats, namespace, on_host, to_device, to_host

T = TypeVar("T")

_HOST_BLOCK_VALUES = 2**17
_DEVICE_BLOCK_VALUES = 2**26
_MIN_BLOCK_ROWS = 16
_MAX_BLOCK_ROWS = 2**15
_MIN_BLOCKS_PER_THREAD = 4
# The passes are bound by memory and by the interpreter's lock long before this.
_MAX_THREADS = 8
# NumPy pays a fixed cost for each short row that it reduces. Up to this width it is
# cheaper to lay a block out by columns first.
_NARROW = 64


def split_rows(matrix: Array) -> list[slice]:
    """Return the rows of each block of `matrix`."""
    n_rows = matrix.shape[0]
    width = matrix.shape[1] if matrix.ndim == 2 else 1
    if on_host(matrix):
        step = min(_HOST_BLOCK_VALUES // width, _MAX_BLOCK_ROWS)
    else:
        step = _DEVICE_BLOCK_VALUES // width
    step = max(step, _MIN_BLOCK_ROWS)
    return [slice(i, min(i + step, n_rows)) for i in range(0, n_rows, step)]


def read_block(matrix: Array, rows: slice) -> Array:
    """Return some rows as floats. The result may be a view: never write to it.

    On the host it is a contiguous NumPy array, in the layout that reduces fastest.
    """
    block = as_floats(matrix[rows, ...])
    if not on_host(block):
        return block
    block = to_host(block)
    if block.ndim == 2 and (
        block.shape[1] <= _NARROW or block.strides[0] < block.strides[1]
    ):
        return np.asfortranarray(block)
    return np.ascontiguousarray(block)


def map_shares(work: Callable[[list[slice]], T], blocks: list[slice]) -> list[T]:
    """Give each thread a run of consecutive blocks, and return their results.

    Of several errors, that of the earliest block is raised.
    """
    wanted = len(blocks) // _MIN_BLOCKS_PER_THREAD
    n_threads = min(wanted, _allowed_threads()) if wanted > 1 else 1
    if n_threads == 1:
        return [work(blocks)]
    size = -(-len(blocks) // n_threads)
    first, *others = (blocks[i : i + size] for i in range(0, len(blocks), size))
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(work, share) for share in others]
        return [work(first), *(future.result() for future in futures)]


def map_blocks(visit: Callable[[slice], T], blocks: list[slice]) -> list[T]:
    """Return ``visit(rows)`` for each block, in order."""
    shares = map_shares(lambda share: [visit(rows) for rows in share], blocks)
    return [result for share in shares for result in share]


def sum_blocks(visit: Callable[[slice], Any], blocks: list[slice]) -> Any:
    """Return the sum of ``visit(rows)`` over the blocks."""
    return sum(map_shares(lambda share: sum(map(visit, share)), blocks))


def stack_blocks(visit: Callable[[slice], Array], matrix: Array) -> Array:
    """Join ``visit(rows)`` of all blocks into an array of the same kind as `matrix`."""
    blocks = split_rows(matrix)
    if not on_host(matrix):
        return namespace(matrix).concat(map_blocks(visit, blocks))
    first = visit(blocks[0])
    if len(blocks) == 1:
        return to_device(np.ascontiguousarray(first), matrix)
    result = np.empty((matrix.shape[0], *first.shape[1:]), first.dtype)
    result[blocks[0]] = first

    def fill(rows: slice) -> None:
        result[rows] = visit(rows)

    map_blocks(fill, blocks[1:])
    return to_device(result, matrix)


def _allowed_threads() -> int:
    # Off the main thread, someone else is already running things in parallel.
    if threading.current_thread() is not threading.main_thread():
        return 1
    # joblib and Dask give each worker process its share through this variable.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(1, min(_cpu_count(), int(limit))) if limit.isdigit() else _cpu_count()


@cache
def _cpu_count() -> int:
    return min(joblib.cpu_count(), _MAX_THREADS)
