"""Merge rows that are the same to a temperature, as most rows of a forest's votes are.

A temperature treats all classes alike, so two rows are the same to it if they hold the
same values in any order, and give their true classes the same value.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Floats, Integers, on_host, take
from .._arrays.rowwise import pick
from .scale import Problem

_FEWEST_ROWS = 4000
_PROBE_ROWS = 1000
_SLOT_BITS = 17
_ODD = np.uint64(0x9E3779B97F4A7C15)


def pool_equal_rows(problem: Problem) -> Problem:
    """Return a problem of probabilities with fewer, heavier rows and the same NLL."""
    logits, n_rows = problem.logits, len(problem.truth)
    if n_rows < _FEWEST_ROWS or not on_host(logits.scores):
        return problem

    def hash_rows(span: slice) -> NDArray[np.uint64]:
        hashes = _hash(logits.probabilities(span))
        return hashes.sum(axis=1) + pick(hashes, problem.truth[span]) * _ODD

    # A few rows tell whether values repeat often enough for this to pay.
    probe = logits.probabilities(slice(0, _PROBE_ROWS // logits.n_classes + 1))
    if len(np.unique(probe)) > probe.size / 4:
        return problem
    keys = np.concatenate(map_blocks(hash_rows, split_rows(logits.scores)))
    totals = np.bincount(_representatives(keys), problem.weights).astype(np.float64)
    indices = np.flatnonzero(totals > 0)
    pooled = replace(logits, scores=take(logits.scores, indices, axis=0))
    pool = Problem(pooled, problem.truth[indices], totals[indices])
    # Pooling must not change how many independent rows there are.
    return replace(pool, repeats=pool.n_rows / problem.n_rows)


def _hash(block: Floats) -> NDArray[np.uint64]:
    """Scramble the bits of each value, so that sums over different rows differ."""
    bits = block.view(f"u{block.itemsize}").astype(np.uint64, copy=False)
    mixed = bits >> np.uint64(31)
    mixed ^= bits
    mixed *= _ODD
    mixed ^= mixed >> np.uint64(29)
    return mixed


def _representatives(keys: NDArray[np.uint64]) -> Integers:
    """Return for each row one with the same key, without the cost of a sort.

    A row whose slot in the table was taken by another key stands for itself.
    """
    own = np.arange(len(keys))
    slots = (keys * _ODD >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
    table = np.empty(2**_SLOT_BITS, np.intp)
    table[slots] = own
    found = table.take(slots)
    return np.where(keys.take(found) == keys, found, own)
