"""Find the temperature that minimises negative log-likelihood.

Call a class's distance below its row's top logit its *shortfall*. NLL is convex in
1/T, and is least where the shortfall that the scaled model expects equals the true
classes' mean shortfall. The first falls as 1/T rises, smoothly on a log-log scale.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from .._arrays.blocks import map_blocks, read_block, split_rows, sum_blocks
from .._arrays.libraries import (
    Array,
    Floats,
    Integers,
    host_view,
    namespace,
    to_device,
    to_host,
)
from .._arrays.rowwise import at_least, pick, row_dot, row_sum
from .._inputs.logits import Logits
from .._inputs.weights import (
    Weights,
    rows_represented,
    take_weights,
    total_weight,
    weighted_mean,
    weighted_sum,
)

#: exp of this is negligible, but not denormal in float32, which would be slow.
LOWEST_LOGIT = -80.0
# Halley's method cubes the error: after steps this small, about 1e-9 and 1e-6 are left.
# The second is for float32, and for so many rows that one more pass would be costly.
_LAST_STEP, _COARSE_LAST_STEP, _MANY_ROWS = 5e-4, 0.01, 50_000
#: The largest temperature, over the mean shortfall of the mistakes.
FLATTEST = 1e5
_MIN_SAMPLE = 500
# Half of the smallest mask in common use, since masks are added to logits.
_MASK = 5e3


@dataclass(frozen=True)
class Problem:
    """Logits with the column of each row's true class, and the rows' weights."""

    logits: Logits
    truth: Integers
    weights: Weights
    #: How many times each row appears, as it does in repeated folds.
    repeats: float = 1.0

    @property
    def n_rows(self) -> float:
        """How many independent rows the problem amounts to."""
        return rows_represented(self.weights, len(self.truth)) / self.repeats

    def sample(self) -> "Problem | None":
        """Return a few rows to take a first guess from, if that saves time."""
        n_rows = len(self.truth)
        step = min(n_rows // _MIN_SAMPLE, 64)
        weights = take_weights(self.weights, slice(None, None, max(step, 1)))
        if step < 4 or (weights is not None and not weights.any()):
            return None
        scores = host_view(self.logits.scores)[::step, ...]
        return Problem(replace(self.logits, scores=scores), self.truth[::step], weights)

    def average(self, per_row: Callable[[slice], tuple[Array, ...]]) -> Floats:
        """Return the weighted mean over all rows of each array of ``per_row(span)``."""

        def visit(span: slice) -> Floats:
            weights = take_weights(self.weights, span)
            return np.array([weighted_sum(to_host(v), weights) for v in per_row(span)])

        sums = sum_blocks(visit, split_rows(self.logits.scores), heavy=True)
        return sums / total_weight(self.weights, len(self.truth))

    def average_at_scale(
        self, per_row: Callable[[Array], tuple[Array, ...]], scale: float
    ) -> Floats:
        """Return the weighted means of ``per_row(block)``, for logits times `scale`."""
        return self.average(
            lambda span: per_row(at_least(self.logits.read(span, scale), LOWEST_LOGIT))
        )


@dataclass(frozen=True)
class TemperatureFit:
    """A temperature, and what its caller needs to know of how it was found."""

    temperature: float
    #: The problem as solved: with its floor, and weight 0 for rows left out.
    problem: Problem
    outcome: Literal["minimum", "no_mistakes", "chance"]
    n_left_out: int
    #: Each class's mean calibrated probability, if the search came by it.
    shares: Floats | None = None

    @property
    def floor(self) -> float:
        """What is added to probabilities before their log is taken; 0 for logits."""
        return self.problem.logits.floor or 0.0


def fit_temperature(
    problem: Problem, *, has_probabilities: bool, start: float | None = None
) -> TemperatureFit:
    """Fit T, leaving out rows whose true class is at -inf or masked.

    `has_probabilities` says that the scores have a confidence of their own.
    """
    problem, shortfall, n_left_out = _survey(problem)
    observed = weighted_mean(shortfall, problem.weights)
    if observed == 0:
        if problem.average_at_scale(lambda block: (row_sum(block),), 1.0)[0] == 0:
            return TemperatureFit(FLATTEST, problem, "chance", n_left_out)
        scale = _scale_without_mistakes(problem, has_probabilities)
        return TemperatureFit(1 / scale, problem, "no_mistakes", n_left_out)

    # Unlike the spread of all logits, this unit is not misled by masks such as -1e9.
    unit = observed / weighted_mean(shortfall > 0, problem.weights)
    lowest = -math.log(unit * FLATTEST)
    log_scale = -math.log(start or unit)
    if start is None and (sample := problem.sample()):
        guess, _ = _match_shortfall(sample, observed, log_scale, lowest, last_step=0.1)
        log_scale = guess if guess > lowest else log_scale
    row = read_block(problem.logits.scores, slice(0, 1))
    is_float32 = row.dtype == namespace(row).float32
    is_coarse = is_float32 or len(shortfall) > _MANY_ROWS
    last_step = _COARSE_LAST_STEP if is_coarse else _LAST_STEP
    log_scale, shares = _match_shortfall(
        problem, observed, log_scale, lowest, last_step
    )
    is_flat = log_scale < lowest + 1
    outcome: Literal["chance", "minimum"] = "chance" if is_flat else "minimum"
    return TemperatureFit(math.exp(-log_scale), problem, outcome, n_left_out, shares)


def _survey(problem: Problem) -> tuple[Problem, Floats, int]:
    """Check the scores, and return each true class's shortfall."""
    shortfall = np.empty(len(problem.truth))

    def visit(span: slice) -> None:
        block, largest = problem.logits.read_raw(span)
        shortfall[span] = 0 if largest is None else to_host(largest)
        shortfall[span] -= to_host(pick(block, problem.truth[span]))

    map_blocks(visit, split_rows(problem.logits.scores))
    if problem.logits.floor is not None:
        # Probabilities such as 0.1 + 0.2 and 0.3 are tied, and no mistake.
        shortfall[shortfall < 1e-14] = 0
    impossible = shortfall >= _least_mask(problem.logits, shortfall)
    if not impossible.any():
        return problem, shortfall, 0
    weights = np.ones(len(shortfall)) if problem.weights is None else problem.weights
    n_left_out = int(np.count_nonzero(weights[impossible]))
    weights = np.where(impossible, 0, weights)
    if not weights.any():
        raise ValueError(
            "The true class has a logit of -inf in every row, so there is nothing to "
            "fit. Are the columns in the order of the classes?"
        )
    shortfall[impossible] = 0
    return replace(problem, weights=weights), shortfall, n_left_out


