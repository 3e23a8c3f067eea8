"""Turn the gaps of a tally's bins into one number, with or without their noise."""

from typing import Literal, TypeAlias

import numpy as np

from .._inputs.arrays import Floats
from .._inputs.options import check_choice
from .tally import Tally, divide

Norm: TypeAlias = Literal["l1", "l2", "max"]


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
    if not debias:
        terms = np.abs(tally.gap) if norm == "l1" else tally.gap**2
    else:
        terms = _debiased_gaps(tally) if norm == "l1" else _debiased_squares(tally)
        # One row cannot show how much of its gap is noise.
        terms = np.where(tally.size > 1 + 1e-9, terms, 0)
    total = np.maximum((tally.share * terms).sum(axis=-1), 0)
    return total if norm == "l1" else np.sqrt(total)


def _debiased_squares(tally: Tally) -> Floats:
    frequency = tally.frequency
    return tally.gap**2 - divide(frequency * (1 - frequency), tally.size - 1)


def _debiased_gaps(tally: Tally) -> Floats:
    """Take from each absolute gap the part that noise is likely to have added.

    Noise inflates an absolute gap only where it can flip its sign, so the correction
    is a bump around a gap of 0, as wide as the bin's standard error.
    """
    gap = np.abs(tally.gap)
    rate = (tally.confidence + tally.frequency) / 2
    noise = np.sqrt(rate * (1 - rate) / tally.size)
    return gap - _BUMP_HEIGHT * noise * np.exp(
        -(divide(gap, _BUMP_WIDTH * noise) ** 2) / 2
    )


_BUMP_HEIGHT = 0.8
_BUMP_WIDTH = 0.55
