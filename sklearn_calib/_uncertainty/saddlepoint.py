"""Tail probabilities of a weighted sum of binomial counts, accurate far from the mean.

A normal approximation fails exactly where a report needs it: for rare events, and for
the tiny p-values that count among a thousand groups.
"""

import numpy as np
from scipy.special import ndtri_exp

from .._arrays.libraries import Floats
from .._metrics.tally import divide

_STEPS = 12


def tilt(
    mass: Floats, chance: Floats, direction: Floats, score: Floats
) -> tuple[Floats, Floats]:
    """Return the deviance of a positive `score`, and Wald's statistic beside it.

    Along the last axis, cells of this `mass` have hits with this `chance`, and `score`
    is the sum of `direction` times their excess hits. The log-odds move along
    `direction` until that score is expected. Any shorter move understates the
    deviance, so stopping early errs on the safe side.
    """
    odds_against = (1 - chance) / chance
    weighted = mass * direction
    target = score + np.vecdot(weighted, chance)
    step = low = np.zeros_like(score)
    high = np.full_like(score, np.inf)
    tolerance = 1e-8 * divide(
        score**2, np.vecdot(weighted * direction, chance * (1 - chance))
    )
    for i in range(_STEPS + 1):
        shift = step[..., None] * direction
        tilted = 1 / (1 + odds_against * np.exp(-shift.clip(-300, 300)))
        moved = weighted * tilted
        slope = target - moved.sum(axis=-1)
        curvature = np.vecdot(moved * (1 - tilted), direction)
        if i == _STEPS or (slope**2 <= tolerance * curvature).all():
            break
        low, high = np.where(slope > 0, step, low), np.where(slope < 0, step, high)
        # No cell's log-odds moves by more than 5 at first, which avoids overshooting.
        longest = 3 * step + divide(np.full_like(step, 5), abs(direction).max(axis=-1))
        newton = np.minimum(step + divide(slope, curvature), longest)
        is_inside = (low <= newton) & (newton <= high)
        step = np.where(is_inside, newton, (low + np.minimum(high, longest)) / 2)
    cumulant = np.vecdot(mass, np.logaddexp(np.log1p(-chance), np.log(chance) + shift))
    return 2 * (step * target - cumulant).clip(0), step**2 * curvature


def normal_score(deviance: Floats, wald: Floats) -> Floats:
    """Return the normal deviate with the same tail: Barndorff-Nielsen's r*.

    At the edge of what is possible, such as no event at all, r* breaks down and
    Chernoff's bound is exact, so the tail is never taken to be above that bound.
    """
    root = np.sqrt(deviance)
    # Near the mean the correction is a ratio of rounding errors, and does not matter.
    correction = np.log(divide(wald, deviance) + 1e-300) / (2 * np.maximum(root, 1))
    return np.maximum(root + correction, -ndtri_exp(-deviance / 2)).clip(0)
