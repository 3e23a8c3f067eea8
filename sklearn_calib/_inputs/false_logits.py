"""Recognise probabilities and log-probabilities that were given as logits."""

from collections.abc import Iterator

import numpy as np

from .._arrays.blocks import read_block, split_rows
from .._arrays.libraries import Array, to_host
from .._arrays.rowwise import extremes
from .probabilities import are_probabilities

_FIRST_ROWS = 8


def refuse_false_logits(scores: Array, name: str, remedy: str) -> None:
    """Refuse "logits" that are probabilities, or one column of log-probabilities.

    `remedy` says how to pass probabilities.
    """
    if _are_probabilities(scores):
        raise ValueError(
            f"{name} holds probabilities, not logits: every row is within [0, 1] and "
            f"sums to 1, or is one score within [0, 1]. {remedy}"
        )
    if scores.ndim == 1 and _crowd_up_to_zero(scores):
        raise ValueError(
            f"{name} holds log-probabilities, not margins: its values crowd up to 0 "
            "and none is above. Read as logits, they could not give more than 0.5, so "
            f"apply exp: exp({name}) holds probabilities. {remedy}"
        )


def _are_probabilities(scores: Array) -> bool:
    if not all(map(are_probabilities, _blocks(scores))):
        return False
    if scores.ndim == 2:
        return True
    # Tiny margins of both signs are within rounding of [0, 1] too.
    lows, highs = zip(*map(extremes, _blocks(scores)), strict=True)
    return bool(min(lows) >= -0.01 * max(highs))


def _crowd_up_to_zero(margins: Array) -> bool:
    """The margins of a rare event may all be negative too, but thin out below 0."""
    near_zero = []
    for block in map(to_host, _blocks(margins)):
        if not block.max() <= 0:
            return False
        near_zero.append(np.unique(block[block > -0.1])[:5])
    return len(np.unique(np.concatenate(near_zero))) >= 5


def _blocks(scores: Array) -> Iterator[Array]:
    """Yield a few rows, which clear nearly all real logits, and then every block."""
    for span in (slice(0, min(scores.shape[0], _FIRST_ROWS)), *split_rows(scores)):
        yield read_block(scores, span)
