"""Fit a linear map of the log-probabilities, shrunk towards temperature scaling.

The calibrated logits are ``coef @ x + intercept``, where x is the temperature-scaled
log-probabilities. `coef` is a common scale, which is free, plus a departure for each
class and, in the full map, for each pair of classes. Departures and intercepts pay a
ridge penalty.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from .._inputs.arrays import Array, Floats, to_device, to_host
from .._inputs.blocks import map_blocks, split_rows, sum_blocks
from .._inputs.logits import log_softmax
from .._inputs.rowwise import at_least, pick, row_max, row_sum
from .._inputs.weights import take_weights, total_weight, weighted_sum
from .temperature import FLATTEST, LOWEST_LOGIT, Problem

# Log-probabilities below this enter the map as this, and keep the rest as it is. So a
# masked class stays impossible, and does not drag the others with it.
_LOWEST_FEATURE = -40.0
# A finite stand-in for -inf, which would turn a row of weight 0 into NaN.
_IMPOSSIBLE = -1e4

import os

_C = float(os.environ.get("C", 1))
_RHO = float(os.environ.get("RHO", 1))
_OFF = float(os.environ.get("OFF", 1))
_V = float(os.environ.get("V", 1))


@dataclass(frozen=True)
class LinearFit:
    """A fitted map. `coef` has shape (K,), for a diagonal one, or (K, K)."""

    coef: Floats
    intercept: Floats
    #: Whether the common scale fell to 0: the scores rank no better than chance.
    is_flat: bool = False


def default_alpha(n_classes: int, n_rows: float) -> float:
    """Return the penalty on the mean NLL that suits this many classes and rows."""
    return _C * n_classes**_RHO / n_rows


def identity_map(n_classes: int, *, full: bool) -> LinearFit:
    """Return the map that leaves temperature scaling as it is."""
    return LinearFit(
        np.eye(n_classes) if full else np.ones(n_classes), np.zeros(n_classes)
    )


def apply_map(block: Array, coef: Floats, intercept: Floats) -> Array:
    """Map temperature-scaled logits; each row's largest is 0, before and after."""
    features, rest = _split_features(block, full=coef.ndim == 2)
    return _mapped(features, rest, coef, intercept)


