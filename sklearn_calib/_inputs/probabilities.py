"""Check that scores are probabilities, a block at a time, and say why if not."""

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.lazy import row_position
from .._arrays.libraries import Array, ArrayLike, Floats, as_numbers, namespace, to_host
from .._arrays.rowwise import (
    extremes,
    in_unit_interval,
    largest_share,
    row_max,
    row_sum,
    two_columns,
)

# The last term lets a value that is on the limit in decimals pass in binary too.
_RANGE_SLACK = 1e-3 + 1e-6
_SUM_SLACK = 0.02 + 1e-6
#: No row that passes the checks holds a larger value twice.
LARGEST_TIE = 0.52


def as_scores(values: ArrayLike, name: str) -> Array:
    """Return an array of shape (n, K) with K > 1, or (n,) for one class of two."""
    scores = as_numbers(values, name)
    shape = tuple(scores.shape)
    if len(shape) not in (1, 2):
        raise ValueError(
            f"{name} must have shape (n_samples, n_classes) or (n_samples,); got "
            f"{shape}. Multi-output scores are not supported."
        )
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}.")
    return scores[:, 0] if shape[1:] == (1,) else scores


def read_probabilities(proba: Array, span: slice, positive: int | None = 1) -> Array:
    """Return some rows, checked and clipped, with a column for every class.

    A 1-D `proba` is the probability of the column `positive`.
    """
    block = check_probabilities(proba, span)
    if block.ndim == 2:
        return block
    xp = namespace(block)
    given = xp.astype(block, xp.float64, copy=False)
    return two_columns(1 - given, given) if positive else two_columns(given, 1 - given)


def check_probabilities(proba: Array, span: slice) -> Array:
    """Return some rows clipped to [0, 1], or raise if they are too far from that."""
    block = read_block(proba, span)
    is_sure = isinstance(block, np.ndarray) and in_unit_interval(block)
    low, high = (0, 1) if is_sure else extremes(block)
    if not (_in_range(low, high) and _sums_to_one(block)):
        block = to_host(block)
        row = _first_bad_row(block)
        raise ValueError(
            f"Expected probabilities, but row {row_position(proba, span.start + row)} "
            f"{_likely_cause(np.atleast_1d(block[row]), block)}"
        )
    return namespace(block).clip(block, 0.0, 1.0) if low < 0 or high > 1 else block


def read_with_largest(proba: Array, span: slice) -> tuple[Array, Array]:
    """Return some rows of a matrix, checked and clipped, and the largest of each.

    Where nothing is amiss, the pass that finds the largest is also the check of range.
    """
    block = for_comparisons(read_block(proba, span))
    if isinstance(block, np.ndarray):
        largest = largest_share(block)
        if in_unit_interval(largest) and _sums_to_one(block):
            return block, largest
    block = for_comparisons(check_probabilities(proba, span))
    return block, row_max(block)


def are_probabilities(block: Array) -> bool:
    """Tell whether `check_probabilities` would accept `block`."""
    return _in_range(*extremes(block)) and _sums_to_one(block)


def _in_range(low: float, high: float) -> bool:
    return low >= -_RANGE_SLACK and high <= 1 + _RANGE_SLACK


def _sums_to_one(block: Array) -> bool:
    if block.ndim == 1:
        return True
    low, high = extremes(row_sum(block))
    return low >= 1 - _SUM_SLACK and high <= 1 + _SUM_SLACK


def _first_bad_row(block: Floats) -> int:
    # Halving finds the first bad row by the very test that refused the block.
    start, stop = 0, len(block)
    while stop - start > 1:
        middle = (start + stop) // 2
        if are_probabilities(block[start:middle]):
            start = middle
        else:
            stop = middle
    return start


def _likely_cause(row: Floats, block: Floats) -> str:
    if np.isnan(row).any():
        return "holds NaN: a missing value, or a model that diverged."
    low, high = extremes(row)
    if _in_range(low, high):
        total = f"sums to {row.sum():.4g}, not to 1"
        if abs(row.sum() - 1) < 0.5 and np.allclose(row, row.round(3), 0, 1e-7):
            return (
                f"{total}. If the cause is coarse rounding, export more digits or "
                "divide each row by its sum; if a class is missing, add its column."
            )
        return (
            f"{total}. Is a column missing, or are the classes on another axis "
            "(class_axis)? For logits pass from_logits=True, and for independent "
            "scores, multilabel=True."
        )
    outside = f"holds {low if low < -_RANGE_SLACK else high:.4g}, outside [0, 1]"
    if low >= 0 and are_probabilities(block / 100):
        return f"{outside}. If these are percentages, divide them by 100."
    if block.ndim == 1 and np.nanmax(block) <= 0:
        return (
            f"{outside}, and none is positive. If these are log-probabilities, apply "
            "exp first."
        )
    return (
        f"{outside}. If these are logits, pass from_logits=True, or apply softmax (the "
        "sigmoid, to one column) first."
    )
