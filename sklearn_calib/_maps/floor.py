"""Choose the floor in ``log(p + floor)``, and the temperature that goes with it.

A forest that gives a class 0 means "less than one tree", not "impossible". With a tiny
floor, the few rows where that class was right would set the temperature for all. But
an option that a question does not have is impossible, and must stay nearly so.
"""

import math
from dataclasses import replace

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, Integers, namespace, to_host
from .._arrays.rowwise import pick, row_dot, row_max, row_sum
from .._inputs.logits import Logits, softmax
from .._inputs.weights import Weights
from .pooling import pool_equal_rows
from .scale import Problem, TemperatureFit, fit_temperature

_USUAL = 1e-12
_LARGEST_GUESS = 0.1
# By here log(p + floor) is linear in p, and a larger floor changes nothing.
_LINEAR = 1e4
# About the smallest normal float32, so that a floor works in either precision.
_SMALLEST = 1e-37
# Up to here, exp of a scaled logit is finite without a shift.
_SCALED_RANGE = (1e-4, 600.0)

#: The range of the logits before scaling, and after it.
_Ranges = tuple[float, float]


def fit_probabilities(
    proba: Array, truth: Integers, weights: Weights, repeats: float = 1.0
) -> TemperatureFit:
    """Fit a temperature to probabilities, with a floor that suits their zeros."""
    whole = Problem(Logits(proba, _USUAL), truth, weights, repeats)
    pooled = pool_equal_rows(whole)
    fit = _fit(pooled)
    if pooled is whole:
        return fit
    # Pooled rows have lost which class had which value.
    return replace(fit, problem=_with_floor(whole, fit.floor), shares=None)


def _fit(problem: Problem) -> TemperatureFit:
    has_zeros, least_positive, least_true = _survey_zeros(problem)
    if not has_zeros:
        return fit_temperature(problem, has_probabilities=True)
    floor = min(max(least_positive / 2, _USUAL), _LARGEST_GUESS)
    if least_true == 0:
        return _fit_both(problem, floor)
    fit = fit_temperature(_with_floor(problem, floor), has_probabilities=True)
    return _starve_zeros(fit) if least_true > _USUAL else fit


def _with_floor(problem: Problem, floor: float) -> Problem:
    return replace(problem, logits=replace(problem.logits, floor=floor))


def _survey_zeros(problem: Problem) -> tuple[bool, float, float]:
    """Return whether any value is 0, the least other, and a true class's least."""

    def visit(span: slice) -> tuple[bool, float, float]:
        block, weights = problem.logits.probabilities(span), problem.weights
        xp = namespace(block)
        counted = slice(None) if weights is None else weights[span] > 0
        lowest = -to_host(row_max(-block))[counted]
        has_zeros = not lowest.all()
        if has_zeros:
            lifted = block + xp.astype(block == 0, block.dtype)
            lowest = -to_host(row_max(-lifted))[counted]
        true = to_host(pick(block, problem.truth[span]))[counted]
        return has_zeros, lowest.min(initial=1), true.min(initial=1)

    blocks = map_blocks(visit, split_rows(problem.logits.scores))
    has_zeros, lowest, true = zip(*blocks, strict=True)
    return any(has_zeros), float(min(lowest)), float(min(true))


def _starve_zeros(fit: TemperatureFit) -> TemperatureFit:
    """Lower the floor until the zeros, which never came true, expect under one row."""
    while fit.outcome == "minimum" and fit.floor > _SMALLEST:
        expected = _share_of_zeros(fit) * fit.problem.n_rows
        if expected < 0.8:
            break
        floor = max(fit.floor * (0.5 / expected) ** max(fit.temperature, 1), _SMALLEST)
        fit = fit_temperature(
            _with_floor(fit.problem, floor),
            has_probabilities=True,
            start=fit.temperature,
        )
    return fit


def _share_of_zeros(fit: TemperatureFit) -> float:
    """Return the mean calibrated probability of the classes that were given 0."""
    logits = fit.problem.logits

    def per_row(span: slice) -> tuple[Array]:
        proba = softmax(logits.read(span, 1 / fit.temperature))
        is_zero = logits.probabilities(span) == 0
        return (row_dot(proba, namespace(proba).astype(is_zero, proba.dtype)),)

    return float(fit.problem.average(per_row)[0])


