"""Split a proper score into what calibration could remove and what it could not."""

from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np
from scipy.special import entr

from .._arrays.libraries import ArrayLike, Floats, to_host
from .._arrays.rowwise import pick
from .._formats.stored import Stored
from .._inputs.layout import Layout
from .._inputs.logits import softmax
from .._inputs.options import check_choice
from .._inputs.weights import effective_size
from .._maps.floor import fit_probabilities
from .columns import map_classes
from .isotonic import draw_isotonic_steps, fit_isotonic
from .proper import brier_of, nll_of
from .reductions import surprise
from .rows import Event, Rows

# Shared among the classes, whose noise averages out in their sum.
_NOISE_DRAWS = 12
# Times the cube root of the rows. A fit has a few steps for each unit of that root, and
# bins that are not far narrower than its steps would hide noise.
_LEVELS = 60


@dataclass(frozen=True)
class ScoreDecomposition(Stored):
    """What `decompose_score` returns.

    Attributes
    ----------
    score : float
        The Brier score or NLL: ``miscalibration + refinement``.
    miscalibration : float
        What recalibrating on these same rows takes off the score.
    refinement : float
        What is left: ``uncertainty - discrimination``.
    discrimination : float
        How much better than the class frequencies the recalibrated model is.
    uncertainty : float
        The score of always predicting the class frequencies.
    noise_floor : float
        The `miscalibration` that a calibrated model would show on as many rows.

    Examples
    --------
    >>> from sklearn_calib import decompose_score
    >>> decompose_score([0, 1], [0.5, 0.5]).uncertainty
    0.25
    """

    score: float
    miscalibration: float
    refinement: float
    discrimination: float
    uncertainty: float
    noise_floor: float


def decompose_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    metric: Literal["brier", "nll"] = "brier",
    **layout: Unpack[Layout],
) -> ScoreDecomposition:
    """Split the Brier score or NLL into miscalibration, discrimination and uncertainty.

    Two classes are recalibrated by isotonic regression (CORP). With more, the Brier
    score is the sum of its one-against-rest parts, and NLL is split at what temperature
    scaling removes, which is a lower bound on its miscalibration. A fit to the same
    rows counts their noise as miscalibration, so compare that with `noise_floor`.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, **layout
        As in `expected_calibration_error`.
    metric : {"brier", "nll"}, default="brier"
        The score to split.

    Returns
    -------
    ScoreDecomposition
        The score and its parts.

    See Also
    --------
    compare_calibration : Whether one model is better calibrated than another.

    References
    ----------
    Dimitriadis, Gneiting and Jordan, PNAS 118, 2021.

    Examples
    --------
    Saying 10% and 90% where 20% and 80% are right costs 0.01 of a score of 0.17:

    >>> from sklearn_calib import decompose_score
    >>> y = [1, 0, 0, 0, 0] + [1, 1, 1, 1, 0]
    >>> parts = decompose_score(y, [0.1] * 5 + [0.9] * 5)
    >>> round(parts.score, 2), round(parts.miscalibration, 2)
    (0.17, 0.01)
    """
    check_choice("metric", metric, ("brier", "nll"))
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    n_classes = len(rows.predictions.classes)
    score = brier_of(rows) if metric == "brier" else nll_of(rows)
    if n_classes == 2:
        refinement, noise_floor = _isotonic_parts(
            rows.event("positive"), metric, _NOISE_DRAWS
        )
    elif metric == "brier":
        n_draws = max(_NOISE_DRAWS // n_classes, 2)
        parts = map_classes(
            lambda k, event: _isotonic_parts(event, metric, n_draws, seed=k),
            rows.predictions,
        )
        refinement, noise_floor = np.sum(parts, axis=0).tolist()
    else:
        refinement = _nll_after_scaling(rows)
        # Wilks: fitting one parameter to noise gains half a nat in all.
        noise_floor = 0.5 / effective_size(rows.weights, len(rows))
    refinement = min(refinement, score)
    uncertainty = base_rate_score(rows, metric)
    return ScoreDecomposition(
        score,
        score - refinement,
        refinement,
        uncertainty - refinement,
        uncertainty,
        noise_floor,
    )


def base_rate_score(rows: Rows, metric: Literal["brier", "nll"]) -> float:
    """Return the score of always predicting the class frequencies."""
    mass = np.bincount(rows.predictions.truth, rows.weights)
    shares = mass / mass.sum()
    if metric == "nll":
        return float(entr(shares).sum())
    return float(shares @ (1 - shares)) / (
        2 if len(rows.predictions.classes) == 2 else 1
    )


def _isotonic_parts(
    event: Event, metric: str, n_draws: int, seed: int = 0
) -> tuple[float, float]:
    """Return the score after isotonic regression, and the noise floor of its gain."""
    _, mass, fit = fit_isotonic(event)
    refinement = _expected_loss(fit, metric) @ mass / mass.sum()
    n_levels = round(
        _LEVELS * effective_size(event.weights, len(event.happened)) ** (1 / 3)
    )
    tally, drawn, steps, shares = draw_isotonic_steps(
        event, n_levels, n_draws, np.random.default_rng(seed)
    )
    stated = tally.confidence
    if metric == "brier":
        before = drawn * (1 - 2 * stated) + stated**2
    else:
        before = drawn * surprise(stated) + (1 - drawn) * surprise(1 - stated)
    gain = before @ tally.share - _expected_loss(steps, metric) @ shares
    return float(refinement), max(float(gain), 0.0)


def _expected_loss(chance: Floats, metric: str) -> Floats:
    """Return the mean loss of forecasting an event's true chance."""
    return (
        chance * (1 - chance) if metric == "brier" else entr(chance) + entr(1 - chance)
    )


def _nll_after_scaling(rows: Rows) -> float:
    predictions = rows.predictions
    fit = fit_probabilities(predictions.proba, predictions.truth, rows.weights)

    def losses(block: slice) -> tuple[Floats]:
        proba = softmax(fit.problem.logits.read(block, 1 / fit.temperature))
        true_class = to_host(pick(proba, predictions.truth[block])).astype(np.float64)
        return (surprise(true_class),)

    return float(fit.problem.average(losses)[0])
