"""Spline scaling of any number of classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from .._arrays.libraries import Array, Floats
from .base import Map
from .binary_spline import BinarySpline
from .held_out import HeldOut, Scores
from .multiclass_spline import MulticlassSpline


@dataclass(frozen=True)
class SplineMap(Map):
    """The spline that suits the number of classes."""

    spline: BinarySpline | MulticlassSpline

    @classmethod
    def fit(
        cls, held_out: HeldOut, *, keep_order: bool = False, prior: Floats | None = None
    ) -> Self:
        """Return the fitted map, for classes with the shares `prior`."""
        kind = BinarySpline if held_out.scores.n_classes == 2 else MulticlassSpline
        return cls(kind.fit(held_out, keep_order=keep_order, prior=prior))

    def transform(self, scores: Scores, span: slice) -> Array:
        return self.spline.transform(scores, span)

    def attributes(self) -> dict[str, Any]:
        return self.spline.attributes()

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        kind = BinarySpline if "values_" in attributes else MulticlassSpline
        return cls(kind.from_attributes(attributes))
