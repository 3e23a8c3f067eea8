"""Fit a linear map of the log-probabilities, shrunk towards temperature scaling.

The calibrated logits are ``coef @ x + intercept``, where x is the temperature-scaled
log-probabilities. The mean of the diagonal of `coef` is one more temperature, and is
free. Departures from it, and the intercepts, pay a ridge penalty.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from scipy.optimize import minimize

from .._arrays.blocks import map_blocks, split_rows, sum_blocks, without_blas_threads
from .._arrays.libraries import Array, Floats, to_device, to_host
from .._arrays.rowwise import at_least, pick, row_max, row_sum
from .._inputs.logits import log_softmax
from .._inputs.weights import take_weights, total_weight, weighted_sum
from .base import Map
from .held_out import HeldOut, Scores
from .scale import FLATTEST, Problem
from .temperature import TemperatureMap, best_temperature, warn_of_chance

# Log-probabilities below this enter the map as this, and keep the rest as it is. So a
# masked class stays impossible, and does not drag the others with it.
_LOWEST_FEATURE = -40.0
# A finite stand-in for -inf, which would turn a row of weight 0 into NaN.
_IMPOSSIBLE = -1e4
# A scale multiplies inputs of several units, so it is held tighter than an intercept.
_SCALE_RIDGE = 4.0


@dataclass(frozen=True)
class LinearMap(Map):
    """A temperature, then ``coef @ x + intercept``; a 1-D `coef` is a diagonal."""

    scale: TemperatureMap
    coef: Floats
    intercept: Floats
    alpha: float

    @classmethod
    def fit(
        cls, held_out: HeldOut, *, alpha: float | Literal["auto"], full: bool
    ) -> Self:
        """Return the map of least penalised NLL."""
        fit = best_temperature(held_out)
        problem, temperature = fit.problem, fit.temperature
        n_classes = held_out.scores.n_classes
        if alpha == "auto":
            alpha = default_alpha(n_classes, problem.n_rows)
        is_chance = fit.outcome == "chance"
        if fit.outcome == "no_mistakes" or problem.present.sum() < 2:
            linear = identity_map(n_classes, full=full)
        else:
            # A bias alone can make one temperature useless. The map may yet find a
            # signal, but not once a huge temperature has flattened it.
            temperature /= FLATTEST if is_chance else 1
            linear = fit_linear(problem, temperature, alpha, full=full)
            is_chance = linear.is_flat
        if is_chance:
            warn_of_chance()
        scale = TemperatureMap(temperature, fit.floor)
        return cls(scale, linear.coef, linear.intercept, float(alpha))

    def transform(self, scores: Scores, span: slice) -> Array:
        return apply_map(self.scale.transform(scores, span), self.coef, self.intercept)

    def attributes(self) -> dict[str, Any]:
        own = {"coef_": self.coef, "intercept_": self.intercept, "alpha_": self.alpha}
        return self.scale.attributes() | own

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        own = (attributes[name] for name in ("coef_", "intercept_", "alpha_"))
        return cls(TemperatureMap.from_attributes(attributes), *own)


@dataclass(frozen=True)
class LinearFit:
    """A fitted map. `coef` has shape (K,), for a diagonal one, or (K, K)."""

    coef: Floats
    intercept: Floats
    #: Whether the scores rank no better than chance, and so were only flattened.
    is_flat: bool = False


def default_alpha(n_classes: int, n_rows: float) -> float:
    """Return the penalty on the mean NLL that suits this many classes and rows."""
    return math.sqrt(n_classes) * (1.5 + 100 / n_rows) / n_rows


def identity_map(n_classes: int, *, full: bool) -> LinearFit:
    """Return the map that leaves temperature scaling as it is."""
    return LinearFit(
        np.eye(n_classes) if full else np.ones(n_classes), np.zeros(n_classes)
    )


def apply_map(block: Array, coef: Floats, intercept: Floats) -> Array:
    """Map temperature-scaled logits; each row's largest is 0, before and after."""
    return _mapped(*_split_features(block, full=coef.ndim == 2), coef, intercept)


def fit_linear(
    problem: Problem, temperature: float, alpha: float, *, full: bool
) -> LinearFit:
    """Minimise the mean NLL plus `alpha` / 2 times the squared departures."""
    with without_blas_threads():
        objective = _Objective(_Likelihood(problem, temperature, full), alpha)
        size = len(objective.unit)
        # Stop when a step gains next to nothing for each parameter.
        options = {"ftol": min(1e-9 * size, 1e-5), "gtol": 1e-7, "maxiter": 500}
        point = minimize(
            objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options
        ).x
    fit, start = objective.unpack(point)[0], objective.start
    if (fit.coef * start.coef).sum() > 0:
        return fit
    return LinearFit(start.coef / FLATTEST, start.intercept, is_flat=True)


def _split_features(block: Array, *, full: bool) -> tuple[Array, Array]:
    """Return the inputs of the map, and what is added to its output."""
    is_platt = block.shape[1] == 2 and not full
    logits = block if is_platt else log_softmax(block)
    features = at_least(logits, _LOWEST_FEATURE)
    rest = logits - features
    if is_platt:
        # Half the margin, with either sign: two scales then act as one.
        features -= row_sum(features)[:, None] / 2
    return features, rest


def _mapped(
    features: Array, rest: Array | None, coef: Floats, intercept: Floats
) -> Array:
    matrix, offset = (to_device(a, features, features.dtype) for a in (coef, intercept))
    if coef.ndim == 1:
        logits = features * matrix
    elif isinstance(features, np.ndarray):
        logits = np.matmul(features, matrix.T, out=np.empty_like(features))
    else:
        logits = features @ matrix.T
    logits += offset
    if rest is not None:
        logits += rest
    logits -= row_max(logits)[:, None]
    return logits


