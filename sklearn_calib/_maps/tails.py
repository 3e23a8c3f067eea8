"""Keep the order of tiny probabilities, such as those of naive Bayes.

They would mislead one temperature, whose floor therefore hides them. A curve can learn
from them.
"""

from dataclasses import replace

import numpy as np

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, namespace, to_host
from .._arrays.rowwise import row_max
from .._inputs.logits import Logits
from .._inputs.weights import take_weights
from .scale import TemperatureFit, fit_temperature

#: This keeps the log of 0 finite, and ties no probabilities that differ.
TINY_FLOOR = 1e-300
_TINY = 1e-12
_TINY_FOR_FLOAT32 = 1e-37


def with_tails(fit: TemperatureFit) -> TemperatureFit:
    """Return the fit with its floor at the least probability, if that is tiny."""
    problem, logits = fit.problem, fit.problem.logits
    if logits.floor is None or fit.outcome != "minimum":
        return fit

    def least_positive(span: slice) -> float:
        proba = to_host(logits.probabilities(span))
        weights = take_weights(problem.weights, span)
        proba = proba if weights is None else proba[weights > 0]
        return float(np.where(proba > 0, proba, 1).min(initial=1))

    least = min(map_blocks(least_positive, split_rows(logits.scores)))
    if least >= min(logits.floor, _TINY):
        return fit
    logits = replace(logits, floor=max(least, TINY_FLOOR))
    return fit_temperature(replace(problem, logits=logits), has_probabilities=True)


def read_tails(values: Array, floor: float, span: slice, scale: float = 1.0) -> Array:
    """Read as `Logits` does, with a floor that float32 might round to 0."""
    if not 0 < floor < _TINY_FOR_FLOAT32:
        return Logits(values, floor or None).read(span, scale)
    proba = Logits(values).probabilities(span)
    xp = namespace(proba)
    logs = xp.log(xp.astype(proba, xp.float64, copy=False) + floor)
    return xp.astype((logs - row_max(logs)[:, None]) * scale, proba.dtype, copy=False)
