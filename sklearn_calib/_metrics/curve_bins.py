"""Choose bins that suit the predictions, where equal widths would hide a fault."""

import math
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.weights import effective_size, weighted_mean
from .bins import Binning, Bins, fixed_bins
from .rows import Event

#: An event is rare below this rate. Most rows are then in the first of 15 equal bins.
RARE = 1 / 15
_EVENTS_PER_BIN, _FEWEST_BINS = 20, 5
_ROWS_PER_VALUE = 5
# Values that differ by this factor or less are one value: 0.7 as float32, and 1 - 0.3.
_SAME_VALUE = 1 + 1e-6
_SAMPLE = 1024


def count_bins(n_bins: int | str | ArrayLike, n_rows: float) -> Any:
    """Return the number that ``"cube_root"`` stands for, or else `n_bins` as it is."""
    is_rule = isinstance(n_bins, str) and n_bins == "cube_root"
    return math.ceil(n_rows ** (1 / 3)) if is_rule else n_bins


def is_rare(event: Event) -> bool:
    """Tell whether the event is rare. A few rows without it do not show that."""
    n_rows = len(event.happened)
    events = n_rows * weighted_mean(event.happened, event.weights)
    return (events + 1) / (n_rows + 2) < RARE


def automatic_bins(event: Event, n_bins: int, rare: bool) -> Bins:
    """Return at most `n_bins` bins that hold rows, of equal width if those will do."""
    uniform = fixed_bins(n_bins)
    values = _few_values(event.confidence, n_bins)
    if values is not None and (rare or (np.diff(uniform.index(values)) == 0).any()):
        return _bins_around(values, n_bins, rare)
    if not rare:
        return uniform
    size = effective_size(event.weights, len(event.happened))
    expected = size * weighted_mean(event.confidence, event.weights)
    events = max(expected, float(event.happened.sum()))
    filled = max(int(events / _EVENTS_PER_BIN), _FEWEST_BINS)
    return separating_bins(event, min(filled, n_bins))


def separating_bins(event: Event, n_bins: int) -> Bins:
    """Return bins with equal sums of the outcome's standard deviation, √(p(1 - p)).

    For a rare event, bins of equal width put all rows together, and bins of equal mass
    put most events together. These lie between the two.
    """
    return Binning(n_bins, None).bins_for(event.confidence, separating_mass(event))


def separating_mass(event: Event) -> Floats:
    """Return each row's weight times its outcome's standard deviation."""
    # The addition keeps rows at exactly 0 and 1 apart.
    mass = np.sqrt(event.confidence * (1 - event.confidence) + 1e-12)
    return mass if event.weights is None else mass * event.weights


def _few_values(confidence: Floats, limit: int) -> Floats | None:
    """Return the distinct confidences, if they are few and each has several rows."""
    limit = min(limit, len(confidence) // _ROWS_PER_VALUE)
    # The first rows usually settle it, and save a sort of all.
    for part in (confidence[:_SAMPLE], confidence):
        values = np.unique(part)
        values = values[np.append(True, values[1:] > values[:-1] * _SAME_VALUE)]
        if len(values) > limit:
            return None
    return values


def _bins_around(values: Floats, n_bins: int, rare: bool) -> Bins:
    """Return a narrow bin around each value, with empty bins between them."""
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    reach = np.minimum(np.minimum(gaps[:-1], gaps[1:]), 1 / n_bins) / 2
    if rare:
        # On log axes, a bin is narrow only if it is so for the size of its value.
        reach = np.where(values > 0, np.minimum(reach, values / 5), reach)
    edges = np.concatenate(([0, 1], values - reach, values + reach))
    return Bins(np.unique(edges.clip(0, 1)), slack=0.0)
