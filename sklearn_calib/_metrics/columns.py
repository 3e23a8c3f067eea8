"""Set each class's column against "is this class", and tally it."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._arrays.blocks import (
    for_comparisons,
    map_blocks,
    map_shares,
    read_block,
    split_rows,
    sum_blocks,
)
from .._arrays.libraries import Array, Floats, namespace, to_device, to_host
from .._arrays.rowwise import entries_above, pick
from .._inputs.predictions import Predictions
from .._inputs.weights import Weights, take_weights, total_weight
from .bins import Binning, Bins
from .rows import Event, Rows
from .tally import Tally, bin_event, bin_residuals, sum_by, tally_slots

T = TypeVar("T")

# Copying a few columns at once uses every cache line that is fetched.
_COLUMNS_AT_ONCE = 16
# Up to here most entries lie beyond the first bin, so seeking them out gains nothing.
_FEW_CLASSES = 4
_FEW_BINS = 100


def tally_classes(predictions: Predictions, binning: Binning) -> Tally:
    """Return a tally with a row of bins for each class."""
    if binning.fixed is not None and predictions.is_multilabel:
        return _tally_labels(predictions, binning.fixed)
    if binning.fixed is not None:
        return Tally(_sum_classes(predictions, binning.fixed, with_mass=True))

    def padded_sums(_: int, event: Event) -> Floats:
        sums = np.zeros((4, binning.n_bins))
        bins, tally = bin_event(event, binning)
        sums[:, : len(bins)] = tally.sums
        return sums

    return Tally(np.stack(map_classes(padded_sums, predictions), axis=1))


def class_residuals(predictions: Predictions, bins: Bins) -> Floats:
    """Return each class's and bin's sum of weight times (happened - confidence).

    That is all that the plain classwise ECE needs, and it is quicker than a tally.
    """
    if predictions.is_multilabel:
        sums = _tally_labels(predictions, bins).sums
        return sums[3] - sums[2]
    if len(predictions.classes) > _FEW_CLASSES:
        sums = _sum_classes(predictions, bins, with_mass=False)
        return sums[3] - sums[2]
    bins.require_unit_interval()
    if predictions.proba.ndim == 1 and len(bins) <= _FEW_BINS:
        return _residuals_of_lone_column(predictions, bins)

    def visit(span: slice) -> Floats:
        truth = predictions.truth[span]
        weights = take_weights(predictions.weights, span)
        columns = enumerate(to_host(predictions.read(span)).T)
        return np.array(
            [bin_residuals(Event(p, truth == k, weights), bins) for k, p in columns]
        )

    return sum_blocks(visit, split_rows(predictions.proba))


def map_classes(
    function: Callable[[int, Event], T],
    predictions: Predictions,
    only: list[int] | None = None,
) -> list[T]:
    """Check the matrix, then return ``function(column, event)`` for each column.

    `only` names the columns to visit, where not all are wanted.
    """
    n_classes = len(predictions.class_names)
    step = 1 if only else min(_COLUMNS_AT_ONCE, -(-n_classes // 8))
    if predictions.is_multilabel:
        event, indices = Rows(predictions).event("positive"), predictions.rows_by_label
        return [function(k, event.take(indices[k])) for k in only or range(n_classes)]
    check_values(predictions)
    starts = only or range(0, n_classes, step)
    strips = [slice(i, min(i + step, n_classes)) for i in starts]

    def visit(strip: slice) -> list[T]:
        return [
            function(k, event)
            for k, event in enumerate(_class_events(predictions, strip), strip.start)
        ]

    is_large = len(predictions.truth) >= 20_000
    results = map_blocks(visit, strips) if is_large else map(visit, strips)
    return [result for strip in results for result in strip]


def check_values(predictions: Predictions) -> None:
    """Check all rows, as must be done before whole columns are read."""
    map_blocks(lambda span: predictions.read(span).shape, split_rows(predictions.proba))


def read_columns(predictions: Predictions, columns: slice) -> Floats:
    """Return some columns of a checked matrix as rows, clipped and on the host."""
    every_row = slice(0, len(predictions.truth))
    if predictions.proba.ndim == 1:
        block = to_host(predictions.read(every_row))[:, columns]
    else:
        block = to_host(read_block(predictions.proba[:, columns], every_row))
    values = block.T.astype(np.float64, order="C")
    return values.clip(0, 1, out=values)


def _residuals_of_lone_column(predictions: Predictions, bins: Bins) -> Floats:
    """Sum both classes' residuals at once, since one is minus the other."""
    n_bins = len(bins)

    def by_pair_of_bins(event: Event) -> Floats:
        pairs = bins.index(event.confidence)
        pairs *= n_bins
        pairs += bins.index(np.subtract(1, event.confidence, dtype=np.float64))
        return sum_by(pairs, event.residuals(), n_bins**2).reshape(n_bins, n_bins)

    sums = Rows(predictions).sum_events("positive", by_pair_of_bins)
    residuals = np.array([-sums.sum(axis=0), sums.sum(axis=1)])
    return residuals if predictions.positive else residuals[::-1]


