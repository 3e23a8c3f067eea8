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
    #: Whether the weights, not being counts, are far from their mean in each class.
    is_reweighted: Flags
    #: Whether the rows can show no more than the temperature already says.
    is_final: bool

    @classmethod
    def at(cls, fit: TemperatureFit, *, with_intercepts: bool = True) -> Self:
        """Return the start of a map, and warn if it can only flatten the scores."""
        problem, temperature = fit.problem, fit.temperature
        weights, is_reweighted = _as_counts(problem)
        weights = weights / problem.repeats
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
        return cls(problem, scale, weights, counts, is_reweighted, is_final)

    def has_clear_bias(self, expected: Floats, variance: Floats) -> Flags:
        """Tell which classes have a bias of which shrinkage must not leave a part.

        Their counts are over 4 standard errors from what the temperature expects, as
        after resampling, or their weights have set their shares on purpose.
        """
        is_far = (self.counts - expected) ** 2 > 16 * (variance + 1)
        return (is_far | self.is_reweighted) & (self.counts > 0)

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


def _as_counts(problem: Problem) -> tuple[Floats, Flags]:
    """Return the rows' weights as numbers of rows, and `Start.is_reweighted`.

    Whole weights are copies. Others are scaled to sum to Kish's effective size.
    """
    truth, n_classes = problem.truth, problem.logits.n_classes
    weights = np.ones(len(truth)) if problem.weights is None else problem.weights
    total = weights.sum()
    if total < _MOST_ROWS and (weights == np.rint(weights)).all():
        return weights, np.zeros(n_classes, bool)
    by_weight = np.bincount(truth, weights, n_classes) / total
    by_number = np.bincount(truth, weights > 0, n_classes) / np.count_nonzero(weights)
    is_reweighted = np.maximum(by_weight, by_number) > 3 * np.minimum(
        by_weight, by_number
    )
    return weights * (effective_size(weights, len(truth)) / total), is_reweighted
