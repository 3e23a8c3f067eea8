"""Spline scaling of two classes: a rising curve of the log-odds.

The curve is a line plus cosines of the score's rank. It is fitted under several priors,
from "the temperature is right" to "anything smooth", and the fits are averaged by their
evidence.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, softmax

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, Floats, Integers, namespace, to_device, to_host
from .._inputs.logits import margin_columns
from .base import Map
from .held_out import HeldOut, Scores
from .logistic import fit_logistic
from .start import FREE_WIDTH, Start, has_clear_bias, prior_shift
from .tails import TINY_FLOOR, read_tails
from .temperature import TemperatureMap, best_temperature

_N_CELLS, _N_KNOTS = 256, 32
_ORDERS = np.arange(1, 13)
_CURVE_WIDTHS = (0.1, 0.3, 1.0, 3.0)
# The widths of the intercept, of a slope through 0, and of a slope about the centre.
_LINE_WIDTHS = ((0.1, 0.5, 1e-3), (5.0, 1e-3, 1.0))
_LINE_WIDTHS_IF_BIASED = ((FREE_WIDTH, 1e-3, 1.0),)
# The curve rises at least as this times the asinh of the scaled log-odds.
_LEAST_RISE = 1e-3
# How far past the outermost row the fitted line is followed, in scaled log-odds.
_REACH = 5.0


@dataclass(frozen=True)
class BinarySpline(Map):
    """Linear interpolation of `values` at the log-odds `knots`."""

    #: Its floor defines the log-odds. Its temperature is only where the fit started.
    scale: TemperatureMap
    knots: Floats
    values: Floats

    @classmethod
    def fit(cls, held_out: HeldOut, *, keep_order: bool, prior: Floats | None) -> Self:
        """Return the fitted curve, for classes with the shares `prior`."""
        start = Start.at(best_temperature(held_out), with_intercepts=not keep_order)
        scale, knots = start.scale, np.array([-1.0, 0.0, 1.0])
        shift = np.diff(prior_shift(start.counts, prior))
        if start.is_final:
            return cls(
                scale, knots, knots / scale.temperature + shift * (not keep_order)
            )
        scale = replace(scale, floor=TINY_FLOOR if scale.floor else 0.0)
        cells = _pool(start, scale.floor)
        knots, levels = _rising_levels(cells, _fit_values(cells, start), start.scale)
        levels += shift
        if keep_order:
            knots, levels = _through_zero(knots, levels, scale.temperature)
        return cls(scale, knots, levels + _least_rise(knots, scale.temperature))

    def transform(self, scores: Scores, span: slice) -> Array:
        log_odds = _log_odds(scores.values, self.scale.floor, span)
        return margin_columns(_interpolate(log_odds, self.knots, self.values))

    def attributes(self) -> dict[str, Any]:
        return self.scale.attributes() | {"knots_": self.knots, "values_": self.values}

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        scale = TemperatureMap.from_attributes(attributes)
        return cls(scale, attributes["knots_"], attributes["values_"])


class _Cells(NamedTuple):
    """Runs of rows with nearly the same score, in rising order."""

    weights: Floats
    log_odds: Floats
    #: The log-odds after temperature scaling.
    scaled: Floats
    ranks: Floats
    frequencies: Floats


def _log_odds(values: Array, floor: float, span: slice) -> Array:
    block = read_tails(values, floor, span)
    return block[:, 1] - block[:, 0]


def _interpolate(x: Array, knots: Floats, values: Floats) -> Array:
    """Interpolate linearly, and continue the first and the last line."""
    xp = namespace(x)
    slopes = (values[1:] - values[:-1]) / (knots[1:] - knots[:-1])
    # Each line starts at its end nearer to 0, so that rounding cannot change a sign.
    ends = np.arange(len(slopes)) + (knots[1:] <= 0)
    line = xp.searchsorted(to_device(knots[1:-1], x, x.dtype), x)
    knot, value, slope = (
        xp.take(to_device(table, x, x.dtype), line, axis=0)
        for table in (knots[ends], values[ends], slopes)
    )
    with np.errstate(over="ignore"):
        return value + slope * (x - knot)


def _variance(log_odds: Floats) -> Floats:
    """Return p(1 - p), kept above 0."""
    return 0.5 / (1 + np.cosh(log_odds.clip(-30, 30)))


def _scaled(log_odds: Floats, scale: TemperatureMap) -> Floats:
    """Return what temperature scaling, with its own floor, makes of the log-odds."""
    if not scale.floor:
        return log_odds / scale.temperature
    first, second = (np.log1p(expit(x) / scale.floor) for x in (-log_odds, log_odds))
    return (second - first) / scale.temperature


def _pool(start: Start, floor: float) -> _Cells:
    """Return the rows in a few hundred cells, which never part equal scores."""
    values = start.problem.logits.scores
    log_odds = np.concatenate(
        map_blocks(lambda s: to_host(_log_odds(values, floor, s)), split_rows(values))
    )
    # A row with a masked class says nothing about the curve.
    is_masked = np.abs(log_odds) > 1e3 * max(start.scale.temperature, 1)
    indices = np.flatnonzero((start.weights > 0) & ~is_masked)
    indices = indices[np.argsort(log_odds[indices])]
    log_odds, weights = log_odds[indices].astype(np.float64), start.weights[indices]
    events = weights * start.problem.truth[indices]

    # Votes such as 0.1 + 0.2 and 0.3 are equal.
    firsts = np.flatnonzero(np.diff(log_odds, prepend=-np.inf) > 1e-12)
    log_odds = log_odds[firsts]
    weights, events = np.add.reduceat(weights, firsts), np.add.reduceat(events, firsts)
    scaled = _scaled(log_odds, start.scale)
    # Ranks count rows mostly by their variance, which is where the curve can be seen.
    variances = weights * _variance(scaled)
    masses = 0.3 * weights / weights.sum() + 0.7 * variances / variances.sum()
    ranks = np.cumsum(masses) - masses / 2

    starts = _run_starts(ranks * _N_CELLS, np.arcsinh(log_odds) * 8)
    totals = np.add.reduceat(weights, starts)
    sums = (log_odds * weights, scaled * weights, ranks * weights, events)
    return _Cells(totals, *(np.add.reduceat(each, starts) / totals for each in sums))


def _run_starts(*positions: Floats) -> Integers:
    """Return 0, and each index at which one of `positions` passes a whole number."""
    # The odd offset keeps round positions, such as a rank of a half, off the edges.
    passes = [np.diff(np.floor(p + 0.318), prepend=-np.inf) > 0 for p in positions]
    return np.flatnonzero(np.logical_or.reduce(passes))


def _fit_values(cells: _Cells, start: Start) -> Floats:
    """Return each cell's calibrated log-odds, averaged over priors by evidence."""
    x, weights = cells.scaled, cells.weights
    shares = weights / weights.sum()
    rate = shares @ cells.frequencies
    if shares @ ((cells.frequencies - rate) * cells.ranks) <= 1e-9 * rate * (1 - rate):
        return np.full(len(x), np.diff(start.give_up()[1]))
    variances = weights * _variance(x)
    centre = np.average(x, weights=variances)
    is_biased = has_clear_bias(start.counts[1], weights @ expit(x), variances.sum())
    lines = _LINE_WIDTHS_IF_BIASED if is_biased else _LINE_WIDTHS
    # Scores that hardly vary may need a huge slope.
    unit = np.sqrt(shares @ (x - shares @ x) ** 2).clip(1e-9, 1)
    cosines = np.cos(np.pi * np.outer(_ORDERS, cells.ranks)) / _ORDERS[:, None] ** 2.0
    terms = np.vstack([np.ones(len(x)), x, (x - centre) / unit, cosines])

    fits, log_evidence, coef = [], [], None
    for line, curve in itertools.product(lines, _CURVE_WIDTHS):
        precision = np.append(line, np.full(len(_ORDERS), curve)) ** -2.0
        fit = fit_logistic(
            terms, cells.frequencies, weights, offset=x, precision=precision, start=coef
        )
        fits.append(coef := fit.coef)
        occam = np.log(precision).sum() - np.linalg.slogdet(fit.hessian)[1]
        log_evidence.append(occam / 2 - fit.loss)
    return x + softmax(log_evidence) @ fits @ terms


