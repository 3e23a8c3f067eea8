"""Choose the lowest confidence to accept, so that the error rate is provably low."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import betainc

from .._arrays.libraries import Floats
from .._metrics.rows import Event
from .._metrics.selective import accumulate_errors

# How much larger each starting point's set of rows is than the one before.
_GROWTH = 2


def rows_needed(max_risk: float, error_probability: float) -> int:
    """Return the fewest rows, all of them right, that can certify `max_risk`."""
    return math.ceil(math.log(error_probability) / math.log1p(-max_risk))


def threshold_for_coverage(errors: Event, coverage: float) -> float:
    """Return the highest threshold that accepts at least this share of the rows."""
    thresholds, accepted, _ = accumulate_errors(errors)
    return float(thresholds[np.searchsorted(accepted / accepted[-1], coverage - 1e-12)])


def certify_threshold(
    errors: Event, max_risk: float, error_probability: float
) -> float:
    """Return the lowest threshold whose risk is shown to be at most `max_risk`, or inf.

    Exact binomial tests run from the surest rows down, until one fails. Lest an early
    mistake end the search, it also starts afresh at sizes that are fixed beforehand.
    The starts share `error_probability`, and a run that reaches the next start hands
    its share on (the fallback procedure), so the total never exceeds it.
    """
    thresholds, accepted, wrong = accumulate_errors(errors)
    size = accepted
    if errors.weights is not None:
        squared = Event(errors.confidence, errors.happened, errors.weights**2)
        size = accepted**2 / accumulate_errors(squared)[1]
    mistakes = size * np.minimum(wrong / accepted, 1)
    starts, share = _starting_points(size.max(), max_risk, error_probability)
    first_tests = np.searchsorted(np.maximum.accumulate(size), starts - 1e-9).tolist()

    best, level = math.inf, 0.0
    for first, stop in pairwise([*first_tests, len(size)]):
        level += share
        run = slice(first, stop)
        passed = _at_most(mistakes[run], size[run], max_risk) <= level
        n_passed = len(passed) if passed.all() else int(passed.argmin())
        if n_passed:
            best = float(thresholds[first + n_passed - 1])
        if n_passed < len(passed):
            level = 0.0
    return best


def _starting_points(
    n_rows: float, max_risk: float, error_probability: float
) -> tuple[Floats, float]:
    """Return the sizes at which runs of tests start, and the level that each gets."""
    ratio = n_rows / rows_needed(max_risk, error_probability)
    n_starts = max(int(math.log(ratio, _GROWTH)), 1)
    share = error_probability / n_starts
    starts = rows_needed(max_risk, share) * float(_GROWTH) ** np.arange(n_starts)
    return starts, share


def _at_most(mistakes: Floats, size: Floats, risk: float) -> Floats:
    """Return the chance of no more than `mistakes` in `size` rows at this risk."""
    return betainc(np.maximum(size - mistakes, 1e-12), mistakes + 1, 1 - risk)
