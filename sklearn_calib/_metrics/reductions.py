"""Reduce one block of probabilities or logits to a few numbers for each row."""

from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import Array, Floats, Integers, namespace, to_host
from .._arrays.rowwise import (
    exp_in_place,
    is_row_argmax,
    pick,
    row_argmax,
    row_dot,
    row_max,
    row_sum,
    two_columns,
)
from .._inputs.logits import Logits
from .._inputs.predictions import Predictions
from .._inputs.probabilities import LARGEST_TIE, check_probabilities, read_with_largest

#: The largest probability, the positive class's, minus the log of the true class's, and
#: the row's part of the Brier score.
Field: TypeAlias = Literal["top_label", "positive", "surprise", "squared_error"]
#: An array for each field. With ``"top_label"`` comes ``"correct"``, its outcome.
Reduced: TypeAlias = dict[str, NDArray[Any]]

_EPSILON = np.finfo(np.float64).eps
#: What a probability of 0 for the true class costs.
WORST_SURPRISE = float(-np.log(_EPSILON))


def reduce_block(
    predictions: Predictions, span: slice, fields: Collection[Field]
) -> Reduced:
    """Check some rows, and return their `fields`. These may be float32, or views."""
    truth, positive = predictions.truth[span], predictions.positive
    if predictions.logits is not None:
        block, reduced = _from_logits(predictions, span, fields)
    elif predictions.proba.ndim == 1 and list(fields) == ["positive"]:
        return {"positive": to_host(check_probabilities(predictions.proba, span))}
    else:
        block, reduced = _from_probabilities(predictions, span, fields)
    if "positive" in fields:
        reduced["positive"] = to_host(block[:, positive])
    if "squared_error" in fields:
        reduced["squared_error"] = _squared_error(block, truth, positive)
    if "top_label" in fields and predictions.are_answers:
        reduced |= {"top_label": to_host(block[:, 1]), "correct": truth == 1}
    return reduced


def surprise(proba: Floats) -> Floats:
    """Return minus the log of each probability, clipped to stay finite."""
    result = np.maximum(proba, _EPSILON, dtype=np.float64)
    return np.negative(np.log(result, out=result), out=result)


def _from_probabilities(
    predictions: Predictions, span: slice, fields: Collection[Field]
) -> tuple[Array, Reduced]:
    """Return a block of probabilities, with its top labels and surprises if wanted."""
    truth = predictions.truth[span]
    reduced: Reduced = {}
    if "top_label" not in fields:
        block = predictions.read(span)
    else:
        if predictions.proba.ndim == 1 or predictions.is_checked:
            block = predictions.read(span)
            largest = row_max(block)
        else:
            block, largest = read_with_largest(predictions.proba, span)
        top = reduced["top_label"] = to_host(largest)
        reduced["correct"] = is_row_argmax(block, truth, largest, top <= LARGEST_TIE)
    if "surprise" in fields:
        reduced["surprise"] = surprise(to_host(pick(block, truth)))
    return block, reduced


def _from_logits(
    predictions: Predictions, span: slice, fields: Collection[Field]
) -> tuple[Array, Reduced]:
    """Do the same for logits. The block is normalised only for fields that read it."""
    truth = predictions.truth[span]
    reduced: Reduced = {}
    logits = Logits(predictions.logits).read(span)
    xp = namespace(logits)
    if logits.shape[1] == 2:
        logits = xp.astype(logits, xp.float64, copy=False)
    if predictions.proba.ndim == 1 and predictions.positive == 0:
        logits = two_columns(logits[:, 1], logits[:, 0])
    true_logit = to_host(pick(logits, truth)) if "surprise" in fields else None
    if "top_label" in fields:
        reduced["correct"] = to_host(row_argmax(logits)) == truth
    terms = exp_in_place(logits)
    total = row_sum(terms)
    divisor = to_host(total).astype(np.float64, copy=False)
    if "top_label" in fields:
        reduced["top_label"] = 1 / divisor
    if true_logit is not None:
        exact = np.log(divisor) - true_logit
        reduced["surprise"] = np.where(exact < np.inf, exact, WORST_SURPRISE)
    if "positive" in fields or "squared_error" in fields or predictions.are_answers:
        terms /= total[:, None]
    return terms, reduced


def _squared_error(block: Array, truth: Integers, positive: int | None) -> Floats:
    if block.shape[1] == 2:
        errors = np.subtract(
            to_host(block[:, positive]), truth == positive, dtype=np.float64
        )
        return np.square(errors, out=errors)
    if block.shape[1] <= 16:
        # Here float64 costs little. A wider float32 row is summed as it is, to 1e-7.
        xp = namespace(block)
        block = xp.astype(block, xp.float64, copy=False)
    errors = to_host(row_dot(block, block)) + (
        1 - 2 * to_host(pick(block, truth)).astype(np.float64)
    )
    return np.maximum(errors, 0.0, out=errors)