def _least_mask(logits: Logits, shortfall: Floats) -> float:
    """Return the shortfall from which a true class counts as masked.

    Networks mask a class with -1e4 or -1e9 in place of -inf. Such a value is a mask,
    and not an extreme logit, if a wide empty gap parts it from the logits of most rows.
    """
    if shortfall.max() < _MASK:
        return math.inf

    def visit(span: slice) -> tuple[float, float, int]:
        below_top = -to_host(logits.read(span))
        is_far = below_top >= _MASK
        ordinary = np.where(is_far, 0, below_top).max(axis=1)
        nearest = below_top[is_far].min(initial=np.inf)
        return ordinary.max(), nearest, int(np.count_nonzero(ordinary))

    blocks = map_blocks(visit, split_rows(logits.scores))
    ordinary, far, counts = zip(*blocks, strict=True)
    has_gap = min(far) > 20 * max(ordinary) and sum(counts) > len(shortfall) / 2
    return _MASK if has_gap else math.inf


def _match_shortfall(
    problem: Problem, observed: float, log_scale: float, lowest: float, last_step: float
) -> tuple[float, Floats]:
    """Return log(1/T) by Halley's method, and the classes' shares just before it.

    Each step is kept inside a shrinking bracket.
    """
    low, high, reach = -math.inf, math.inf, 2.0
    for _ in range(200):
        scale = math.exp(log_scale)
        (mean, variance, third), shares = _cumulants(problem, scale)
        excess = math.log(max(-mean, 1e-300)) - log_scale - math.log(observed)
        if excess > 0:
            low = log_scale
        elif log_scale <= lowest:
            break
        else:
            high = log_scale

        step = math.copysign(math.inf, excess)
        if variance > 0:
            slope = variance / mean
            curvature = slope + third / mean - slope**2
            step = -excess / slope
            step /= min(max(1 + step * curvature / (2 * slope), 0.5), 2)
        if abs(step) < last_step:
            return max(log_scale + step, lowest), shares
        if abs(step) > reach:
            step, reach = math.copysign(reach, step), min(2 * reach, 16)
        log_scale = max(log_scale + step, lowest)
        if not low < log_scale < high:
            log_scale = (low + high) / 2
        if high - low < 1e-12:
            break
    return log_scale, shares


def _cumulants(problem: Problem, scale: float) -> tuple[Floats, Floats]:
    """Return the rows' mean cumulants under their softmax, and the classes' shares.

    The cumulants are the mean, the variance and the third one of the scaled logits.
    """
    weight = total_weight(problem.weights, len(problem.truth))

    def visit(span: slice) -> Floats:
        block = at_least(problem.logits.read(span, scale), LOWEST_LOGIT)
        weights = take_weights(problem.weights, span)
        terms = namespace(block).exp(block)
        inverse = 1 / row_sum(terms)
        shares = inverse
        if weights is not None:
            weights = weights * (len(problem.truth) / weight)
            shares = inverse * to_device(weights, block, block.dtype)
        shares = to_host(shares @ terms)
        terms *= block
        mean = row_sum(terms) * inverse
        terms *= block
        variance = row_sum(terms) * inverse - mean * mean
        third = row_dot(terms, block) * inverse - mean * (3 * variance + mean * mean)
        sums = [weighted_sum(to_host(v), weights) for v in (mean, variance, third)]
        return np.concatenate((sums, shares))

    sums = sum_blocks(visit, split_rows(problem.logits.scores), heavy=True)
    means = sums / len(problem.truth)
    return means[:3], means[3:]


def _scale_without_mistakes(problem: Problem, has_probabilities: bool) -> float:
    """Return the 1/T at which mean confidence is that of Laplace's rule of succession.

    NLL would fall for ever as T goes to 0.
    """
    doubt = 1 / (problem.n_rows + 2)
    if has_probabilities:
        floor = None if problem.logits.floor is None else 1e-30
        own = replace(problem, logits=replace(problem.logits, floor=floor))
        doubt = max(doubt, own.average_at_scale(_doubt, 1.0)[0])

    def excess(log_scale: float) -> float:
        return problem.average_at_scale(_doubt, math.exp(log_scale))[0] - doubt

    at_one = excess(0.0)
    direction = math.copysign(1, at_one)
    near = 0.0
    for distance in (1, 4, 16, 64):
        if excess(direction * distance) * at_one < 0:
            return math.exp(brentq(excess, near, direction * distance, xtol=1e-10))
        near = direction * distance
    # So many classes tie for the top that no temperature reaches the target.
    return 1.0


def _doubt(block: Array) -> tuple[Array]:
    """Return the probability that each row gives to classes below its top logit."""
    xp = namespace(block)
    terms = xp.exp(block)
    return (row_dot(terms, xp.astype(block < 0, block.dtype)) / row_sum(terms),)
