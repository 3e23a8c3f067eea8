"""What a validation of a risk model reports: O/E, the intercept and the slope."""

import math
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from scipy.special import expit, logit

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import Layout
from .._inputs.warn import warn
from .._inputs.weights import weighted_mean, weighted_sum
from .._maps.logistic import LogisticFit, fit_logistic, log_odds
from .rows import Confidence, Event, Rows

# Log-odds that differ by no more than this differ by rounding.
_SAME_LOGIT = 1e-9


def observed_expected_ratio(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence: Confidence = "auto",
    **layout: Unpack[Layout],
) -> float:
    """Compute the number of events over the sum of their probabilities (O/E).

    Above 1 the model under-predicts, and below 1 it over-predicts. Unlike ECE, the
    ratio does not shrink as the event gets rarer.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence, **layout
        As in `expected_calibration_error`.

    Returns
    -------
    float
        The ratio, 0 or more. If every probability is 0, it is infinite where an event
        happened, and otherwise NaN with a warning.

    See Also
    --------
    calibration_intercept : The same fault, as a shift of the log-odds.
    calibration_interval : Its limits, with ``metric="oe_ratio"``.

    Examples
    --------
    Two events were expected, and three happened:

    >>> from sklearn_calib import observed_expected_ratio
    >>> observed_expected_ratio([1, 1, 1, 0], [0.5, 0.5, 0.75, 0.25])
    1.5
    """
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    ratio = ratio_of(rows.event(confidence))
    if math.isnan(ratio):
        warn("The ratio is undefined: no event happened, and none was expected.")
    return ratio


def calibration_intercept(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence: Confidence = "auto",
    **layout: Unpack[Layout],
) -> float:
    """Compute the shift of the log-odds that fits best (calibration in the large).

    It is the maximum-likelihood a in ``logit P(event) = a + logit p``, with the slope
    held at 1. Above 0 the model under-predicts. Probabilities of 0 and 1 are clipped at
    float64's epsilon, as for NLL, which makes their log-odds -36.04 and 36.04.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence, **layout
        As in `expected_calibration_error`.

    Returns
    -------
    float
        The intercept: -inf if the event never happened, and inf if it always did.

    See Also
    --------
    calibration_slope : Whether the probabilities are too extreme.
    observed_expected_ratio : The same fault, as a ratio.
    calibration_interval : Its limits, with ``metric="intercept"``.

    Examples
    --------
    The stated odds are 1 to 1 and the observed ones 3 to 1, so it is ln 3:

    >>> from sklearn_calib import calibration_intercept
    >>> round(calibration_intercept([1, 1, 1, 0], [0.5] * 4), 4)
    1.0986
    """
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    return intercept_of(rows.event(confidence))


def calibration_slope(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence: Confidence = "auto",
    **layout: Unpack[Layout],
) -> float:
    """Compute the factor on the log-odds that fits best.

    It is the maximum-likelihood b in ``logit P(event) = a + b logit p``. Under 1 the
    probabilities are too extreme, and above 1 too timid. Probabilities of 0 and 1 are
    clipped at float64's epsilon, as for NLL. Their log-odds of -36.04 and 36.04 hardly
    matter where they are right, and pull the slope far down where they are wrong.

    Parameters
    ----------
    y_true, y_proba, labels, pos_label, sample_weight, confidence, **layout
        As in `expected_calibration_error`.

    Returns
    -------
    float
        The slope. It is inf if no event has a lower probability than any other row
        (separation), and -inf if none has a higher one. With only one outcome or only
        one probability it is NaN, with a warning.

    See Also
    --------
    calibration_intercept : Whether the probabilities are too high or too low.
    calibration_interval : Its limits, with ``metric="slope"``.

    Examples
    --------
    Odds of 9 to 1 were stated where 3 to 1 are right, so the log-odds should be halved:

    >>> from sklearn_calib import calibration_slope
    >>> round(calibration_slope([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4), 4)
    0.5
    """
    rows = Rows.read(y_true, y_proba, labels, pos_label, sample_weight, **layout)
    slope = slope_of(rows.event(confidence))
    if math.isnan(slope):
        warn("The slope is undefined: it needs both outcomes, and two probabilities.")
    return slope


def ratio_of(event: Event) -> float:
    """Return observed over expected."""
    observed = weighted_sum(event.happened, event.weights)
    expected = weighted_sum(event.confidence, event.weights)
    return observed / expected if expected else math.inf * observed


def intercept_of(event: Event, rate: float | None = None) -> float:
    """Return the shift of the log-odds that makes the event's rate the expected one."""
    if rate is None:
        happened = event.counted().happened
        rate = 1.0 if happened.all() else weighted_mean(event.happened, event.weights)
    if not 0 < rate < 1:
        return math.inf if rate > 0 else -math.inf
    logits = log_odds(event.confidence)
    expected = np.float64(weighted_mean(event.confidence, event.weights))
    fit = fit_logistic(
        np.ones((1, len(logits))),
        np.broadcast_to(rate, logits.shape),
        event.weights,
        offset=logits,
        start=np.array([logit(rate) - log_odds(np.array(expected))]),
    )
    return float(fit.coef[0])


def slope_of(event: Event) -> float:
    """Return the calibration slope: infinite under separation, and NaN if undefined."""
    return Recalibration.of(event.counted()).slope


@dataclass(frozen=True)
class Recalibration:
    """The logistic regression of an event on its log-odds. No row may have weight 0."""

    #: A row of ones, and the log-odds standardised so that the fit is well conditioned.
    terms: Floats
    fit: LogisticFit
    #: The standard deviation of the log-odds.
    scale: float
    slope: float

    @classmethod
    def of(cls, event: Event) -> "Recalibration":
        """Fit it. Where the slope is not finite, the fit still minimises the loss."""
        logits = log_odds(event.confidence)
        centre, scale = float(logits.mean()), float(logits.std())
        terms = np.ones((2, len(logits)))
        varies = np.ptp(logits) > _SAME_LOGIT
        terms[1] = (logits - centre) / scale if varies else 0
        start = np.array([centre, scale * varies])
        fit = fit_logistic(terms, event.happened, event.weights, start=start)
        hits, misses = logits[event.happened], logits[~event.happened]
        if not (varies and len(hits) and len(misses)):
            slope = math.nan
        elif hits.min() >= misses.max() - _SAME_LOGIT:
            slope = math.inf
        elif hits.max() <= misses.min() + _SAME_LOGIT:
            slope = -math.inf
        else:
            slope = float(fit.coef[1]) / scale
        return cls(terms, fit, scale, slope)

    @property
    def logits(self) -> Floats:
        """The recalibrated log-odds of each row."""
        return self.fit.coef @ self.terms

    @property
    def chance(self) -> Floats:
        """The recalibrated probability of each row."""
        return expit(self.logits)
