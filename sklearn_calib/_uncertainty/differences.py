"""The noise in the difference between two models' metrics on the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from .._arrays.libraries import Floats
from .._inputs.weights import Weights
from .._maps.logistic import log_odds
from .._metrics.bins import check_binning
from .._metrics.gap_noise import GapNoise, gap_errors
from .._metrics.norms import binned_error
from .._metrics.partition import row_weights
from .._metrics.proper import row_losses
from .._metrics.reductions import surprise
from .._metrics.risk import Recalibration
from .._metrics.rows import Event, Rows
from .._metrics.sampling import tally_sample, tally_whole
from .._metrics.tally import Tally
from .margins import (
    MeanNoise,
    mean_noises,
    mistakes_size,
    typical_surprise,
    widest_interval,
)

#: A difference, its lower and upper limit, and its p-value.
Difference = tuple[float, float, float, float]

# Beyond this many standard errors, a p-value is reported as 0.
_FARTHEST = 20.0


def score_difference(
    a: Rows, b: Rows, metric: str, confidence_level: float
) -> Difference:
    """Compare the Brier score or NLL."""
    if metric == "brier":
        a, b = (rows.load("surprise", "squared_error") for rows in (a, b))
    right_a, right_b = (np.exp(-row_losses(rows, "nll")) for rows in (a, b))
    if metric == "nll":
        otherwise = surprise(1 - right_b) - surprise(1 - right_a)
    else:
        # With more than two classes, a mistake is an error in two columns.
        columns = 1 if len(a.predictions.classes) == 2 else 2
        otherwise = columns * (right_b**2 - right_a**2)
    differences = row_losses(b, metric) - row_losses(a, metric)
    unseen = _unseen(otherwise, 1 - (right_a + right_b) / 2, a.weights)
    size = mistakes_size(a, confidence_level)
    noises = mean_noises(differences, a.weights, a.predictions.clusters, unseen, size)
    return _summarise(noises, confidence_level)


def miscalibration_difference(
    a: Event, b: Event, confidence_level: float
) -> Difference:
    """Compare the NLL that a logistic recalibration would remove from each model."""
    a, b = a.counted(), b.counted()
    right_a, right_b = (
        np.where(e.happened, e.confidence, 1 - e.confidence) for e in (a, b)
    )
    otherwise = surprise(1 - right_b) - surprise(1 - right_a)
    unseen = _unseen(otherwise, 1 - (right_a + right_b) / 2, a.weights)
    size = float(tally_whole(a, confidence_level).size[0])
    noises = mean_noises(_gains(b) - _gains(a), a.weights, a.clusters, unseen, size)
    return _summarise(noises, confidence_level)


def _gains(event: Event) -> Floats:
    """Return the loss that recalibration takes off each row, less what is overfitting.

    A fit gains from noise too: on average, half of how far each row and its cluster
    move the row's own fitted log-odds, times its residual.
    """
    line = Recalibration.of(event)
    signs = np.where(event.happened, -1.0, 1.0)
    before, after = (
        np.logaddexp(0, signs * logits)
        for logits in (log_odds(event.confidence), line.logits)
    )
    scores = line.terms * (event.happened - line.chance)
    pulls = scores * row_weights(event)
    if event.clusters is not None:
        pulls = np.array(
            [np.bincount(event.clusters, p)[event.clusters] for p in pulls]
        )
    moves = np.linalg.pinv(line.fit.hessian) @ pulls
    return before - after - (scores * moves).sum(axis=0) / 2


def _unseen(otherwise: Floats, chance: Floats, weights: Weights) -> list[float]:
    """Return a typical difference, on each side, from outcomes that did not happen.

    If a rare outcome was not seen at all, the rows show no noise, and would seem to
    prove that the model which expected less of it is the better one.
    """
    expected = chance if weights is None else chance * weights
    return [side * typical_surprise(side * otherwise, expected) for side in (-1, 1)]


def _summarise(noises: list[MeanNoise], confidence_level: float) -> Difference:
    difference = noises[0].mean
    agree = all(noise.mean * difference > 0 for noise in noises)
    pvalue = max(noise.pvalue() for noise in noises) if agree else 1.0
    return difference, *widest_interval(noises, confidence_level), pvalue


@dataclass(frozen=True)
class _BinnedError:
    tally: Tally
    #: Each row's residual times the sign of its bin; the plug-in ECE is their mean.
    terms: Floats

    @classmethod
    def of(cls, event: Event, options: dict[str, Any]) -> "_BinnedError":
        binning = check_binning(options["n_bins"], options["strategy"])
        bins = binning.bins_for(event.confidence, event.weights)
        slots = bins.index(event.confidence)
        tally = tally_sample(event, slots, len(bins))
        signs = np.sign(tally.gap).take(slots)
        return cls(tally, signs * (event.happened - event.confidence))

    def understated(self, z: float) -> float:
        """Return how much the true ECE may exceed it because bins have the wrong sign.

        A gap within `z` standard errors of 0 may lie on the other side, where it adds
        to the ECE what `terms` subtract.
        """
        reach = (z * gap_errors(self.tally) - np.abs(self.tally.gap)).clip(0)
        return float(np.linalg.norm(2 * self.tally.share * reach))


def ece_difference(
    event_a: Event, event_b: Event, confidence_level: float, options: dict[str, Any]
) -> Difference:
    """Compare ECE, which has a kink wherever a bin's gap changes its sign."""
    event_a, event_b = event_a.counted(), event_b.counted()
    a, b = _BinnedError.of(event_a, options), _BinnedError.of(event_b, options)
    noises = mean_noises(b.terms - a.terms, event_a.weights, event_a.clusters)
    noise = max(noises, key=lambda noise: noise.standard_error)
    bias_a, bias_b = (float(GapNoise.of(side.tally).bias) for side in (a, b))

    def margin(z: float, bias: float, other: _BinnedError) -> float:
        """Return how far noise may have favoured the `other` model."""
        paired = noise.student_margin(z)
        return max(bias + paired, float(np.hypot(paired, other.understated(z))))

    z = float(ndtri((1 + confidence_level) / 2))
    low, high = noise.mean - margin(z, bias_b, a), noise.mean + margin(z, bias_a, b)
    bias, better = (bias_b, a) if noise.mean > 0 else (bias_a, b)

    def excess(z: float) -> float:
        return abs(noise.mean) - margin(z, bias, better)

    if not excess(1e-9) > 0:
        pvalue = 1.0
    elif excess(_FARTHEST) > 0:
        pvalue = 0.0
    else:
        pvalue = float(2 * ndtr(-brentq(excess, 1e-9, _FARTHEST, xtol=1e-9)))
    ece_a, ece_b = (binned_error(s.tally, debias=options["debias"]) for s in (a, b))
    difference = float(ece_b - ece_a)
    low, high = min(low, difference), max(high, difference)
    return difference, max(low, -1.0), min(high, 1.0), pvalue
