"""Read a classifier's scores as logits, a block at a time."""

from dataclasses import dataclass

import numpy as np

from .._arrays.blocks import for_softmax, read_block
from .._arrays.libraries import Array, namespace, to_host
from .._arrays.rowwise import at_most, row_max, two_columns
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
            _refuse_rows(namespace(block).isnan(block), span)
            return margin_columns(block), None
        largest = row_max(block)
        _refuse_rows(~namespace(block).isfinite(largest), span)
        return block, largest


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


def _refuse_rows(bad: Array, span: slice) -> None:
    flags = to_host(bad)
    if flags.any():
        raise ValueError(
            f"The logits of row {span.start + flags.argmax()} hold NaN or +inf, or are "
            "all -inf: a missing value, or a model that diverged."
        )
