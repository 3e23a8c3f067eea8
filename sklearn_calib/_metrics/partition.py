"""Sum rows by group, bin or cluster, for all of them at once."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import Floats, Integers
from .._inputs.categories import rows_by_code
from .._inputs.weights import take_weights, total_weight
from .._maps.logistic import log_odds
from .bins import Binning
from .rows import Event
from .tally import divide, sum_by

# Up to this many possible pairs for each row, counting them beats sorting them.
_DENSE = 4


@dataclass(frozen=True)
class Partition:
    """The part that each row is in, as a code from 0. A part may be empty."""

    codes: Integers
    n_parts: int

    @classmethod
    def of_groups(cls, event: Event, groups: Integers | None) -> Self:
        """Return the groups with these codes; without them, all rows as one."""
        if groups is None:
            return cls(np.zeros(len(event.happened), np.intp), 1)
        return cls(groups.astype(np.intp, copy=False), int(groups.max()) + 1)

    def sum(self, values: NDArray[Any] | None) -> Floats:
        """Return each part's sum of the values; without values, its number of rows."""
        if self.n_parts == 1:
            total = len(self.codes) if values is None else values.sum(dtype=np.float64)
            return np.array([total], np.float64)
        return sum_by(self.codes, values, self.n_parts)

    def spread(self, values: Floats) -> Floats:
        """Return each row's value from its part's, or a view that broadcasts to it."""
        return values if self.n_parts == 1 else values.take(self.codes)

    def members(self) -> list[Integers]:
        """Return the indices of each part's rows."""
        return rows_by_code(self.codes, self.n_parts)

    def split(self, codes: Integers, n_codes: int) -> "Partition":
        """Split each part by `codes`, so that sums reshape to (n_parts, n_codes)."""
        inner = codes if self.n_parts == 1 else self.codes * n_codes + codes
        return Partition(inner, self.n_parts * n_codes)

    def pieces(self, clusters: Integers) -> tuple["Partition", "Partition"]:
        """Cut clusters at the parts' borders, and return the pieces and their parts."""
        pairs = Partition(clusters, int(clusters.max(initial=0)) + 1)
        if self.n_parts > 1:
            pairs = Partition(
                clusters * self.n_parts + self.codes, pairs.n_parts * self.n_parts
            )
        if pairs.n_parts > _DENSE * len(clusters):
            used, codes = np.unique(pairs.codes, return_inverse=True)
        else:
            is_used = np.zeros(pairs.n_parts, bool)
            is_used[pairs.codes] = True
            used = np.flatnonzero(is_used)
            position = np.empty(pairs.n_parts, np.intp)
            position[used] = np.arange(len(used))
            codes = position.take(pairs.codes)
        return Partition(codes, len(used)), Partition(used % self.n_parts, self.n_parts)

    def effective_count(self, sizes: Floats) -> Floats:
        """Return how many equal rows each part's rows of these sizes are worth."""
        return divide(self.sum(sizes) ** 2, self.sum(sizes * sizes))


def row_weights(event: Event) -> Floats:
    """Return the weights as an array, also where there are none."""
    return np.ones(len(event.happened)) if event.weights is None else event.weights


def bin_rows(
    event: Event, binning: Binning, groups: Partition | None = None
) -> Integers:
    """Return the bin of each row. Each group has bins of equal mass of its own."""
    confidence, weights = event.confidence, event.weights
    if (bins := binning.fixed) is not None:
        if weights is not None and not bins.span_unit_interval:
            # Rows of weight 0 may lie outside the bins.
            confidence = np.where(weights > 0, confidence, bins.edges[0])
        return bins.index(confidence)
    slots = np.zeros(len(confidence), np.intp)
    for members in [slice(None)] if groups is None else groups.members():
        own, own_weights = confidence[members], take_weights(weights, members)
        if total_weight(own_weights, len(own)):
            slots[members] = binning.bins_for(own, own_weights).index(own)
    return slots


def risk_levels(event: Event, groups: Partition, n_levels: int) -> Integers:
    """Cut each group's log-odds into levels that are finest where outcomes vary most.

    The levels adapt to rare events and to crowded confidences, and need no sorting.
    Confidences of exactly 0 and 1 have the first and the last level to themselves.
    """
    confidence = event.confidence
    logits = log_odds(confidence)
    variance = confidence * (1 - confidence)
    if event.weights is not None:
        variance *= event.weights
    total = groups.sum(variance)
    logits -= groups.spread(divide(groups.sum(variance * logits), total))
    deviation = np.sqrt(divide(groups.sum(variance * logits**2), total))
    logits /= groups.spread(2 * deviation + 1e-4)
    # A lone confidence lands in the middle of a level, clear of rounding at its edges.
    middle = n_levels // 2 + 0.5
    levels = (np.arctan(logits) * (n_levels / np.pi) + middle).astype(np.intp)
    levels.clip(1, n_levels - 2, out=levels)
    levels[confidence <= 0], levels[confidence >= 1] = 0, n_levels - 1
    return levels
