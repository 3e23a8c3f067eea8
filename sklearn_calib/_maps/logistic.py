"""Logistic regression on a few terms, by Newton's method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.blocks import sum_blocks
from .._arrays.libraries import Floats
from .._inputs.weights import Weights, take_weights, weighted_sum

_EPSILON = np.finfo(np.float64).eps
_MAX_STEPS = 200
# The temporaries of this many rows stay in the core's own cache.
_BLOCK_ROWS = 2**14


@dataclass(frozen=True)
class LogisticFit:
    """Coefficients, and the objective with its derivatives at them."""

    coef: Floats
    #: The weighted sum of the rows' losses, plus the penalty.
    loss: float
    gradient: Floats
    hessian: Floats


def log_odds(proba: Floats) -> Floats:
    """Return the logit of each probability, clipped at float64's epsilon as NLL is."""
    clipped = np.clip(proba, _EPSILON, 1 - _EPSILON, dtype=np.float64)
    return np.log(clipped / (1 - clipped))


def fit_logistic(
    terms: Floats,
    outcomes: NDArray[Any],
    weights: Weights = None,
    *,
    offset: Floats | None = None,
    precision: Floats | None = None,
    start: Floats | None = None,
) -> LogisticFit:
    """Fit ``logit P(outcome) = offset + coef @ terms``.

    `terms` has shape (n_terms, n_rows), and an intercept is a row of ones. `outcomes`
    are flags or frequencies. `precision` is that of a Gaussian prior around 0 for each
    coefficient. Where the outcomes are separated and there is no prior, the
    coefficients end large but finite.
    """
    n_terms, n_rows = terms.shape
    penalty = np.zeros(n_terms) if precision is None else precision
    spans = [slice(i, i + _BLOCK_ROWS) for i in range(0, n_rows, _BLOCK_ROWS)]

    def evaluate(coef: Floats) -> LogisticFit:
        def visit(span: slice) -> Floats:
            logits = coef @ terms[:, span]
            if offset is not None:
                logits += offset[span]
            return _sum_rows(
                terms[:, span], logits, outcomes[span], take_weights(weights, span)
            )

        sums = sum_blocks(visit, spans)
        return LogisticFit(
            coef,
            float(sums[0] + penalty @ coef**2 / 2),
            sums[1 : n_terms + 1] + penalty * coef,
            sums[n_terms + 1 :].reshape(n_terms, n_terms) + np.diag(penalty),
        )

    fit = evaluate(np.zeros(n_terms) if start is None else start)
    negligible = 1e-15 * fit.loss
    step = _newton_step(fit)
    for _ in range(_MAX_STEPS):
        if fit.gradient @ step <= 1e-3 * negligible:
            break
        trial = evaluate(fit.coef - step)
        # Near the optimum, rounding in the loss exceeds what a step gains.
        if trial.loss <= fit.loss + 100 * negligible:
            fit, step = trial, _newton_step(trial)
        else:
            step = step / 4
    return fit


def _sum_rows(
    terms: Floats, logits: Floats, outcomes: NDArray[Any], weights: Weights
) -> Floats:
    """Return the loss, its gradient and its Hessian, joined in one vector."""
    odds = np.exp(np.maximum(-np.abs(logits), -700))
    rarer = odds / (1 + odds)
    # Measured from the likelier outcome, a tiny residual keeps its digits.
    misses = np.subtract(~np.signbit(logits), outcomes, dtype=np.float64)
    loss = weighted_sum(np.log1p(odds) + misses * logits, weights)
    residuals = misses - np.copysign(rarer, logits)
    variances = rarer * (1 - rarer)
    if weights is not None:
        residuals *= weights
        variances *= weights
    hessian = (terms * variances) @ terms.T
    return np.concatenate(([loss], terms @ residuals, hessian.ravel()))


def _newton_step(fit: LogisticFit) -> Floats:
    """Return Newton's step, shortened where a flat loss would make it enormous."""
    step = np.linalg.lstsq(fit.hessian, fit.gradient)[0]
    longest = 10 * (1 + np.abs(fit.coef).max())
    return step / max(np.abs(step).max() / longest, 1)
