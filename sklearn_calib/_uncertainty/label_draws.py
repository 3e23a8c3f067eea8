"""Draw whole labels from the predicted probabilities, for the classwise test.

The classes of a row exclude each other, so their outcomes cannot be drawn apart.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from .._arrays.blocks import split_rows
from .._arrays.libraries import Floats, Integers, take, to_host
from .._inputs.predictions import Predictions
from .._inputs.probabilities import read_probabilities
from .._inputs.weights import take_weights
from .._metrics.bins import Binning, Bins
from .._metrics.columns import map_classes
from .._metrics.null import Random, batch_sizes
from .._metrics.tally import Tally

_VALUES_AT_ONCE = 2**17


def draw_class_residuals(
    predictions: Predictions,
    binning: Binning,
    tally: Tally,
    class_weights: Floats | None,
    n_draws: int,
    random: Random,
) -> Iterator[Floats]:
    """Yield batches of the residuals that drawn labels give each class and bin.

    With `class_weights`, a class was sampled that much less often, and a drawn label
    brings its own weight.
    """
    bins = binning.fixed or map_classes(
        lambda _, e: binning.bins_for(e.confidence, e.weights), predictions
    )
    order = _canonical_order(predictions)
    n_classes, n_bins = tally.mass.shape

    def add_block(sums: Floats, indices: Integers) -> None:
        size = len(sums)
        block = _read_rows(predictions, indices)
        slots = _slots(block, bins) + np.arange(n_classes) * n_bins
        chances = block if class_weights is None else block / class_weights
        drawn = _draw_columns(chances, size, random)
        weights = take_weights(predictions.weights, indices)
        if weights is not None:
            weights = np.broadcast_to(weights[:, None], drawn.shape)
        if weights is not None and class_weights is not None:
            seen = class_weights[predictions.truth[indices], None]
            weights = weights * class_weights[drawn] / seen
            starts = np.arange(len(indices) + 1) * n_classes
            shape = len(indices), sums.shape[1]
            sums -= weights.T @ csr_array((block.ravel(), slots.ravel(), starts), shape)
        hit = slots.take(drawn + np.arange(len(indices))[:, None] * n_classes)
        hit += np.arange(size) * sums.shape[1]
        np.add.at(
            sums.ravel(), hit.ravel(), 1.0 if weights is None else weights.ravel()
        )

    for size in batch_sizes(n_draws, max(n_classes * n_bins // 4, 8)):
        sums = np.zeros((size, n_classes * n_bins))
        if class_weights is None:
            sums -= tally.sums[2].ravel()
        step = max(_VALUES_AT_ONCE // max(size, n_classes), 1)
        for start in range(0, len(order), step):
            add_block(sums, order[start : start + step])
        yield sums.reshape(size, n_classes, n_bins)


def _canonical_order(predictions: Predictions) -> Integers:
    """Order the rows that count by their content, so that their own order is moot."""
    probe = np.sqrt(np.arange(2, len(predictions.classes) + 2))
    blocks = (to_host(predictions.read(span)) for span in split_rows(predictions.proba))
    keys = np.concatenate([(block * probe).sum(axis=1) for block in blocks]).round(12)
    if predictions.weights is None:
        return np.argsort(keys)
    order = np.lexsort((predictions.weights, keys))
    return order[predictions.weights[order] > 0]


def _read_rows(predictions: Predictions, indices: Integers) -> Floats:
    part = take(predictions.proba, indices, axis=0)
    block = read_probabilities(part, slice(0, len(indices)), predictions.positive)
    return to_host(block).astype(np.float64, copy=False)


def _slots(block: Floats, bins: Bins | list[Bins]) -> Integers:
    if isinstance(bins, Bins):
        return bins.index(block.ravel()).reshape(block.shape)
    return np.column_stack(
        [own.index(values) for own, values in zip(bins, block.T, strict=True)]
    )


def _draw_columns(block: Floats, size: int, random: Random) -> Integers:
    """Return `size` columns for each row, drawn with the row's probabilities."""
    ends = np.cumsum(block, axis=1)
    chance = random.random((len(block), size)) * ends[:, -1:]
    if block.shape[1] > 64:
        return np.array(
            [
                row[:-1].searchsorted(u, "right")
                for row, u in zip(ends, chance, strict=True)
            ]
        )
    columns = np.zeros(chance.shape, np.uint8)
    for end in ends.T[:-1]:
        columns += (chance >= end[:, None]).view(np.uint8)
    return columns
