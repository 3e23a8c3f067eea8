"""Where vector, matrix and spline scaling start: at the temperature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._arrays.libraries import Flags, Floats
from .._inputs.weights import effective_size
from .scale import FLATTEST, Problem, TemperatureFit
from .temperature import TemperatureMap, warn_of_chance

# Whole numbers that add up to more than this cannot be counts of rows.
_MOST_ROWS = 1e12
#: The width of the prior for an intercept that is not to be shrunk.
FREE_WIDTH = 100.0


@dataclass(frozen=True)
class Start:
    """A fitted temperature, and the rows that may improve on it."""

    problem: Problem
    scale: TemperatureMap
    #: How many independent rows each row amounts to.
    weights: Floats
    #: The same for each class.
    counts: Floats
    #: Whether the rows can show no more than the temperature already says.
    is_final: bool

    @classmethod
    def at(cls, fit: TemperatureFit, *, with_intercepts: bool = True) -> Self:
        """Return the start of a map, and warn if it can only flatten the scores."""
        problem, temperature = fit.problem, fit.temperature
        weights = _as_counts(problem) / problem.repeats
        counts: Any = np.bincount(problem.truth, weights, problem.logits.n_classes)
        is_final = fit.outcome == "no_mistakes" or int(np.count_nonzero(counts)) < 2
        if fit.outcome == "chance" and (is_final or not with_intercepts):
            warn_of_chance()
            is_final = True
        elif fit.outcome == "chance":
            # A bias alone can make one temperature useless. The map may yet find a
            # signal, but not once a huge temperature has flattened it.
            temperature /= FLATTEST
        scale = TemperatureMap(temperature, fit.floor)
        return cls(problem, scale, weights, counts, is_final)

    def give_up(self) -> tuple[TemperatureMap, Floats]:
        """Warn, and return a scale and intercepts that give each class its share."""
        warn_of_chance()
        flat = TemperatureMap(self.scale.temperature * FLATTEST, self.scale.floor)
        logs = np.log(np.where(self.counts > 0, self.counts, 0.5))
        return flat, logs - logs.mean()


def prior_shift(counts: Floats, prior: Floats | None) -> Floats:
    """Return what to add to each logit where classes have the shares `prior`.

    `counts` gives no share to a class that the rows lack, so it is not shifted.
    """
    shift, present = np.zeros(len(counts)), counts > 0
    if prior is not None:
        old, new = counts[present], prior[present]
        shift[present] = np.log(new / new.sum()) - np.log(old / old.sum())
    return shift


def has_clear_bias(counts: Floats, expected: Floats, variance: Floats) -> Flags:
    """Tell which counts are over 4 standard errors from what the temperature expects.

    Such a bias is real, as after resampling. Shrinkage would leave a part of it.
    """
    return ((counts - expected) ** 2 > 16 * (variance + 1)) & (counts > 0)


def _as_counts(problem: Problem) -> Floats:
    """Return whole weights as they are, and others scaled to Kish's effective size."""
    weights, n_rows = problem.weights, len(problem.truth)
    if weights is None:
        return np.ones(n_rows)
    total = weights.sum()
    if total < _MOST_ROWS and (weights == np.rint(weights)).all():
        return weights
    return weights * (effective_size(weights, n_rows) / total)