def _tally_labels(predictions: Predictions, bins: Bins) -> Tally:
    """Return a tally with a row of bins for each label of multilabel input."""
    bins.require_unit_interval()
    event, n_labels = Rows(predictions).event("positive"), len(predictions.class_names)
    slots = predictions.label_of_rows() * len(bins) + bins.index(event.confidence)
    sums = tally_slots(event, slots, n_labels * len(bins)).sums
    return Tally(sums.reshape(4, n_labels, len(bins)))


def _class_events(predictions: Predictions, columns: slice) -> list[Event]:
    """Return the events of some columns of a matrix that has been checked."""
    return [
        Event(
            values,
            predictions.truth == column,
            predictions.weights,
            predictions.clusters,
        )
        for column, values in enumerate(
            read_columns(predictions, columns), columns.start
        )
    ]


def _sum_classes(predictions: Predictions, bins: Bins, *, with_mass: bool) -> Floats:
    """Return the sums of a tally; without `with_mass`, its first two stay 0.

    A row sums to 1, so few of its entries lie beyond the first bin. Only those are
    binned, and the first bin gets what they leave of each column's totals.
    """
    bins.require_unit_interval()
    n_classes, n_bins = len(predictions.classes), len(bins)
    # Just short of the first bin's end, so that float32 rounding loses no entry.
    cutoff = float(bins.edges[1] - 3 * bins.slack)

    def work(blocks: list[slice]) -> Floats:
        sums = np.zeros((4, n_classes, n_bins))
        mass, squares, confidence, hits = sums.reshape(4, -1)
        totals = np.zeros(n_classes)
        for span in blocks:
            block, truth = (
                for_comparisons(predictions.read(span)),
                predictions.truth[span],
            )
            weights = take_weights(predictions.weights, span)
            totals += _column_sums(block, weights)
            true_slots = truth * n_bins + bins.index(to_host(pick(block, truth)))
            np.add.at(hits, true_slots, 1.0 if weights is None else weights)

            values, indices, columns = entries_above(block, cutoff)
            weights = take_weights(weights, indices)
            slots = bins.index(values)
            slots += columns * n_bins
            np.add.at(
                confidence, slots, values if weights is None else values * weights
            )
            if with_mass:
                np.add.at(mass, slots, 1.0 if weights is None else weights)
            if with_mass and weights is not None:
                np.add.at(squares, slots, weights * weights)
        sums[2, :, 0] = totals - sums[2, :, 1:].sum(axis=1)
        return sums

    sums, *others = map_shares(work, split_rows(predictions.proba))
    for other in others:
        sums += other
    if with_mass:
        _fill_first_bin(sums, predictions.weights, len(predictions.truth))
    return sums


def _fill_first_bin(sums: Floats, weights: Weights, n_rows: int) -> None:
    total = total_weight(weights, n_rows)
    sums[0, :, 0] = total - sums[0, :, 1:].sum(axis=1)
    if weights is None:
        sums[1] = sums[0]
    else:
        sums[1, :, 0] = np.square(weights).sum() - sums[1, :, 1:].sum(axis=1)
    # What rounding leaves in an empty first bin must not pass for a row.
    sums[:, sums[0, :, 0] < 1e-11 * total, 0] = 0


def _column_sums(block: Array, weights: Weights) -> Floats:
    xp = namespace(block)
    if weights is None:
        return to_host(xp.sum(block, axis=0, dtype=xp.float64))
    return to_host(to_device(weights, block) @ xp.astype(block, xp.float64, copy=False))
