"""Choose the floor in ``log(p + floor)``, and the temperature that goes with it.

A forest that gives a class 0 means "less than one tree", not "impossible". With a tiny
floor, the few rows where that class was right would set the temperature for all.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, Floats, Integers, namespace, to_host
from .._arrays.rowwise import at_least, pick, row_dot, row_max, row_sum
from .._inputs.logits import Logits
from .._inputs.weights import Weights
from .scale import LOWEST_LOGIT, Problem, TemperatureFit, fit_temperature

_SMALLEST = 1e-12
_LARGEST_GUESS = 0.1
# By here log(p + floor) is linear in p, and a larger floor changes nothing.
_LINEAR = 1e6


def fit_probabilities(
    proba: Array, truth: Integers, weights: Weights, repeats: float = 1.0
) -> TemperatureFit:
    """Fit a temperature to probabilities, with a floor that suits their zeros."""
    floor, true_class_got_zero = _survey_zeros(proba, truth, weights)
    problem = Problem(Logits(proba, floor), truth, weights, repeats)
    if not true_class_got_zero:
        return fit_temperature(problem, has_probabilities=True)
    floor, temperature = _fit_both(problem, floor)
    problem = replace(problem, logits=Logits(proba, floor))
    return fit_temperature(problem, has_probabilities=True, start=temperature)


def _survey_zeros(
    proba: Array, truth: Integers, weights: Weights
) -> tuple[float, bool]:
    """Return the lowest sensible floor, and whether a true class got exactly 0."""

    def visit(span: slice) -> tuple[bool, float, bool]:
        block = Logits(proba).probabilities(span)
        xp = namespace(block)
        counted = slice(None) if weights is None else weights[span] > 0
        lowest = -to_host(row_max(-block))[counted]
        if lowest.all():
            return False, lowest.min(initial=1), False
        lifted = block + xp.astype(block == 0, block.dtype)
        lowest = -to_host(row_max(-lifted))[counted]
        return True, lowest.min(), not to_host(pick(block, truth[span]))[counted].all()

    has_zero, lowest, missed = zip(*map_blocks(visit, split_rows(proba)), strict=True)
    if not any(has_zero):
        return _SMALLEST, False
    return min(max(float(min(lowest)) / 2, _SMALLEST), _LARGEST_GUESS), any(missed)


def _fit_both(problem: Problem, lowest: float) -> tuple[float, float]:
    """Return the floor, from `lowest` up, and the temperature of least NLL.

    The search is over the logs of the floor and of the *span*, the scaled logit of
    p = 1 less that of p = 0. The best span hardly depends on the floor; T does.
    """
    bounds = [(math.log(lowest), math.log(_LINEAR)), (-12.0, 8.0)]
    point = np.array([math.log(max(lowest, 1e-4)), 2.0])
    for part in filter(None, (problem.sample(), problem)):
        point = minimize(
            _loss_and_gradient,
            point,
            args=(part,),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-9, "gtol": 1e-6},
        ).x
    floor = max(math.exp(point[0]), lowest)
    return floor, math.log1p(1 / floor) / math.exp(point[1])


def _loss_and_gradient(point: Floats, problem: Problem) -> tuple[float, Floats]:
    floor, span = math.exp(point[0]), math.exp(point[1])
    full = math.log1p(1 / floor)
    scale = span / full

    def per_row(span: slice) -> tuple[Array, ...]:
        proba, truth = (
            problem.logits.probabilities(span),
            problem.truth[span],
        )
        xp = namespace(proba)
        logits = xp.log1p(proba / floor)
        logits -= row_max(logits)[:, None]
        logits *= scale
        terms = xp.exp(at_least(logits, LOWEST_LOGIT))
        total, true_logit = row_sum(terms), pick(logits, truth)
        # Minus the derivative of log1p(p / floor) by log(floor).
        pull = proba / (proba + floor)
        return (
            xp.log(total) - true_logit,
            row_dot(terms, logits) / total - true_logit,
            row_dot(terms, pull) / total - pick(pull, truth),
        )

    loss, by_span, by_pull = problem.average(per_row)
    by_floor = by_span / (full * (1 + floor)) - scale * by_pull
    return loss, np.array([by_floor, by_span])