def fit_linear(
    problem: Problem, temperature: float, alpha: float, *, full: bool
) -> LinearFit:
    """Minimise the mean NLL plus `alpha` / 2 times the squared departures."""
    objective = _Objective(problem, temperature, alpha, full)
    # In units where the curvature is about 1, L-BFGS needs few steps.
    unit = 1 / np.sqrt(objective.curvature())
    lowest = np.full(len(unit), -np.inf)
    lowest[0] = (1 / FLATTEST - 1) / unit[0]

    def scaled(point: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(point * unit)
        return loss, gradient * unit

    result = minimize(
        scaled,
        np.zeros(len(unit)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest, np.inf),
        options={"ftol": 1e-8, "gtol": 1e-6, "maxiter": 500},
    )
    return LinearFit(
        *objective.unpack(result.x * unit), is_flat=result.x[0] <= lowest[0]
    )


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
    coef, intercept = (
        to_device(a, features, features.dtype) for a in (coef, intercept)
    )
    if coef.ndim == 1:
        logits = features * coef
    else:
        # This order keeps a block that is laid out by columns so.
        logits = (coef @ features.T).T
    logits += intercept
    if rest is not None:
        logits += rest
    logits -= row_max(logits)[:, None]
    return logits


class _Objective:
    """The penalised NLL of [common scale - 1, intercepts, departures], on the host."""

    def __init__(
        self, problem: Problem, temperature: float, alpha: float, full: bool
    ) -> None:
        self.problem, self.full = problem, full
        self.n_classes = n_classes = problem.logits.n_classes
        self.total = total_weight(problem.weights, len(problem.truth))
        self.blocks = split_rows(problem.logits.scores)

        def read(rows: slice) -> tuple[int, tuple[Floats, Any]]:
            block = to_host(problem.logits.read(rows, 1 / temperature))
            features, rest = _split_features(block, full=full)
            # Half precision keeps the fit within twice the input's size.
            kept = (
                at_least(rest, _IMPOSSIBLE).astype(np.float16) if rest.any() else None
            )
            return rows.start, (features, kept)

        self.features = dict(map_blocks(read, self.blocks))
        # The rows say nothing of a class that they lack, so it is kept out of the fit
        # rather than pushed to probability 0.
        present = np.bincount(problem.truth, problem.weights, n_classes) > 0
        self.mask = np.where(present, 0.0, _IMPOSSIBLE)

        # Each class hears the other classes' inputs as departures from their means.
        self.centre = np.zeros((n_classes, n_classes)) if full else np.zeros(n_classes)
        ridge = np.ones_like(self.centre) * _V
        if full:
            others = 1 - np.eye(n_classes)
            mean = self._mean(
                lambda x, weights: np.array(
                    [
                        _weigh(x, weights).sum(axis=0, dtype=np.float64),
                        _weigh(x * x, weights).sum(axis=0, dtype=np.float64),
                    ]
                )
            )
            self.centre = others * mean[0]
            ridge = ridge * (1 - others) + others * _OFF * (n_classes - 1)
        self.penalty = alpha * np.concatenate(([0], np.ones(n_classes), ridge.ravel()))

    def unpack(self, point: Floats) -> tuple[Floats, Floats]:
        """Return the `coef` and `intercept` of a point."""
        scale, intercept, departures = np.split(point, [1, 1 + self.n_classes])
        departures = departures.reshape(self.centre.shape)
        if not self.full:
            return departures + 1 + scale, intercept
        coef = departures + (1 + scale) * np.eye(self.n_classes)
        return coef, intercept - (departures * self.centre).sum(axis=1)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        coef, intercept = self.unpack(point)

        def visit(rows: slice) -> Floats:
            features, proba, loss = self._forward(rows, coef, intercept)
            weights = take_weights(self.problem.weights, rows)
            proba[np.arange(len(proba)), self.problem.truth[rows]] -= 1
            return np.append(
                weighted_sum(loss, weights),
                self._backward(_weigh(proba, weights), features),
            )

        sums = self._sum(visit)
        by_intercept, by_coef = (
            sums[1 : 1 + self.n_classes],
            sums[1 + self.n_classes :].reshape(coef.shape),
        )
        by_scale = np.trace(by_coef) if self.full else by_coef.sum()
        if self.full:
            by_coef = by_coef - by_intercept[:, None] * self.centre
        pull = self.penalty * point
        gradient = np.concatenate(([by_scale], by_intercept, by_coef.ravel())) + pull
        return sums[0] + (pull * point).sum() / 2, gradient

    def curvature(self) -> Floats:
        """Return about the diagonal of the Hessian at the start."""
        start = identity_map(self.n_classes, full=self.full)

        def visit(rows: slice) -> Floats:
            features, proba, _ = self._forward(rows, start.coef, start.intercept)
            spread = _weigh(
                proba * (1 - proba), take_weights(self.problem.weights, rows)
            )
            return np.array(
                [self._backward(spread, features), self._backward(spread, features**2)]
            )

        first, second = self._sum(visit)
        by_intercept = first[: self.n_classes]
        linear, square = (
            s[self.n_classes :].reshape(self.centre.shape) for s in (first, second)
        )
        by_scale = np.trace(square) if self.full else square.sum()
        if self.full:
            square = (
                square
                - 2 * self.centre * linear
                + self.centre**2 * by_intercept[:, None]
            )
        return (
            np.abs(np.concatenate(([by_scale], by_intercept, square.ravel())))
            + self.penalty
            + 1e-12
        )

    def _forward(
        self, rows: slice, coef: Floats, intercept: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the features, the probabilities and the loss of some rows."""
        features, rest = self.features[rows.start]
        logits = _mapped(features, rest, coef, intercept + self.mask)
        true_logit = pick(logits, self.problem.truth[rows])
        proba = np.exp(np.maximum(logits, LOWEST_LOGIT / 2, out=logits), out=logits)
        total = row_sum(proba)
        proba /= total[:, None]
        return features, proba, np.log(total) - true_logit

    def _backward(self, by_logit: Floats, features: Floats) -> Floats:
        """Turn derivatives by the logits into ones by the intercept and by `coef`."""
        by_coef = (
            by_logit.T @ features
            if self.full
            else np.einsum("ij,ij->j", by_logit, features)
        )
        return np.concatenate((by_logit.sum(axis=0), by_coef.ravel()), dtype=np.float64)

    def _mean(self, function: Any) -> Floats:
        return self._sum(
            lambda rows: function(
                self.features[rows.start][0], take_weights(self.problem.weights, rows)
            )
        )

    def _sum(self, visit: Any) -> Floats:
        # The full map's products are already threaded, by BLAS.
        sums = (
            sum(map(visit, self.blocks))
            if self.full
            else sum_blocks(visit, self.blocks)
        )
        return sums / self.total


def _weigh(block: Floats, weights: Floats | None) -> Floats:
    return block if weights is None else block * weights.astype(block.dtype)[:, None]
