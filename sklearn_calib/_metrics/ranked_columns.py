"""Tally many classes by sorting their columns, in memory that follows the input.

A full tally of 50,000 classes and 10,000 bins takes 15 GiB, though 20 rows can fill at
most 20 bins of each class. Here only the bins that hold a row are kept.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._arrays.blocks import map_blocks
from .._inputs.predictions import Predictions
from .bins import Binning
from .columns import check_values, read_columns
from .rows import Event
from .tally import Tally, tally_slots

T = TypeVar("T")

_VALUES_AT_ONCE = 2**16


def map_ranked_tallies(
    function: Callable[[Tally], T], predictions: Predictions, binning: Binning
) -> list[T]:
    """Return ``function(tally)`` for each strip of classes. Empty bins are left out."""
    if binning.fixed is not None:
        binning.fixed.require_unit_interval()
    check_values(predictions)
    n_classes = len(predictions.classes)
    step = max(_VALUES_AT_ONCE // len(predictions.truth), 1)
    strips = [slice(i, min(i + step, n_classes)) for i in range(0, n_classes, step)]
    return map_blocks(lambda s: function(_tally_strip(predictions, s, binning)), strips)


def _tally_strip(predictions: Predictions, strip: slice, binning: Binning) -> Tally:
    values = read_columns(predictions, strip)
    order = np.argsort(values, axis=1)
    values = np.take_along_axis(values, order, axis=1)
    happened = predictions.truth[order] == np.arange(strip.start, strip.stop)[:, None]
    given = predictions.weights
    weights = np.ones(order.shape) if given is None else given[order]
    bins = binning.index_sorted(values, weights)
    # Number each class's bins from 0 again, counting only those that hold a row.
    slots = np.cumsum(np.sign(np.diff(bins, axis=1, prepend=bins[:, :1])), axis=1)
    n_classes, width = len(values), int(slots.max()) + 1
    slots += width * np.arange(n_classes)[:, None]
    event = Event(values.ravel(), happened.ravel(), weights.ravel())
    sums = tally_slots(event, slots.ravel(), n_classes * width).sums
    return Tally(sums.reshape(4, n_classes, width))
