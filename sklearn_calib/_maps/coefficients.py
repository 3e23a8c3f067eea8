"""The one formula of which vector, matrix and spline scaling each use some parts.

Arrays here have a row for each of the K classes and a column for each of n samples, so
that NumPy's inner loops are long however few the classes are.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .._arrays.libraries import Array, Floats, namespace
from .._arrays.rowwise import at_least

#: Log-probabilities below this enter a map as this, and keep the rest as it is. So a
#: masked class stays impossible, and does not drag the others with it.
LOWEST_INPUT = -40.0
# A shared slope stays within a factor of about 1,000 of the temperature's.
_MAX_LOG_SLOPE = 7.0


class Inputs(NamedTuple):
    """What a map sees of some samples."""

    #: Each class's log-probability, as a sum of M pieces: (M, K, n).
    pieces: Array
    #: What each class shows to the other classes: (K, n).
    shown: Array
    #: A constant, and statistics of each sample's probabilities: (R, n).
    summaries: Array = None


@dataclass
class Coefficients:
    """The numbers of a map, or the derivatives by them. Those it lacks are None."""

    #: Of shape (K,).
    intercept: Any = None
    #: Each class's own slope on each piece: (K, M).
    slopes: Any = None
    #: The effect on each class of what each other class shows: (K, K).
    between: Any = None
    #: This times the summaries is the log of the slopes that all classes share: (M, R).
    shared: Any = None

    def logits(self, inputs: Inputs) -> Array:
        """Return the mapped logits, of shape (K, n)."""
        logits, *others = self._parts(inputs)
        for part in others:
            logits += part
        return logits

    def derivatives(self, inputs: Inputs, by_logits: Floats) -> Iterator[Floats]:
        """Yield the derivatives by each array that is there, in the fields' order."""
        if self.intercept is not None:
            yield by_logits @ np.ones(by_logits.shape[1], by_logits.dtype)
        if self.slopes is not None:
            yield (by_class(inputs.pieces) @ by_logits[:, :, None])[:, :, 0]
        if self.between is not None:
            yield by_logits @ inputs.shown.T
        if self.shared is not None:
            by_slopes = np.einsum("mki,ki->mi", inputs.pieces, by_logits)
            yield (by_slopes * self._shared_slopes(inputs)) @ inputs.summaries.T

    def convert(self, change: Callable[[Any], Any]) -> Self:
        """Return these coefficients with `change` applied to each array in turn."""
        return type(self)(*[a if a is None else change(a) for a in vars(self).values()])

    def _parts(self, inputs: Inputs) -> Iterator[Array]:
        pieces = inputs.pieces
        if self.shared is not None and isinstance(pieces, np.ndarray):
            yield np.einsum("mki,mi->ki", pieces, self._shared_slopes(inputs))
        elif self.shared is not None:
            slopes = self._shared_slopes(inputs)[:, None, :]
            yield namespace(pieces).sum(pieces * slopes, axis=0)
        if self.slopes is not None and pieces.shape[0] == 1:
            yield self.slopes * pieces[0, ...]
        elif self.slopes is not None:
            yield (self.slopes[:, None, :] @ by_class(pieces))[:, 0, :]
        if self.between is not None:
            yield self.between @ inputs.shown
        if self.intercept is not None:
            yield self.intercept[:, None]

    def _shared_slopes(self, inputs: Inputs) -> Array:
        xp = namespace(inputs.pieces)
        logs = self.shared @ inputs.summaries
        return xp.exp(xp.clip(logs, -_MAX_LOG_SLOPE, _MAX_LOG_SLOPE))


def by_class(pieces: Array) -> Array:
    """Return a view of `pieces` that is a stack of a matrix for each class."""
    xp = namespace(pieces)
    return pieces.swapaxes(0, 1) if xp is np else xp.moveaxis(pieces, 0, 1)


def split_lowest(logits: Array) -> tuple[Array, Array]:
    """Return the inputs of a map, and what is added to its output."""
    x = at_least(logits, LOWEST_INPUT)
    return x, logits - x
