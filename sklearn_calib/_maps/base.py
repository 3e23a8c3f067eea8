"""What every map can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

from .._arrays.libraries import Array
from .held_out import Scores


class Map(ABC):
    """A fitted function from a classifier's scores to calibrated logits.

    Each map has a class method ``fit(held_out, **options)``. A map is never pickled:
    a scaler keeps its `attributes`, and makes the map anew from them.
    """

    @abstractmethod
    def transform(self, scores: Scores, span: slice) -> Array:
        """Return the calibrated logits of some rows, each row's largest being 0."""

    @abstractmethod
    def attributes(self) -> dict[str, Any]:
        """Return the arrays and numbers that define the map, as a scaler names them."""

    @classmethod
    @abstractmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        """Return the map that has these `attributes`. Other entries are ignored."""
