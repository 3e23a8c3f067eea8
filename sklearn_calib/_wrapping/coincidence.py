"""Tell whether sums that a model stored match some rows, by more than coincidence."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import log_expit, log_softmax

from .._arrays.libraries import Floats, Integers
from .._inputs.weights import Weights

#: The highest chance, for fresh rows, of a match that is believed.
COINCIDENCE = 1e-6
#: So many sums are ample evidence.
MAX_SUMS = 64
_MAX_ROWS = 20_000


def same_leaves(trees: Iterable[tuple[Any, Any, Weights]], truth: Integers) -> bool:
    """Compare the rows in each tree's leaves with the sums that it stored.

    A tree is each row's leaf (-1 if it was not used), the sums, and the rows' weights.
    """
    columns: list[Any] = []
    for leaves, stored, weights in trees:
        used = leaves >= 0
        found = np.bincount(leaves[used], None if weights is None else weights[used])
        reached = np.flatnonzero(found)
        if not np.allclose(found[reached], stored[reached], 1e-5, 1e-3):
            return False
        # The last leaf has whatever the others leave.
        columns += [leaves == leaf for leaf in reached[:-1][:MAX_SUMS]]
        if len(columns) > 2 * MAX_SUMS:
            break
    return bool(columns) and is_beyond_chance(np.transpose(columns), truth)


def log_losses(margins: Floats, truth: Integers) -> Floats:
    """Return each row's NLL."""
    if margins.ndim == 1:
        return -log_expit(np.where(truth, margins, -margins))
    return -log_softmax(margins, axis=1)[np.arange(len(truth)), truth]


def are_varied(values: Floats) -> bool:
    """Tell whether so many rows differ that their exact sum is no coincidence."""
    return len(np.unique(values)) > 15


def is_beyond_chance(columns: Any, truth: Integers, slack: Any = 0) -> bool:
    """Tell whether fresh rows, of the same classes, would seldom repeat these sums.

    Each sum moves in steps of the least gap between its values, and the chance is that
    of a normal distribution, along each direction in which the sums vary on their own.
    """
    stride = len(columns) // _MAX_ROWS + 1
    columns, truth = columns[::stride].astype(np.float64), truth[::stride]
    gaps = np.diff(np.sort(columns, axis=0), axis=0)
    steps = np.maximum(np.where(gaps > 0, gaps, np.inf).min(axis=0), 2 * slack)
    distinct = {column.tobytes(): column for column in (columns / steps).T}
    columns = np.array([*distinct.values()]).T
    for label in np.unique(truth):
        columns[truth == label] -= columns[truth == label].mean(axis=0)
    variances = np.linalg.eigvalsh(columns.T @ columns) * stride
    log_chance = -np.log(np.maximum(2 * np.pi * variances, 1)).sum() / 2
    return bool(log_chance < math.log(COINCIDENCE))