def _least_rise(log_odds: Floats, temperature: float) -> Floats:
    return _LEAST_RISE * np.arcsinh(log_odds / temperature)


def _rising_levels(
    cells: _Cells, values: Floats, scale: TemperatureMap
) -> tuple[Floats, Floats]:
    """Return knots, and levels that never fall: the values less `_least_rise`."""
    levels = values - _least_rise(cells.log_odds, scale.temperature)
    levels = isotonic_regression(levels, weights=cells.weights * _variance(values)).x
    kept = _knot_indices(cells)
    knots, levels = cells.log_odds[kept], levels[kept]

    # Past the outermost rows the curve goes on at its mean slope, and then levels off.
    run = cells.scaled[-1] - cells.scaled[0]
    slope = min((levels[-1] - levels[0]) / run, 1) if run > 0 else 0
    reach = np.array([-2, -1, 1, 2]) * _REACH * max(scale.temperature, 1)
    outer = knots[[0, 0, -1, -1]] + reach
    runs = _scaled(outer[1:3], scale) - _scaled(knots[[0, -1]], scale)
    ends = levels[[0, -1]] + slope * runs.clip(-_REACH, _REACH)
    places = [0, 0, len(knots), len(knots)]
    return np.insert(knots, places, outer), np.insert(levels, places, ends.repeat(2))


def _through_zero(
    knots: Floats, levels: Floats, temperature: float
) -> tuple[Floats, Floats]:
    """Return the nearest curve on which each class keeps the rows that it had."""
    near = 0.01 * temperature
    wider = np.union1d(knots[np.abs(knots) > 2 * near], [-near, 0, near])
    levels = np.interp(wider, knots, levels)
    return wider, np.where(levels * wider > 0, levels, 0)


def _knot_indices(cells: _Cells) -> Integers:
    """Return cells that are evenly spread in rank, and the two beside any wide gap."""
    spread = np.arcsinh(cells.log_odds) * 2
    before_gaps = np.flatnonzero(np.diff(spread, append=np.inf) > 1)
    return np.union1d(_run_starts(cells.ranks * _N_KNOTS, spread), before_gaps)