class _Likelihood:
    """The mean NLL of a map, and its derivatives, from features kept on the host."""

    def __init__(self, problem: Problem, temperature: float, full: bool) -> None:
        self.problem, self.full = problem, full
        self.n_classes = problem.logits.n_classes
        self.blocks = split_rows(problem.logits.scores)

        def read(span: slice) -> tuple[int, tuple[Floats, Floats | None]]:
            block = to_host(problem.logits.read(span, 1 / temperature))
            features, rest = _split_features(block, full=full)
            if rest.min() == 0:
                return span.start, (features, None)
            # Whole numbers are exact enough this far down, and take half the memory.
            return span.start, (
                features,
                np.rint(at_least(rest, _IMPOSSIBLE)).astype(np.int16),
            )

        self.features = dict(map_blocks(read, self.blocks))
        # The rows say nothing of a class that they lack, so it is kept out of the fit
        # rather than pushed to probability 0.
        self.mask = np.where(problem.present, 0.0, _IMPOSSIBLE)

    def gradient(self, fit: LinearFit) -> tuple[float, Floats, Floats]:
        """Return the loss, and its derivatives by `intercept` and by `coef`."""

        def visit(span: slice) -> Floats:
            features, proba, losses = self._forward(span, fit)
            proba[np.arange(len(proba)), self.problem.truth[span]] -= 1
            loss = weighted_sum(losses, take_weights(self.problem.weights, span))
            return np.append(loss, self._column_sums(span, proba, features))

        loss, by_intercept, by_coef = np.split(
            self._mean(visit), [1, 1 + self.n_classes]
        )
        return float(loss[0]), by_intercept, by_coef.reshape(fit.coef.shape)

    def moments(self, fit: LinearFit) -> tuple[Floats, Floats, Floats]:
        """Return the means of p(1 - p) for each class, times 1, x and x squared."""

        def visit(span: slice) -> Floats:
            features, proba, _ = self._forward(span, fit)
            return self._column_sums(span, proba * (1 - proba), features, features**2)

        doubt, powers = np.split(self._mean(visit), [self.n_classes])
        first, second = powers.reshape(2, *fit.coef.shape)
        return doubt, first, second

    def _forward(self, span: slice, fit: LinearFit) -> tuple[Floats, Floats, Floats]:
        """Return the features, the probabilities and the losses of some rows."""
        features, rest = self.features[span.start]
        logits = _mapped(features, rest, fit.coef, fit.intercept + self.mask)
        true_logit = pick(logits, self.problem.truth[span])
        proba = np.exp(logits.clip(_LOWEST_FEATURE, 0, out=logits), out=logits)
        total = row_sum(proba)
        proba /= total[:, None]
        return features, proba, np.log(total) - true_logit

    def _column_sums(self, span: slice, values: Floats, *factors: Floats) -> Floats:
        """Return the weighted sums of `values`, then of its products with `factors`."""
        weights = take_weights(self.problem.weights, span)
        if weights is not None:
            values *= weights.astype(values.dtype)[:, None]
        products = (
            values.T @ x if self.full else np.einsum("ij,ij->j", values, x)
            for x in factors
        )
        return np.concatenate(
            (values.sum(axis=0), *products), axis=None, dtype=np.float64
        )

    def _mean(self, visit: Callable[[slice], Floats]) -> Floats:
        sums = sum_blocks(visit, self.blocks, heavy=True)
        return np.divide(
            sums, total_weight(self.problem.weights, len(self.problem.truth))
        )


class _Objective:
    """The penalised loss, in coordinates where L-BFGS needs few steps.

    A point is the intercepts, then the change in `coef`, each in units of its own
    curvature. Departures act on their inputs less `centre`, the inputs' mean where the
    class is in doubt, which makes them nearly independent of the intercepts.
    """

    def __init__(self, likelihood: _Likelihood, alpha: float) -> None:
        self.likelihood, self.alpha = likelihood, alpha
        n_classes = likelihood.n_classes
        self.start = identity_map(n_classes, full=likelihood.full)
        self.ridge = np.where(self.start.coef, _SCALE_RIDGE, 20 + 2 * n_classes)
        doubt, first, second = likelihood.moments(self.start)
        self.centre = (first.T / np.maximum(doubt, 1e-12)).T
        by_coef = np.abs(second - first * self.centre) + alpha * self.ridge
        self.unit = (
            np.concatenate((doubt + alpha, by_coef), axis=None).clip(1e-9) ** -0.5
        )

    def unpack(self, point: Floats) -> tuple[LinearFit, Floats, Floats]:
        """Return a point's map, and its penalised intercepts and departures."""
        bias, change = np.split(point * self.unit, [len(self.start.intercept)])
        change = change.reshape(self.ridge.shape)
        departures = self._less_common_scale(change)
        shift = (departures * self.centre).reshape(len(bias), -1).sum(axis=1)
        return LinearFit(self.start.coef + change, bias - shift), bias, departures

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        fit, bias, departures = self.unpack(point)
        loss, by_intercept, by_coef = self.likelihood.gradient(fit)
        pull = self.alpha * self.ridge * departures
        loss += (self.alpha * np.square(bias).sum() + (pull * departures).sum()) / 2
        by_coef += self._less_common_scale(pull - (self.centre.T * by_intercept).T)
        return loss, np.concatenate(
            (by_intercept + self.alpha * bias, by_coef), axis=None
        ) * self.unit

    def _less_common_scale(self, change: Floats) -> Floats:
        diagonal = self.start.coef
        return change - diagonal * (change * diagonal).sum() / len(diagonal)
