"""The map that divides logits by one number. All other maps start from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from .._arrays.libraries import Array
from .._inputs.logits import Logits
from .._inputs.warn import warn
from .base import Map
from .floor import fit_probabilities
from .held_out import HeldOut, Scores
from .leftovers import warn_of_bias, warn_of_ceiling
from .scale import Problem, TemperatureFit, fit_temperature


@dataclass(frozen=True)
class TemperatureMap(Map):
    """``logits / temperature``, where probabilities stand for ``log(p + floor)``."""

    temperature: float
    floor: float = 0.0

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        """Return the map of least NLL."""
        fit = best_temperature(held_out)
        if fit.outcome == "chance":
            warn_of_chance()
        elif fit.outcome == "minimum":
            warn_of_ceiling(fit)
            warn_of_bias(fit, held_out.classes)
        return cls(fit.temperature, fit.floor)

    def transform(self, scores: Scores, span: slice) -> Array:
        floor = self.floor if scores.are_probabilities else None
        return Logits(scores.values, floor).read(span, 1 / self.temperature)

    def attributes(self) -> dict[str, Any]:
        return {"temperature_": self.temperature, "floor_": self.floor}

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        return cls(attributes["temperature_"], attributes["floor_"])


def best_temperature(held_out: HeldOut) -> TemperatureFit:
    """Fit the temperature and the floor, and warn of rows that cannot set them."""
    scores = held_out.scores
    labelled = held_out.truth, held_out.weights, held_out.repeats
    if scores.are_probabilities:
        fit = fit_probabilities(scores.values, *labelled)
    else:
        problem = Problem(Logits(scores.values), *labelled)
        fit = fit_temperature(problem, has_probabilities=held_out.has_confidence)
    if fit.n_left_out:
        rows = "1 row is" if fit.n_left_out == 1 else f"{fit.n_left_out} rows are"
        warn(
            f"{rows} left out of the fit: the true class has a logit of -inf, or a "
            "mask that stands for it."
        )
    if fit.outcome == "no_mistakes":
        warn(
            "The classifier makes no mistake on the calibration rows, so they cannot "
            "show how sure it should be. Are they its training rows?"
        )
    return fit


def warn_of_chance() -> None:
    """Say that the scores could only be flattened."""
    warn(
        "The classifier is no better than chance on these rows, so its scores are "
        "scaled to almost nothing. Are its classes in the right order?"
    )
