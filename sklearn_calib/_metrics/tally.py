"""Sum rows into bins. Every binned estimate, curve and interval starts from this."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._arrays.blocks import split_rows, sum_blocks
from .._arrays.libraries import Floats, Integers
from .bins import Binning, Bins
from .rows import Event


@dataclass(frozen=True)
class Tally:
    """Sums for each bin. They are stacked, so that adding `sums` merges tallies.

    `sums` has shape (4, n_bins), or (4, n_classes, n_bins). It holds the sums of
    weight, of squared weight, of weight times confidence, and of the weight of rows
    where the event happened. Derived values are 0 in an empty bin.
    """

    sums: Floats

    @property
    def mass(self) -> Floats:
        """The sum of weights."""
        return self.sums[0]

    @property
    def share(self) -> Floats:
        """The fraction of all weight."""
        return divide(self.mass, self.mass.sum(axis=-1, keepdims=True))

    @property
    def size(self) -> Floats:
        """The effective number of rows; 1 in an empty bin, to divide by."""
        return np.maximum(divide(self.mass**2, self.sums[1]), 1)

    @property
    def confidence(self) -> Floats:
        """The mean confidence."""
        return divide(self.sums[2], self.mass).clip(0, 1)

    @property
    def frequency(self) -> Floats:
        """How often the event happened."""
        return divide(self.sums[3], self.mass).clip(0, 1)

    @property
    def gap(self) -> Floats:
        """Frequency less confidence."""
        return divide(self.sums[3] - self.sums[2], self.mass)

    def with_hits(self, hits: Floats) -> "Tally":
        """Return the tallies of the same rows with other outcomes, one per draw."""
        return Tally(np.array(np.broadcast_arrays(*self.sums[:3], hits)))

    def pooled(self) -> "Tally":
        """Return the tally of all bins as one."""
        return Tally(self.sums.sum(axis=-1, keepdims=True))


def bin_event(event: Event, binning: Binning) -> tuple[Bins, Tally]:
    """Choose the bins for `event`, and sum its rows into them."""
    bins = binning.bins_for(event.confidence, event.weights)
    return bins, tally_event(event, bins)


def tally_event(event: Event, bins: Bins) -> Tally:
    """Sum the rows of `event` into `bins`."""
    return Tally(_sum_by_bin(lambda *args: tally_slots(*args).sums, event, bins))


def bin_residuals(event: Event, bins: Bins) -> Floats:
    """Return each bin's sum of weight times (happened - confidence).

    That is all that the plain ECE needs, and it takes half the time of a tally.
    """
    return _sum_by_bin(
        lambda part, slots, n: sum_by(slots, part.residuals(), n), event, bins
    )


def _sum_by_bin(
    sum_slots: Callable[[Event, Integers, int], Floats], event: Event, bins: Bins
) -> Floats:
    if not bins.span_unit_interval:
        event = event.counted()

    def visit(span: slice) -> Floats:
        part = event.take(span)
        return sum_slots(part, bins.index(part.confidence), len(bins))

    return sum_blocks(visit, split_rows(event.confidence))


def tally_slots(event: Event, slots: Integers, n_slots: int) -> Tally:
    """Sum the rows of `event` by the number that `slots` gives each."""
    weights = event.weights
    squares: Floats
    outcome = slots + slots
    outcome += event.happened
    by_outcome = sum_by(outcome, weights, 2 * n_slots)
    hits = by_outcome[1::2]
    mass = by_outcome[::2] + hits
    if weights is None:
        squares, confidence = mass, event.confidence
    else:
        squares = sum_by(slots, weights * weights, n_slots)
        confidence = event.confidence * weights
    return Tally(np.array((mass, squares, sum_by(slots, confidence, n_slots), hits)))


def sum_by(slots: Integers, values: Floats | None, n_slots: int) -> Floats:
    """Return the sum of the values in each slot; without values, their number."""
    return np.bincount(slots, values, n_slots).astype(np.float64, copy=False)


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, with 0 where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
