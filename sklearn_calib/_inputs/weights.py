"""Check sample weights, and sum and count with them. `None` weighs each row 1."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Floats, as_numbers, to_host
from .._arrays.rowwise import extremes

Weights: TypeAlias = Floats | None

_EXTREME = 1e140


def check_weights(
    sample_weight: ArrayLike, n_rows: int, *, allow_all_zero: bool = False
) -> Weights:
    """Return one finite, non-negative float64 weight for each row."""
    if sample_weight is None:
        return None
    weights = as_vector(sample_weight, "sample_weight", n_rows)
    smallest, largest = extremes(weights)
    if not (smallest >= 0 and largest < np.inf):
        row = np.argmin(np.isfinite(weights) & (weights >= 0))
        raise ValueError(
            f"sample_weight must be finite and not negative; row {row} has "
            f"{weights[row]}."
        )
    if largest == 0 and not allow_all_zero:
        raise ValueError("sample_weight is zero in all rows: at least one must count.")
    if largest > _EXTREME or (largest < 1 / _EXTREME and not allow_all_zero):
        raise ValueError(
            f"The largest sample_weight is {largest:g}, too extreme to square in "
            "float64. Divide the weights by it."
        )
    return weights


def as_vector(values: ArrayLike, name: str, n_rows: int) -> Floats:
    """Return one float64 for each row."""
    vector = to_host(as_numbers(values, name))
    if vector.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} must have one value for each of the {n_rows} rows; its shape is "
            f"{vector.shape}."
        )
    return vector.astype(np.float64, copy=False).reshape(n_rows)


def take_weights(weights: Weights, indices: Any) -> Weights:
    """Return the weights of some rows."""
    return None if weights is None else weights[indices]


def total_weight(weights: Weights, n_rows: int) -> float:
    """Return the sum of the weights."""
    return float(n_rows if weights is None else weights.sum())


def weighted_sum(values: NDArray[Any], weights: Weights) -> float:
    """Return the sum of weight times value, in float64."""
    if weights is None:
        is_count = values.dtype == bool
        return float(
            np.count_nonzero(values) if is_count else np.add.reduce(values, None, float)
        )
    # Unlike `@`, einsum starts no BLAS threads beside ours.
    return float(np.einsum("i,i->", values, weights))


def weighted_mean(values: NDArray[Any], weights: Weights) -> float:
    """Return the weighted mean, in float64."""
    return weighted_sum(values, weights) / total_weight(weights, len(values))


def effective_size(weights: Weights, n_rows: int) -> float:
    """Return how many unweighted rows would give a mean as precise (Kish)."""
    if weights is None:
        return float(n_rows)
    shares = weights / weights.sum()
    return 1 / weighted_sum(shares, shares)


def rows_represented(weights: Weights, n_rows: int) -> float:
    """Return a number of rows that suits both counts and normalised weights."""
    return max(total_weight(weights, n_rows), effective_size(weights, n_rows))
