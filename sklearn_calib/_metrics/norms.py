"""Turn the gaps of a tally's bins into one number, with or without their noise."""

import math
from typing import Literal, TypeAlias

import numpy as np

from .._arrays.libraries import Flags, Floats
from .._inputs.options import check_choice
from .tally import Tally, divide

Norm: TypeAlias = Literal["l1", "l2", "max"]

#: The mean absolute value of a standard normal variable.
MEAN_OF_FOLDED = math.sqrt(2 / math.pi)


def check_norm(norm: Norm, debias: bool) -> None:
    """Check the `norm` and `debias` that the binned errors share."""
    check_choice("norm", norm, ("l1", "l2", "max"))
    if not isinstance(debias, bool | np.bool_):
        raise ValueError(f"debias must be True or False; got {debias!r}.")
    if debias and norm == "max":
        raise ValueError("debias=True needs norm='l1' or 'l2'; 'max' has no such form.")


def binned_error(tally: Tally, norm: Norm = "l1", debias: bool = False) -> Floats:
    """Return the calibration error of each row of bins."""
    if norm == "max":
        return np.abs(tally.gap).max(axis=-1)
    if norm == "l1":
        error = (tally.share * np.abs(tally.gap)).sum(axis=-1)
        return np.maximum(error - noise_in_ece(tally), 0) if debias else error
    squares = tally.gap**2
    if debias:
        squares -= divide(tally.frequency * (1 - tally.frequency), tally.size - 1)
        squares[_is_single(tally)] = 0
    return np.sqrt(np.maximum((tally.share * squares).sum(axis=-1), 0))


def noise_in_ece(tally: Tally) -> Floats:
    """Return how much of the plug-in ECE is likely to be noise.

    Noise inflates an absolute gap only where it can flip its sign, so what is suspect
    in a bin is a bump around a gap of 0, about as wide as the bin's standard error.
    Real gaps land in that bump by chance too, so it counts only as far as noise could
    explain the ECE as a whole.
    """
    share, gap = tally.share, np.abs(tally.gap)
    rate = (tally.confidence + tally.frequency) / 2
    error = np.sqrt(rate * (1 - rate) / tally.size)
    bump = error * np.exp(-2 * np.minimum(divide(gap, error), 10) ** 2)
    suspect = (share * np.where(_is_single(tally), gap, bump)).sum(axis=-1)
    explained = divide(
        MEAN_OF_FOLDED * (share * error).sum(axis=-1), (share * gap).sum(axis=-1)
    )
    return suspect * np.minimum(explained, 1)


def _is_single(tally: Tally) -> Flags:
    """Tell the bins of one row, which cannot show how much of their gap is noise."""
    return tally.size < 1 + 1e-9
