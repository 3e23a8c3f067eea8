"""A linear map of the log-probabilities, shrunk towards temperature scaling.

The calibrated logits are ``coef @ x + intercept``, where x is the temperature-scaled
log-probabilities.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from .._arrays.blocks import without_blas_threads
from .._arrays.libraries import Array, Floats, to_device
from .._arrays.rowwise import row_max, row_sum
from .._inputs.logits import log_softmax
from .base import Map
from .coefficients import Coefficients, Inputs, split_lowest
from .held_out import HeldOut, Scores
from .likelihood import Block, Likelihood, beats_chance, has_mistakes, read_blocks
from .moments import Moments, remove_clear_biases
from .solver import Width
from .start import Start, prior_shift
from .temperature import TemperatureMap, best_temperature
from .terms import (
    INTERCEPT_WIDTH,
    SCALE_WIDTH,
    BetweenClasses,
    ClassCurves,
    CommonScale,
    Intercepts,
    fit_terms,
)

Alpha = float | Literal["auto"]


@dataclass(frozen=True)
class LinearMap(Map):
    """A temperature, then ``coef @ x + intercept``; a 1-D `coef` is a diagonal."""

    scale: TemperatureMap
    coef: Floats
    intercept: Floats
    alpha: float

    @classmethod
    def fit(
        cls, held_out: HeldOut, *, alpha: Alpha, full: bool, prior: Floats | None = None
    ) -> Self:
        """Return the map of least penalised NLL, moved to the classes' `prior`."""
        start = Start.at(best_temperature(held_out))
        n_classes, n_rows = len(start.counts), start.counts.sum()
        scale = start.scale
        intercept: Floats = np.zeros(n_classes)
        coef: Floats = np.eye(n_classes) if full else np.ones(n_classes)
        widths = _widths(alpha, n_classes, n_rows)
        width = widths[0].default
        if not start.is_final:
            with without_blas_threads():
                blocks = read_blocks(start, partial(_split, full=full))
                if not beats_chance(blocks, start.counts):
                    scale, intercept = start.give_up()
                elif has_mistakes(blocks, start.counts):
                    coef, intercept, width = _fit(blocks, start, widths, full)
        penalty = 1 / (n_rows * width**2) if alpha == "auto" else alpha
        return cls(
            scale, coef, intercept + prior_shift(start.counts, prior), float(penalty)
        )

    def transform(self, scores: Scores, span: slice) -> Array:
        x, rest = _split(self.scale.transform(scores, span), full=self.coef.ndim == 2)
        coef = to_device(self.coef, x, x.dtype)
        if self.coef.ndim == 1:
            logits = x * coef
        elif isinstance(x, np.ndarray):
            logits = np.matmul(x, coef.T, out=np.empty_like(x))
        else:
            logits = x @ coef.T
        logits += to_device(self.intercept, x, x.dtype)
        logits += rest
        logits -= row_max(logits)[:, None]
        return logits

    def attributes(self) -> dict[str, Any]:
        own = {"coef_": self.coef, "intercept_": self.intercept, "alpha_": self.alpha}
        return self.scale.attributes() | own

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        own = (attributes[name] for name in ("coef_", "intercept_", "alpha_"))
        return cls(TemperatureMap.from_attributes(attributes), *own)


def _split(block: Array, *, full: bool) -> tuple[Array, Array]:
    """Return the inputs of the map, and what is added to its output."""
    if full or block.shape[1] > 2:
        return split_lowest(log_softmax(block))
    # Platt scaling takes half the margin, with either sign: two scales act as one.
    x, rest = split_lowest(block)
    x -= row_sum(x)[:, None] / 2
    return x, rest


def _widths(alpha: Alpha, n_classes: int, n_rows: float) -> list[Width]:
    """Return those of the intercepts, the scales and the entries off the diagonal."""
    if alpha == "auto":
        return [INTERCEPT_WIDTH, SCALE_WIDTH, Width(0.2 / math.sqrt(n_classes))]
    unit = 1 / math.sqrt(alpha * n_rows) if alpha else math.inf
    ridges = (1, 4, 20 + 2 * n_classes)
    return [Width(unit / math.sqrt(ridge), is_fixed=True) for ridge in ridges]


def _fit(
    blocks: list[Block], start: Start, widths: list[Width], full: bool
) -> tuple[Floats, Floats, float]:
    """Return the coefficients, the intercepts, and the intercepts' fitted width."""
    n_classes = len(start.counts)
    between = np.broadcast_to(0.0, (n_classes, n_classes)) if full else None
    origin = Coefficients(np.zeros(n_classes), np.ones((n_classes, 1)), between)
    likelihood = Likelihood(blocks, lambda b: Inputs(b.x[None], b.x), origin, start)
    is_fixed = widths[0].is_fixed
    is_free = np.zeros(n_classes, bool) if is_fixed else remove_clear_biases(likelihood)
    moments = Moments(likelihood)
    terms = [
        Intercepts(moments, widths[0], is_free),
        CommonScale(moments, is_free=is_fixed),
        ClassCurves(moments, np.ones((1, 1)), widths[1:2]),
        *([BetweenClasses(moments, widths[2])] if full else []),
    ]
    found, fitted_widths = fit_terms(likelihood, terms)
    scales = found.slopes[:, 0]
    coef = found.between + np.diag(scales) if full else scales
    return coef, found.intercept, fitted_widths[0]
