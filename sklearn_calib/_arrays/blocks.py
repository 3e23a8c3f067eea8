"""Walk a matrix in blocks of rows that fit the cache, on several threads if it pays."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from .lazy import Lazy
from .libraries import (
    Array,
    as_floats,
    host_view,
    namespace,
    on_host,
    to_device,
    to_host,
)

T = TypeVar("T")
Block = TypeVar("Block")

# Large enough that threads seldom wait for the interpreter, and small enough that BLAS
# starts no threads of its own.
_HOST_BLOCK_VALUES = 400_000
_DEVICE_BLOCK_VALUES = 2**26
_MIN_BLOCK_ROWS = 8
_MAX_BLOCK_ROWS = 2**17
# Each thread holds a few blocks' worth of temporaries; this bounds their share.
_BLOCKS_PER_THREAD = 16
# The passes are bound by memory and by the interpreter's lock long before this.
_MAX_THREADS = 8
_TILE_BYTES = 2**15
# NumPy pays a fixed cost for each row that it reduces, so a column-major copy of a
# narrow block is faster. The more work there is for each row, the wider that pays.
_NARROW_FOR_SUMS, _NARROW_FOR_SOFTMAX = 4, 48
_NARROW_BYTES_FOR_COMPARISONS = 128


def split_rows(matrix: Array) -> list[slice]:
    """Return the rows of each block of `matrix`."""
    n_rows = matrix.shape[0]
    width = matrix.shape[1] if matrix.ndim == 2 else 1
    if on_host(matrix):
        # A lazy matrix's block is a copy, on top of the temporaries.
        n_values = _HOST_BLOCK_VALUES // (4 if isinstance(matrix, Lazy) else 1)
        step = min(n_values // width, _MAX_BLOCK_ROWS)
    else:
        step = _DEVICE_BLOCK_VALUES // width
    n_blocks = -(-n_rows // max(step, _MIN_BLOCK_ROWS))
    if n_blocks <= 1:
        return [slice(0, n_rows)]
    # An even number of equal blocks keeps two threads equally busy.
    step = -(-n_rows // (n_blocks + n_blocks % 2))
    return [slice(i, min(i + step, n_rows)) for i in range(0, n_rows, step)]


def read_block(matrix: Array, span: slice) -> Array:
    """Return some rows as floats. The result may be a view: never write to it.

    On the host it is a contiguous NumPy array, by rows or by columns.
    """
    block = host_view(matrix)[span, ...]
    if not on_host(block):
        return as_floats(block)
    block = as_floats(to_host(block))
    if block.ndim == 2 and block.strides[0] < block.strides[1]:
        return np.asfortranarray(block)
    if _is_narrow(block, _NARROW_FOR_SUMS):
        return _by_columns(block)
    return np.ascontiguousarray(block)


def for_comparisons(block: Array) -> Array:
    """Return the same values, ready for comparing the entries of each row."""
    limit = _NARROW_BYTES_FOR_COMPARISONS // getattr(block, "itemsize", 1)
    return _by_columns(block) if _is_narrow(block, limit) else block


def for_softmax(block: Array) -> Array:
    """Return the same values, ready for a softmax and the reductions after it."""
    return _by_columns(block) if _is_narrow(block, _NARROW_FOR_SOFTMAX) else block


def map_shares(
    work: Callable[[list[Block]], T], blocks: list[Block], *, heavy: bool = False
) -> list[T]:
    """Give each thread a run of consecutive blocks, and return their results.

    Of several errors, that of the earliest block is raised. Starting a thread for a few
    blocks pays only if the work on each is `heavy`.
    """
    wanted = max(len(blocks) // _BLOCKS_PER_THREAD, 2)
    n_threads = (
        min(wanted, _allowed_threads()) if len(blocks) > (1 if heavy else 4) else 1
    )
    if n_threads == 1:
        return [work(blocks)]
    size = -(-len(blocks) // n_threads)
    first, *others = (blocks[i : i + size] for i in range(0, len(blocks), size))
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(work, share) for share in others]
        return [work(first), *(future.result() for future in futures)]


def map_blocks(visit: Callable[[slice], T], blocks: list[slice]) -> list[T]:
    """Return ``visit(span)`` for each block, in order."""
    shares = map_shares(lambda share: [visit(span) for span in share], blocks)
    return [result for share in shares for result in share]


def sum_blocks(
    visit: Callable[[slice], Any], blocks: list[slice], *, heavy: bool = False
) -> Any:
    """Return the sum of ``visit(span)`` over the blocks."""
    if len(blocks) == 1:
        return visit(blocks[0])
    return sum(map_shares(lambda share: sum(map(visit, share)), blocks, heavy=heavy))


def stack_blocks(visit: Callable[[slice], Array], matrix: Array) -> Array:
    """Join ``visit(span)`` of all blocks into an array of the same kind as `matrix`."""
    blocks = split_rows(matrix)
    if not on_host(matrix):
        return namespace(matrix).concat(map_blocks(visit, blocks))
    first = visit(blocks[0])
    if len(blocks) == 1:
        return to_device(np.ascontiguousarray(first), matrix)
    result = np.empty((matrix.shape[0], *first.shape[1:]), first.dtype)
    result[blocks[0]] = first

    def fill(span: slice) -> None:
        result[span] = visit(span)

    map_blocks(fill, blocks[1:])
    return to_device(result, matrix)


def without_blas_threads() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread where ours will run matrix products.

    NumPy and SciPy each bring a pool, and the idle one spins while the other works.
    """
    if _allowed_threads() == 1:
        return nullcontext()
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _is_narrow(block: Array, limit: int) -> bool:
    return isinstance(block, np.ndarray) and block.ndim == 2 and block.shape[1] <= limit


def _by_columns(block: Array) -> Array:
    """Copy to Fortran order in tiles that stay in the core's fastest cache."""
    if block.flags.f_contiguous:
        return block
    if block.nbytes <= _TILE_BYTES:
        return np.asfortranarray(block)
    columns = np.empty(block.shape, block.dtype, order="F")
    step = _TILE_BYTES // (block.shape[1] * block.itemsize)
    for start in range(0, len(block), step):
        columns[start : start + step] = block[start : start + step]
    return columns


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
