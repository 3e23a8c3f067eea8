"""Spline scaling of two classes: a rising curve of the log-odds.

The curve is beta calibration plus cosines of the score's rank. It is fitted under
several priors, from "the temperature is about right" to "anything smooth", and the fits
are averaged by their evidence.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, softmax

from .._arrays.libraries import Array, Floats, Integers, namespace, to_device
from .._inputs.logits import margin_columns
from .base import Map
from .cells import (
    Cells,
    pool_rows,
    read_log_odds,
    run_starts,
    scale_log_odds,
    variance_of,
)
from .held_out import HeldOut, Scores
from .logistic import fit_logistic
from .start import FREE_WIDTH, Start, prior_shift
from .tails import TINY_FLOOR
from .temperature import TemperatureMap, best_temperature

_N_KNOTS = 32
_ORDERS = np.arange(1, 13)
_COSINE_WIDTHS = (0.1, 0.3, 1.0, 3.0)
# The widths of the intercept, of a slope through 0, of a slope about the centre, and of
# the difference between the slopes of the two tails.
_LINE_WIDTHS = ((0.25, 0.2, 0.2, 0.2), (5.0, 1e-3, 1.0, 0.2))
_LINE_WIDTHS_IF_BIASED = ((FREE_WIDTH, 1e-3, 1.0, 0.2),)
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
        start = Start.at(best_temperature(held_out))
        scale, knots = start.scale, np.array([-1.0, 0.0, 1.0])
        shift = np.diff(prior_shift(start.counts, prior))
        if start.is_final:
            return cls(
                scale, knots, knots / scale.temperature + shift * (not keep_order)
            )
        scale = replace(scale, floor=TINY_FLOOR if scale.floor else 0.0)
        cells = pool_rows(start, scale.floor)
        knots, levels = _fit_curve(cells, start)
        levels += shift
        if keep_order:
            knots, levels = _through_zero(knots, levels, scale.temperature)
        return cls(scale, knots, levels + _least_rise(knots, scale.temperature))

    def transform(self, scores: Scores, span: slice) -> Array:
        log_odds = read_log_odds(scores.values, self.scale.floor, span)
        return margin_columns(_interpolate(log_odds, self.knots, self.values))

    def attributes(self) -> dict[str, Any]:
        return self.scale.attributes() | {"knots_": self.knots, "values_": self.values}

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        scale = TemperatureMap.from_attributes(attributes)
        return cls(scale, attributes["knots_"], attributes["values_"])


def _interpolate(x: Array, knots: Floats, values: Floats) -> Array:
    """Interpolate linearly, and continue the first and the last line."""
    xp = namespace(x)
    # Each line starts at its end nearer to 0, so that rounding cannot change a sign.
    ends = np.arange(len(knots) - 1) + (knots[1:] <= 0)
    slopes = (values[1:] - values[:-1]) / (knots[1:] - knots[:-1])
    lines = to_device(
        np.array([knots[1:], knots[ends], values[ends], slopes]), x, x.dtype
    )
    found = xp.take(lines[1:, :], xp.searchsorted(lines[0, :-1], x), axis=1)
    with np.errstate(over="ignore"):
        return found[1, :] + found[2, :] * (x - found[0, :])


def _fit_curve(cells: Cells, start: Start) -> tuple[Floats, Floats]:
    """Return knots, and levels that never fall: the values less `_least_rise`."""
    weights, x, frequencies = cells.weights, cells.scaled, cells.frequencies
    rate = np.average(frequencies, weights=weights)
    signal = np.average((frequencies - rate) * cells.ranks, weights=weights)
    if signal <= 1e-9 * rate * (1 - rate):
        flat = np.diff(start.give_up()[1]).repeat(len(x))
        return _rising_levels(cells, flat, start.scale)
    expected = expit([-x, x]) @ weights
    if not start.has_clear_bias(expected, weights @ variance_of(x)).any():
        return _rising_levels(cells, _average_fits(cells, _LINE_WIDTHS), start.scale)
    values = _average_fits(cells, _LINE_WIDTHS_IF_BIASED)
    knots, levels = _rising_levels(cells, values, start.scale)
    # Averaging the fits, and making them rise, has moved their mean a little.
    offset = np.interp(cells.log_odds, knots, levels)
    shift = fit_logistic(np.ones((1, len(x))), frequencies, weights, offset=offset).coef
    return knots, levels + shift


def _terms(cells: Cells) -> Floats:
    """Return a row for each of a line's four widths, and then the cosines."""
    x, variances = cells.scaled, cells.weights * variance_of(cells.scaled)
    # Scores that hardly vary may need a huge slope.
    unit = np.sqrt(np.cov(x, aweights=cells.weights, ddof=0)).clip(1e-9, 1)
    centred = np.array([x / unit, np.logaddexp(x, -x)])
    centred -= np.average(centred, axis=1, weights=variances)[:, None]
    cosines = np.cos(np.pi * np.outer(_ORDERS, cells.ranks)) / _ORDERS[:, None] ** 2
    return np.vstack([np.ones(len(x)), x, centred, cosines])


def _average_fits(cells: Cells, lines: Sequence[Sequence[float]]) -> Floats:
    """Return each cell's calibrated log-odds, averaged over priors by evidence."""
    terms, x = _terms(cells), cells.scaled
    rows = terms, cells.frequencies, cells.weights
    curves, log_evidence, coef = [], [], None
    for line, width in itertools.product(lines, _COSINE_WIDTHS):
        precision = np.append(line, np.full(len(_ORDERS), width)) ** -2.0
        fit = fit_logistic(*rows, offset=x, precision=precision, start=coef)
        coef = fit.coef
        # Where the curve is uncertain, the mean probability is less extreme than it.
        variances = (np.linalg.solve(fit.hessian, terms) * terms).sum(axis=0)
        curves.append((x + coef @ terms) / np.sqrt(1 + 0.2 * variances))
        occam = np.log(precision).sum() - np.linalg.slogdet(fit.hessian)[1]
        log_evidence.append(occam / 2 - fit.loss)
    return softmax(log_evidence) @ curves


def _least_rise(log_odds: Floats, temperature: float) -> Floats:
    return _LEAST_RISE * np.arcsinh(log_odds / temperature)


def _rising_levels(
    cells: Cells, values: Floats, scale: TemperatureMap
) -> tuple[Floats, Floats]:
    """Return knots, and levels that never fall: the values less `_least_rise`."""
    levels = values - _least_rise(cells.log_odds, scale.temperature)
    levels = isotonic_regression(levels, weights=cells.weights * variance_of(values)).x
    kept = _knot_indices(cells)
    knots, levels = cells.log_odds[kept], levels[kept]

    # Past the outermost rows the curve goes on at its mean slope, and then levels off.
    run = cells.scaled[-1] - cells.scaled[0]
    slope = min((levels[-1] - levels[0]) / run, 1) if run > 0 else 0
    reach = np.array([-2, -1, 1, 2]) * _REACH * max(scale.temperature, 1)
    outer = knots[[0, 0, -1, -1]] + reach
    runs = scale_log_odds(outer[1:3], scale) - scale_log_odds(knots[[0, -1]], scale)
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


def _knot_indices(cells: Cells) -> Integers:
    """Return cells that are evenly spread in rank, and the two beside any wide gap."""
    spread = np.arcsinh(cells.log_odds) * 2
    before_gaps = np.flatnonzero(np.diff(spread, append=np.inf) > 1)
    return np.union1d(run_starts(cells.ranks * _N_KNOTS, spread), before_gaps)
