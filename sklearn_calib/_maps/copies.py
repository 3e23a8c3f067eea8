"""Decide which rows are independent of each other, before they are dealt into folds.

Equal rows may be copies, as after oversampling, and a copy in another fold would let
trees pass off noise as a subgroup. But where features and scores take few values, equal
rows are different people. It is their labels that tell: copies never disagree.
"""

from typing import Any, NamedTuple

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._inputs.weights import effective_size
from .held_out import HeldOut

# Equal rows are different people if this many differ from their commonest label.
_FEWEST_DISSENTERS = 5
# Whole weights are spelt out as rows, up to this many more than were given.
_MOST_ADDED_ROWS = 100_000


class Observations(NamedTuple):
    """Rows in an order that does not depend on the order in which they were given."""

    #: A row that each one equals.
    indices: Integers
    #: Scaled so that their sum is the number of independent rows that they amount to.
    weights: Floats
    #: Codes from 0, equal for rows that must stay in one fold.
    units: Integers
    #: How many times a row of the user's appears, with other scores from other folds.
    repeats: float


def find_observations(
    held_out: HeldOut, weights: Floats, log_odds: Floats
) -> Observations:
    """Merge copies into weights, so that either gives the same result."""
    together = held_out.groups
    if together is None and held_out.repeats > 1:
        together = held_out.source_rows
    # Equal rows can get scores that differ in their last digits.
    cells = _number_rows(held_out.scores.features, log_odds.astype(np.float32))
    keys = [cells, held_out.truth] + ([] if together is None else [together])
    merged = _number_rows(*keys)
    indices = np.unique(merged, return_index=True)[1]
    totals: Any = np.bincount(merged, weights)
    if together is None:
        are_counts = (weights == np.rint(weights)).all()
        counts: Any = totals if are_counts else np.bincount(merged)
        pieces, units = _separate_people(cells[indices], counts, len(weights))
        indices, totals = indices.repeat(pieces), (totals / pieces).repeat(pieces)
    else:
        units = together[indices]
    repeats = held_out.take(indices).repeats if held_out.repeats > 1 else 1.0
    weights = totals / totals.sum() * effective_size(totals, len(totals)) / repeats
    return Observations(indices, weights, _number_as_they_come(units), repeats)


def _number_as_they_come(values: Integers) -> Integers:
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def _number_rows(*columns: Any) -> Integers:
    """Return the rank of each row among the distinct ones."""
    table = np.column_stack(columns) + 0.0
    table[np.isnan(table)] = np.nan
    # Rows sort fastest as strings of bytes. With the leading digits first, their order
    # does not depend on rounding.
    strings = np.ascontiguousarray(table, ">f8").view(f"V{8 * table.shape[1]}")
    return np.unique(strings[:, 0], return_inverse=True)[1]


def _separate_people(
    cells: Integers, counts: Floats, n_given: int
) -> tuple[Integers, Integers]:
    """Return how many rows each merged row becomes again, and the unit of each."""
    commonest = np.zeros(cells.max() + 1)
    np.maximum.at(commonest, cells, counts)
    are_people = (np.bincount(cells, counts) - commonest >= _FEWEST_DISSENTERS)[cells]
    counts = counts * are_people
    share = min(1, (n_given + _MOST_ADDED_ROWS) / max(counts.sum(), 1))
    pieces = np.ceil(counts * share).clip(1).astype(np.intp)
    own = len(commonest) + np.arange(pieces.sum())
    return pieces, np.where(are_people.repeat(pieces), own, cells.repeat(pieces))
