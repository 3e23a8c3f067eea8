"""Warn of faults that are left after a temperature, and that another map repairs."""

import numpy as np
from scipy.special import gammainc, gammaincc

from .._arrays.blocks import split_rows, sum_blocks
from .._arrays.libraries import Flags, Floats, namespace, to_device, to_host
from .._inputs.labels import Classes
from .._inputs.logits import softmax
from .._inputs.warn import warn
from .._inputs.weights import take_weights, total_weight
from .scale import Problem, TemperatureFit

_FALSE_ALARM_RATE = 1e-3
_ADVICE = "One temperature cannot repair that: use SplineScaler, or VectorScaler."


def warn_of_bias(fit: TemperatureFit, classes: Classes | None) -> None:
    """Warn if a class's predicted share is off by half or more, beyond noise."""
    problem = fit.problem
    truth, weights, n_classes = problem.truth, problem.weights, problem.logits.n_classes
    total = total_weight(weights, len(truth))
    observed = np.bincount(truth, weights, n_classes) / total
    # The share that one independent row makes up, in each class's count.
    unit = np.full(n_classes, problem.repeats / total)
    if weights is not None:
        squares = np.bincount(truth, weights * weights, n_classes) / total
        unit *= np.maximum(squares / np.maximum(observed, 1e-300), squares.sum())

    predicted = fit.shares
    if predicted is None and (sample := problem.sample()):
        # A sample clears most fits, at a small part of the cost of one more pass.
        guess = _predicted_shares(sample, fit.temperature)
        error = np.sqrt(np.minimum(guess, observed) / len(sample.truth))
        nearer = observed.clip(guess - error, guess + error)
        if not _are_off(nearer, observed, unit, 0.3).any():
            return
    if predicted is None:
        predicted = _predicted_shares(problem, fit.temperature)
    are_off = _are_off(predicted, observed, unit, 0.5)
    if are_off.any():
        ratios = np.maximum(predicted, 1e-300) / np.where(are_off, observed, 1)
        worst = np.argmax(np.abs(np.log(ratios)) * are_off)
        name = int(worst) if classes is None else classes.tolist()[worst]
        warn(
            f"After scaling, class {name!r} is still predicted for "
            f"{100 * predicted[worst]:.3g}% of the rows, against a true "
            f"{100 * observed[worst]:.3g}%, as after resampling or class weights. "
            f"{_ADVICE}"
        )


def warn_of_ceiling(fit: TemperatureFit) -> None:
    """Warn if margins of one sign keep a class under 0.5 where it is more likely."""
    problem = fit.problem
    if problem.logits.floor is not None or problem.logits.scores.ndim == 2:
        return
    margins = to_host(problem.logits.scores)
    if margins.max() > 0:
        return
    surest = problem.truth[margins >= np.quantile(margins, 0.9, method="higher")]
    if surest.mean() > 0.5 + 1.5 / np.sqrt(len(surest)):
        warn(
            "No margin is above 0, so no probability can rise above 0.5, yet "
            f"{surest.mean():.0%} of the surest rows are of the positive class. "
            f"{_ADVICE} If these are log-probabilities, apply exp and pass them as "
            "probabilities."
        )


def _predicted_shares(problem: Problem, temperature: float) -> Floats:
    total = total_weight(problem.weights, len(problem.truth))

    def visit(span: slice) -> Floats:
        proba = softmax(problem.logits.read(span, 1 / temperature))
        weights = take_weights(problem.weights, span)
        if weights is not None:
            proba = proba * to_device(weights / total, proba)[:, None]
        return to_host(namespace(proba).sum(proba, axis=0)).astype(np.float64)

    sums = sum_blocks(visit, split_rows(problem.logits.scores), heavy=True)
    return sums / sums.sum()


def _are_off(predicted: Floats, observed: Floats, unit: Floats, by: float) -> Flags:
    """Tell the classes that are off by this share of their size, by a Poisson test.

    A class that the rows lack is passed over, since no map could learn its share.
    """
    are_far = (np.abs(predicted - observed) >= by * observed) & (observed > 0)
    if not are_far.any():
        return are_far
    count, expected = observed / unit, predicted / unit
    tail = np.minimum(gammainc(count, expected), gammaincc(count + 1, expected))
    return are_far & (tail < _FALSE_ALARM_RATE / len(observed))
