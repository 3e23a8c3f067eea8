"""Spline scaling of more than two classes.

All classes share one rising, piecewise linear curve of the scaled log-probabilities,
whose slopes depend on the row. That much keeps each row's order of classes. To it are
added each class's own curve and intercept, and terms between classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._arrays.blocks import without_blas_threads
from .._arrays.libraries import Array, Floats, namespace, to_device
from .._arrays.rowwise import row_max
from .._inputs.logits import log_softmax
from .base import Map
from .coefficients import LOWEST_INPUT, Coefficients, Inputs, split_lowest
from .held_out import HeldOut, Scores
from .likelihood import (
    Block,
    Likelihood,
    add_up,
    beats_chance,
    has_mistakes,
    read_blocks,
)
from .moments import Moments, remove_clear_biases
from .solver import Width
from .start import Start, prior_shift
from .tails import read_tails, with_tails
from .temperature import TemperatureMap, best_temperature
from .terms import (
    INTERCEPT_WIDTH,
    SCALE_WIDTH,
    BetweenClasses,
    ClassCurves,
    Intercepts,
    SharedCurve,
    Term,
    fit_terms,
)

_N_PIECES, _N_SUMMARIES, _N_OWN_SHAPES = 8, 4, 4
_MAX_CLASSES_BETWEEN = 1000
# Those of the shared curve's scale and shape, and of how each depends on the row.
_SHARED_WIDTHS = (Width(0.3), Width(0.3), Width(0.1), Width(0.1))
_OWN_SHAPE_WIDTH = Width(0.2)
# Cosines across the pieces. The faster that one varies, the smaller it is.
_ORDERS = np.arange(_N_PIECES)
_SHAPES = np.cos(np.outer(_ORDERS + 0.5, _ORDERS) * np.pi / _N_PIECES) / _ORDERS.clip(1)
_COEFFICIENTS = ("intercept_", "class_slopes_", "coef_", "log_slopes_")


@dataclass(frozen=True)
class MulticlassSpline(Map):
    """A temperature, then `coefficients` on the pieces between `knots`."""

    scale: TemperatureMap
    knots: Floats
    #: The least and the largest value of each summary that the slopes follow: (2, R).
    limits: Floats
    coefficients: Coefficients

    @classmethod
    def fit(cls, held_out: HeldOut, *, keep_order: bool, prior: Floats | None) -> Self:
        """Return the most probable map, for classes with the shares `prior`."""
        fit = with_tails(best_temperature(held_out))
        start = Start.at(fit, with_intercepts=not keep_order)
        shift = prior_shift(start.counts, prior)
        if keep_order:
            # A shift would change predictions, so the rows are reweighted instead.
            weights = start.weights * np.exp(shift)[start.problem.truth]
            start = replace(start, weights=weights)
        with without_blas_threads():
            fitted = cls._fit(start, keep_order)
        if not keep_order:
            fitted.coefficients.intercept += shift
        return fitted

    @classmethod
    def _fit(cls, start: Start, keep_order: bool) -> Self:
        blocks = read_blocks(start, _split)
        knots = _place_knots(blocks)
        blocks, standardise, limits = _summarise_blocks(blocks)
        identity = _identity(len(start.counts), keep_order)
        found, scale = identity.convert(np.array), start.scale
        if start.is_final:
            return cls(scale, knots, limits, found)
        if not (keep_order or beats_chance(blocks, start.counts)):
            scale, found.intercept = start.give_up()
        elif has_mistakes(blocks, start.counts):
            likelihood = Likelihood(
                blocks,
                lambda block: _inputs(block.x, knots, block.summaries, identity),
                identity,
                start,
            )
            found, _ = fit_terms(likelihood, _terms(likelihood))
            found.shared = found.shared @ standardise
        return cls(scale, knots, limits, found)

    def transform(self, scores: Scores, span: slice) -> Array:
        floor, temperature = self.scale.floor, self.scale.temperature
        block = read_tails(scores.values, floor, span, 1 / temperature)
        if isinstance(block, np.ndarray):
            block = np.asfortranarray(block)
        x, rest = _split(block)
        x = x.T
        coefficients = self.coefficients.convert(lambda a: to_device(a, x, x.dtype))
        limits = to_device(self.limits[:, :, None], x, x.dtype)
        summaries = namespace(x).clip(_summarise(x), limits[0, ...], limits[1, ...])
        logits = coefficients.logits(_inputs(x, self.knots, summaries, coefficients)).T
        logits += rest
        logits -= row_max(logits)[:, None]
        return logits

    def attributes(self) -> dict[str, Any]:
        arrays = zip(_COEFFICIENTS, vars(self.coefficients).values(), strict=True)
        own = {"knots_": self.knots, "summary_limits_": self.limits}
        return self.scale.attributes() | own | dict(arrays)

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        return cls(
            TemperatureMap.from_attributes(attributes),
            attributes["knots_"],
            attributes["summary_limits_"],
            Coefficients(*[attributes[name] for name in _COEFFICIENTS]),
        )


def _split(block: Array) -> tuple[Array, Array]:
    return split_lowest(log_softmax(block))


def _summarise(x: Array) -> Array:
    """Return 1, the entropy, the top probability and the weight of the tail: (R, n)."""
    xp = namespace(x)
    proba = xp.exp(x)
    top = xp.max(proba, axis=0)
    entropy = -xp.sum(proba * x, axis=0)
    tail = xp.log(xp.sum(xp.exp(x / 16), axis=0))
    return xp.stack([xp.ones_like(top), entropy, top, tail])


def _inputs(x: Array, knots: Floats, summaries: Array, used: Coefficients) -> Inputs:
    """Return the inputs. A piece is how far `x` reaches down into it, at most 0."""
    xp, ends = namespace(x), to_device(knots[:, None, None], x, x.dtype)
    pieces = xp.clip(x[None, ...], ends[:-1, ...], ends[1:, ...])
    pieces -= ends[1:, ...]
    # Unlike its log, a probability's fourth root has no outliers to mislead the others.
    return Inputs(pieces, None if used.between is None else xp.exp(x / 4), summaries)


def _place_knots(blocks: list[Block]) -> Floats:
    """Return quantiles of the inputs, each weighted by the root of p(1 - p)."""
    n_bins = 400

    def visit(block: Block) -> list[Any]:
        proba = np.exp(block.x)
        weights = np.sqrt(proba * (1 - proba)) * block.weights
        bins = (block.x * (n_bins / LOWEST_INPUT)).astype(np.intp)
        return [np.bincount(bins.ravel(), weights.ravel(), n_bins + 1)[:n_bins]]

    (masses,) = add_up(visit, blocks)
    # No bin is left empty, so that the knots are distinct.
    ranks = np.append(0, np.cumsum(masses + 1e-12 * (1 + masses.sum())))
    levels = np.linspace(ranks[-1], 0, _N_PIECES + 1)
    return np.interp(levels, ranks, np.linspace(0, LOWEST_INPUT, n_bins + 1))


def _summarise_blocks(blocks: list[Block]) -> tuple[list[Block], Floats, Floats]:
    """Return the blocks with standardised summaries, that matrix, and the limits."""
    summaries = [_summarise(block.x) for block in blocks]
    joined, weights = np.hstack(summaries), np.hstack([b.weights for b in blocks])
    shares = weights / weights.sum(dtype=np.float64).astype(np.float64)
    mean = joined @ shares
    deviation = np.sqrt(np.square(joined - mean[:, None]) @ shares) + 1e-3
    mean[0], deviation[0] = 0, 1
    limits = mean + np.outer([-3, 3], deviation)
    standardise = np.diag(1 / deviation)
    standardise[:, 0] -= mean / deviation
    blocks = [
        replace(b, summaries=(standardise @ s).clip(-3, 3).astype(s.dtype))
        for b, s in zip(blocks, summaries, strict=True)
    ]
    return blocks, standardise, limits


def _identity(n_classes: int, keep_order: bool) -> Coefficients:
    """Return the coefficients that leave temperature scaling as it is."""
    identity = Coefficients(shared=np.zeros((_N_PIECES, _N_SUMMARIES)))
    if not keep_order:
        identity.intercept = np.zeros(n_classes)
        identity.slopes = np.zeros((n_classes, _N_PIECES))
        if n_classes <= _MAX_CLASSES_BETWEEN:
            identity.between = np.broadcast_to(0.0, (n_classes, n_classes))
    return identity


def _terms(likelihood: Likelihood) -> list[Term]:
    """Return the terms for those coefficients that the map has."""
    origin = likelihood.origin
    is_free = None if origin.intercept is None else remove_clear_biases(likelihood)
    moments = Moments(likelihood)
    order, summary = np.divmod(np.arange(origin.shared.size), _N_SUMMARIES)
    shapes = np.kron(_SHAPES, np.eye(_N_SUMMARIES))
    groups = (order > 0) + 2 * (summary > 0)
    terms: list[Term] = [SharedCurve(moments, shapes, _SHARED_WIDTHS, groups)]
    if is_free is not None:
        own, widths = _ORDERS[:_N_OWN_SHAPES], (SCALE_WIDTH, _OWN_SHAPE_WIDTH)
        terms.append(Intercepts(moments, INTERCEPT_WIDTH, is_free))
        terms.append(ClassCurves(moments, _SHAPES[:, own], widths, own > 0))
    if origin.between is not None:
        terms.append(BetweenClasses(moments, Width(2.5 / len(origin.between) ** 0.5)))
    return terms
