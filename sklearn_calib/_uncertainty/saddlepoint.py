"""Tail probabilities of a weighted sum of binomial counts, accurate far from the mean.

A normal approximation fails exactly where a report needs it: for rare events, and for
the tiny p-values that count among a thousand groups.
"""

import numpy as np
from scipy.special import ndtri_exp

from .._arrays.libraries import Floats
from .._metrics.tally import divide

_MAX_STEPS = 12


def normal_deviate(
    n_rows: Floats, chance: Floats, direction: Floats, score: Floats
) -> Floats:
    """Return the normal deviate that is passed as rarely as a positive `score`.

    Along the last axis, cells of `n_rows` have hits with this `chance`, and the score
    is the sum of `direction` times their excess hits. The deviate is
    Barndorff-Nielsen's r*, kept within bounds where that breaks down.
    """
    variance = np.vecdot(n_rows * direction**2, chance * (1 - chance))
    plain = divide(score, np.sqrt(variance))
    deviance, wald = _tilt(n_rows, chance, direction, score, 1e-8 * plain**2)
    root = np.sqrt(deviance)
    # Near the mean the correction is a ratio of rounding errors, and does not matter.
    correction = np.log(divide(wald, deviance) + 1e-300) / (2 * np.maximum(root, 1))
    # A cell of nearly impossible hits would make the correction far too large.
    deviate = np.minimum(root + correction, np.maximum(root, plain))
    # Chernoff's bound always holds, and is exact at the edge, as with no event at all.
    return np.maximum(deviate, -ndtri_exp(-deviance / 2)).clip(0)


def _tilt(
    n_rows: Floats, chance: Floats, direction: Floats, score: Floats, tolerance: Floats
) -> tuple[Floats, Floats]:
    """Move the log-odds along `direction` until `score` is expected.

    Return the deviance of that move, and Wald's statistic for it. Any other move has a
    lower deviance, so stopping Newton's method early errs on the safe side.
    """
    odds_against, weighted = (1 - chance) / chance, n_rows * direction
    target = score + np.vecdot(weighted, chance)
    # No cell's log-odds move by more than 5 at first, which avoids overshooting.
    first = 5 / np.maximum(np.abs(direction).max(axis=-1), 1e-100)
    step = low = np.zeros_like(score)
    high = np.full_like(score, np.inf)
    for i in range(_MAX_STEPS + 1):
        shift = step[..., None] * direction
        tilted = 1 / (1 + odds_against * np.exp(-shift.clip(-300, 300)))
        moved = weighted * tilted
        missing = target - moved.sum(axis=-1)
        curvature = np.vecdot(moved * (1 - tilted), direction)
        if i == _MAX_STEPS or (missing**2 <= tolerance * curvature).all():
            break
        low, high = np.where(missing > 0, step, low), np.where(missing < 0, step, high)
        longest = 3 * step + first
        newton = np.minimum(step + divide(missing, curvature), longest)
        is_inside = (low <= newton) & (newton <= high)
        step = np.where(is_inside, newton, (low + np.minimum(high, longest)) / 2)
    cumulant = np.vecdot(
        n_rows, np.logaddexp(np.log1p(-chance), np.log(chance) + shift)
    )
    return 2 * (step * target - cumulant).clip(0), step**2 * curvature