def _fit_both(problem: Problem, lowest: float) -> TemperatureFit:
    """Fit the floor, from `lowest` up, together with the temperature.

    The search is over two ranges, each the logit of p = 1 less that of p = 0: before
    scaling, ``log(1 + 1/floor)``, and after it. The best second range hardly depends on
    the first, whereas the best temperature, their ratio, does.
    """
    low = math.log1p(1 / _LINEAR), _SCALED_RANGE[0]
    high = math.log1p(1 / lowest), _SCALED_RANGE[1]
    point = min(high[0], 9.0), 3.5
    if sample := problem.sample():
        point = _minimise(sample, point, low, high, last_step=0.1)
    # Newton's method squares the error, so this last step leaves under 1e-6.
    before, after = _minimise(problem, point, low, high, last_step=1e-3)
    problem = _with_floor(problem, max(1 / math.expm1(before), lowest))
    if low[1] < after < high[1]:
        return TemperatureFit(before / after, problem, "minimum", 0)
    return fit_temperature(problem, has_probabilities=True)


def _minimise(
    problem: Problem, point: _Ranges, low: _Ranges, high: _Ranges, last_step: float
) -> _Ranges:
    """Return the point of least NLL within the bounds, by Newton's method."""
    best, least = point, math.inf
    for _ in range(100):
        loss, *derivatives = _derivatives(problem, *point)
        if loss > least + 1e-13:
            point = (point[0] + best[0]) / 2, (point[1] + best[1]) / 2
            continue
        best, least = point, loss
        point = _newton_point(best, derivatives, low, high)
        moves = abs(point[0] - best[0]) / max(best[0], 1), abs(point[1] / best[1] - 1)
        if max(moves) < last_step:
            return point
    return best


def _newton_point(
    point: _Ranges, derivatives: list[float], low: _Ranges, high: _Ranges
) -> _Ranges:
    """Return the least point of the quadratic model, within bounds and a fair reach."""
    (before, after), (by_before, by_after, a, b, c) = point, derivatives
    c = max(c, 1e-300)
    # The slope and curvature in the first range, where the second follows at its best.
    slope, curvature = by_before - by_after * b / c, abs(a - b * b / c)
    step = -slope / max(curvature, abs(slope) / (1 + before / 2), 1e-11)
    if abs(by_after) / c > after / 5 and low[1] < after < high[1]:
        # This far from the best temperature, the model says little about the floor.
        step = 0
    step = min(max(step, low[0] - before), high[0] - before)
    scaled = min(max(after - (by_after + b * step) / c, after / 8), after * 4)
    return before + step, min(max(scaled, low[1]), high[1])


def _derivatives(problem: Problem, before: float, after: float) -> tuple[float, ...]:
    """Return the NLL, its two derivatives by the ranges, and the three second ones."""
    scale, inverse_floor = after / before, math.expm1(before)

    def per_row(span: slice) -> tuple[Array, ...]:
        proba, truth = problem.logits.probabilities(span), problem.truth[span]
        xp = namespace(proba)
        proba = xp.astype(proba, xp.float64, copy=False)
        rise = proba * inverse_floor
        logs = xp.log1p(rise)
        # Now the derivative of `logs` by `before`; its own is rise - rise ** 2.
        rise = (rise + proba) / (rise + 1)
        scaled = xp.exp(logs * scale)
        total = row_sum(scaled)
        scaled /= total[:, None]
        by_log, by_rise = scaled * logs, scaled * rise
        log, mean_rise = row_sum(by_log), row_sum(by_rise)
        true_log, true_rise = pick(logs, truth), pick(rise, truth)
        square = row_dot(by_rise, rise)
        return (
            xp.log(total) - scale * true_log,
            log - true_log,
            mean_rise - true_rise,
            square - true_rise * true_rise,
            row_dot(by_log, logs) - log * log,
            row_dot(by_log, rise) - log * mean_rise,
            square - mean_rise * mean_rise,
        )

    loss, log, rise, square, log_variance, covariance, rise_variance = problem.average(
        per_row
    ).tolist()
    # The scaled logits are after * logs / before.
    by_before = (rise - log / before) / before
    spread = rise_variance - (2 * covariance - log_variance / before) / before
    both = by_before + scale * (covariance - log_variance / before) / before
    twice_before = scale * (rise - square - 2 * by_before + scale * spread)
    twice_after = log_variance / before**2
    return loss, after * by_before, log / before, twice_before, both, twice_after
