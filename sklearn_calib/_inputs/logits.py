"""Read a classifier's scores as logits, a block at a time."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, namespace, to_host
from .blocks import read_block
from .probabilities import read_probabilities
from .rowwise import at_least, row_max, two_columns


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

    def read(self, rows: slice, scale: float = 1.0) -> Array:
        """Return a new block of logits times `scale`, each row's largest being 0."""
        if self.floor is not None:
            block = floored_log(read_probabilities(self.scores, rows), self.floor)
            block -= row_max(block)[:, None]
            block *= scale
            return block
        block = read_block(self.scores, rows)
        # Masked classes are often given the most negative float, which overflows to
        # the -inf that it stands for.
        with np.errstate(over="ignore"):
            if block.ndim == 1:
                _refuse_rows(namespace(block).isnan(block), rows)
                block = two_columns(at_least(block, 0.0), at_least(-block, 0.0))
                block *= -scale
                return block
            largest = row_max(block)
            _refuse_rows(~namespace(block).isfinite(largest), rows)
            block = block - largest[:, None]
            block *= scale
            return block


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


def _refuse_rows(bad: Array, rows: slice) -> None:
    flags = to_host(bad)
    if flags.any():
        raise ValueError(
            f"The logits of row {rows.start + flags.argmax()} hold NaN or +inf, or are "
            "all -inf: a missing value, or a model that diverged."
        )
