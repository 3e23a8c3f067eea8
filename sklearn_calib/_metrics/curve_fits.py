"""The reliability curves that have no bins to choose: smooth and isotonic."""

import numpy as np

from .._arrays.libraries import Floats
from .bins import Bins, fixed_bins
from .curve_bins import separating_bins
from .isotonic import draw_isotonic_fits, fit_isotonic
from .rows import Event
from .sampling import tally_sample
from .tally import Tally, tally_slots

_SMOOTH_POINTS = 50
_CELLS_PER_POINT = 10
_BAND_LEVELS = 256
_BAND_DRAWS = 400


def smooth_tally(
    event: Event, ece: float, rare: bool, confidence_level: float
) -> tuple[Bins, Tally, Tally]:
    """Return narrow bins, their kernel-weighted tally, and their plain one.

    The kernel runs over the order of still narrower cells. For a rare event that
    stretches the small probabilities, where the rows are.
    """
    n_cells = _SMOOTH_POINTS * _CELLS_PER_POINT
    cell_bins = separating_bins(event, n_cells) if rare else fixed_bins(n_cells)
    slots, n_cells = cell_bins.index(event.confidence), len(cell_bins)
    cells = tally_slots(event, slots, n_cells)
    cuts = np.unique(np.linspace(0, n_cells, _SMOOTH_POINTS + 1).round().astype(int))
    plain = Tally(np.add.reduceat(cells.sums, cuts[:-1], axis=1))
    # Few doubtful rows need a wide kernel, however small the ECE is.
    doubtful = 4 * (cells.size * cells.confidence * (1 - cells.confidence)).sum()
    width = max(0 if rare else ece, 0.4 / np.cbrt(doubtful + 8))
    centres = (cuts[:-1] + cuts[1:] - 1) / 2
    distance = (np.arange(n_cells)[:, None] - centres) / (width * n_cells)
    kernel = np.exp(-np.minimum(distance**2 / 2, 100)) * (plain.mass > 0)
    smoothed = tally_sample(event, slots, n_cells, kernel, confidence_level)
    return Bins(cell_bins.edges[cuts]), smoothed, plain


def isotonic_bins(event: Event) -> Bins:
    """Return a bin for each step of the isotonic regression."""
    starts, _, _ = fit_isotonic(event)
    ends = [event.confidence.min()], [event.confidence.max()]
    return Bins(np.concatenate((ends[0], starts[1:], ends[1])), slack=0.0)


def isotonic_band(event: Event, confidence_level: float, repeats: float) -> Floats:
    """Return confidences, and the range of a calibrated model's fit at each."""
    # Repeated folds hold no further evidence, so keep one of each run of like rows.
    if repeats > 1:
        spaced = np.arange(0, len(event.confidence), repeats).astype(np.intp)
        event = event.take(np.argsort(event.confidence)[spaced])
    tally, _, fits = draw_isotonic_fits(
        event, _BAND_LEVELS, _BAND_DRAWS, np.random.default_rng(0)
    )
    tail = (1 - confidence_level) / 2
    return np.vstack((tally.confidence, np.quantile(fits, [tail, 1 - tail], axis=0)))
