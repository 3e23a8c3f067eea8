"""Read a classifier's scores as logits, a block at a time."""

from dataclasses import dataclass
from functools import cache, partial
from typing import cast

import numpy as np

from .._arrays.blocks import for_softmax, map_blocks, read_block, split_rows
from .._arrays.lazy import ALL, Lazy, Selection, row_position, source_of
from .._arrays.libraries import Array, Floats, namespace, select, take_lazily, to_host
from .._arrays.rowwise import at_most, row_max, row_sum, two_columns
from .probabilities import read_probabilities


@dataclass(frozen=True)
class Logits:
    """Scores of shape (n, K), or (n,) for the second class of two.

    With a `floor` they are probabilities, and stand for ``log(p + floor)``.
    """

    scores: Array
    floor: float | None = None

    @property
    def n_classes(self) -> int:
        """The number of columns that `read` returns."""
        return self.scores.shape[1] if self.scores.ndim == 2 else 2

    def read(self, span: slice, scale: float = 1.0) -> Array:
        """Return a new block of logits times `scale`, each row's largest being 0."""
        # Masked classes are often given the most negative float, which overflows to
        # the -inf that it stands for.
        with np.errstate(over="ignore"):
            block, largest = self.read_raw(span)
            if largest is not None:
                block = block - largest[:, None]
            if scale != 1:
                block *= scale
        return block

    def probabilities(self, span: slice) -> Array:
        """Return a checked block of scores that are probabilities, as they are."""
        return for_softmax(read_probabilities(self.scores, span))

    def read_raw(self, span: slice) -> tuple[Array, Array | None]:
        """Return a checked block, and each row's largest; None if that is already 0."""
        if self.floor is not None:
            block = floored_log(self.probabilities(span), self.floor)
            block -= row_max(block)[:, None]
            return block, None
        block = for_softmax(read_block(self.scores, span))
        if block.ndim == 1:
            self._refuse_rows(namespace(block).isnan(block), span)
            return margin_columns(block), None
        largest = row_max(block)
        self._refuse_rows(~namespace(block).isfinite(largest), span)
        return block, largest

    def _refuse_rows(self, bad: Array, span: slice) -> None:
        flags = to_host(bad)
        if flags.any():
            row = row_position(self.scores, span.start + int(flags.argmax()))
            raise ValueError(
                f"The logits of row {row} hold NaN or +inf, or are all -inf: a missing "
                "value, or a model that diverged."
            )


def lazy_probabilities(logits: Array) -> Lazy:
    """Return the softmax of `logits`, or the sigmoid of one, made as it is read."""

    def whole_rows(rows: Selection) -> Array:
        if isinstance(rows, slice) and rows.step is None:
            return Logits(logits).read(slice(*rows.indices(logits.shape[0])[:2]))
        indices = np.arange(logits.shape[0])[rows] if isinstance(rows, slice) else rows
        return Logits(take_lazily(logits, indices)).read(slice(0, len(indices)))

    # With each row's shift and sum at hand, a few columns do not cost a whole softmax.
    normalisers = cache(partial(_normalisers, logits))

    def read(rows: Selection, columns: slice) -> Array:
        if logits.ndim == 1:
            block = whole_rows(rows)
            xp = namespace(block)
            return softmax(xp.astype(block, xp.float64, copy=False))[:, 1]
        if columns == ALL:
            return softmax(whole_rows(rows))
        largest, total = normalisers()[:, rows, None]
        with np.errstate(over="ignore"):
            return np.exp(to_host(select(logits, rows, columns)) - largest) / total

    shape = tuple(logits.shape)
    return Lazy(read, shape, source_of(logits), partial(row_position, logits))


def _normalisers(logits: Array) -> Floats:
    """Return each row's largest logit, and the sum that its softmax divides by."""

    def visit(span: slice) -> Floats:
        block, largest = Logits(logits).read_raw(span)
        with np.errstate(over="ignore"):
            total = row_sum(namespace(block).exp(block - cast(Array, largest)[:, None]))
        return np.array([to_host(largest), to_host(total)])

    return np.concatenate(map_blocks(visit, split_rows(logits)), axis=1)


def margin_columns(margin: Array) -> Array:
    """Return the logits (0, margin), less the larger, so that ±inf work too."""
    return two_columns(at_most(-margin, 0.0), at_most(margin, 0.0))


def floored_log(proba: Array, floor: float) -> Array:
    """Return ``log(proba + floor)``, up to a constant."""
    xp = namespace(proba)
    # Added to a large floor, small probabilities would lose their digits.
    return xp.log(proba + floor) if floor < 1 else xp.log1p(proba / floor)


def softmax(block: Array) -> Array:
    """Return the probabilities of logits whose largest in each row is 0."""
    xp = namespace(block)
    proba = xp.exp(block)
    proba /= xp.sum(proba, axis=1, keepdims=True)
    return proba


def log_softmax(block: Array) -> Array:
    """Return the log-probabilities of logits whose largest in each row is 0."""
    xp = namespace(block)
    return block - xp.log(xp.sum(xp.exp(block), axis=1, keepdims=True))
