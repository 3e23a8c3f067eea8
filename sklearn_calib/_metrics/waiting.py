"""Hold small batches, already checked, until there are enough to reduce together.

Reducing 256 rows costs little more than the calls that it takes, and checking them
takes a fifth as many calls.
"""

from dataclasses import dataclass, field

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.libraries import Array, Floats, Integers, on_host
from .._inputs.logits import Logits
from .._inputs.predictions import Predictions
from .._inputs.weights import Weights

_SMALL_VALUES = 2**16
_FULL_VALUES = 2**18
_FULL_BATCHES = 256

Batch = tuple[Floats, Integers, Weights]


def is_small(scores: Array) -> bool:
    """Tell whether a batch is better held than reduced at once."""
    size = scores.shape[0] * (scores.shape[1] if scores.ndim == 2 else 1)
    return size <= _SMALL_VALUES and on_host(scores)


def checked_copy(batch: Predictions) -> Batch:
    """Check a batch's scores, and copy it all: the caller may reuse its arrays.

    Probabilities are clipped and get a column for every class. Logits stay as they are.
    """
    span, weights = slice(0, len(batch.truth)), batch.weights
    if batch.logits is None:
        block = for_comparisons(batch.read(span))
    else:
        Logits(batch.logits).read_raw(span)
        block = read_block(batch.logits, span)
    return (
        block if block.flags.owndata else block.copy("K"),
        batch.truth.copy(),
        None if weights is None else weights.copy(),
    )


@dataclass
class Waiting:
    """Batches that can be joined, since their arrays are of one kind."""

    batches: list[Batch] = field(default_factory=list)
    n_values: int = 0

    def has_room_for(self, batch: Batch) -> bool:
        """Tell whether `batch` can join the others."""
        return not self.batches or (
            self.n_values < _FULL_VALUES
            and len(self.batches) < _FULL_BATCHES
            and _kind(batch) == _kind(self.batches[0])
        )

    def add(self, batch: Batch) -> None:
        """Hold one more batch."""
        self.batches.append(batch)
        self.n_values += batch[0].size

    def joined(self) -> Batch:
        """Return all batches as one."""
        scores, truth, weights = zip(*self.batches, strict=True)
        return (
            np.concatenate(scores),
            np.concatenate(truth),
            None if weights[0] is None else np.concatenate(weights),
        )


def _kind(batch: Batch) -> tuple[object, ...]:
    scores, _, weights = batch
    return scores.ndim, scores.dtype, weights is None
