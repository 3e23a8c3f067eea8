"""Compute the figures of all rows together."""

from typing import Any

import numpy as np

from .._inputs.weights import total_weight, weighted_mean
from .._metrics.binned import classwise_ece_of
from .._metrics.bins import EDGE_SLACK, check_binning
from .._metrics.null import Random
from .._metrics.ranks import rank_hits
from .._metrics.rows import Event, Rows
from .._metrics.tally import bin_event
from .._uncertainty.binned import binned_errors
from .._uncertainty.combined import bias_pvalues
from .._uncertainty.interval import risk_interval
from .._uncertainty.significance import binned_test
from .records import (
    CONFIDENT,
    THIN,
    BinnedFigures,
    JudgedError,
    RiskEstimate,
    RiskFigures,
    ThinBin,
    TopLabel,
    Verdict,
    finite,
)
from .verdicts import Standard, direction


def risk_figures(event: Event, standard: Standard, is_rejected: bool) -> RiskFigures:
    """Return the figures of a risk model. Only a rejected one has a faulty slope."""

    def estimate(metric: str) -> RiskEstimate:
        found = risk_interval(event, metric, standard.confidence_level)
        return RiskEstimate(*map(finite, (found.estimate, found.low, found.high)))

    ratio, slope, intercept = map(estimate, ("oe_ratio", "slope", "intercept"))
    spread = _spread(slope) if is_rejected else None
    return RiskFigures(ratio, slope, intercept, spread, _auc(event))


def top_label_figures(
    rows: Rows, standard: Standard, is_rejected: bool
) -> tuple[TopLabel, TopLabel]:
    """Set confidence in the top label against accuracy, overall and when it is high."""
    top = rows.event("top_label").counted()

    def compare(part: Event) -> TopLabel:
        if not len(part.happened):
            return TopLabel(0.0, 0.0, 0.0, None)
        confidence = weighted_mean(part.confidence, part.weights)
        accuracy = weighted_mean(part.happened, part.weights)
        is_biased = is_rejected and standard.rejects(bias_pvalues(part)[0])
        way = direction(confidence, accuracy, "top_label") if is_biased else None
        return TopLabel(_mass(part) / _mass(top), confidence, accuracy, way)

    confident = top.take(top.confidence >= CONFIDENT - EDGE_SLACK)
    return compare(top), compare(confident)


def binned_figures(
    rows: Rows,
    verdict: Verdict,
    standard: Standard,
    options: dict[str, Any],
    n_draws: int,
    random: Random,
) -> BinnedFigures:
    """Return the errors on the bins that `options`, those of the ECE, ask for."""
    n_bins, strategy, debias = (options[k] for k in ("n_bins", "strategy", "debias"))
    event = rows.event(options["confidence"]).counted()
    binning = check_binning(n_bins, strategy)
    bins, tally = bin_event(event, binning)
    ece = binned_errors(event, binning, standard.confidence_level, debias)
    test = binned_test(event, bins, tally, n_draws, random, debias=debias)
    estimate, low, high = (
        float(values[0]) for values in (ece.estimate, ece.low, ece.high)
    )
    class_bins = n_bins if bins.span_unit_interval else len(bins)
    return BinnedFigures(
        n_bins=len(bins),
        strategy="given" if np.ndim(n_bins) else strategy,
        debias=bool(debias),
        ece=JudgedError(estimate, low, high, test.noise_floor, test.pvalue, verdict),
        classwise_ece=classwise_ece_of(rows, class_bins, strategy, debias=debias),
        thin_bins=[
            ThinBin(
                float(bins.edges[i]), float(bins.edges[i + 1]), float(tally.mass[i])
            )
            for i in np.flatnonzero((tally.mass > 0) & (tally.size < THIN))
        ],
    )


def _spread(slope: RiskEstimate) -> str | None:
    if slope.high is not None and slope.high < 1:
        return "backwards" if slope.high < 0 else "too extreme"
    return "too timid" if slope.low is not None and slope.low > 1 else None


def _auc(event: Event) -> float | None:
    """Return the chance that a row with the event ranks above one without."""
    if event.happened.all() or not event.happened.any():
        return None
    ranks = rank_hits(event)
    hits = ranks.hits / ranks.total
    rate = float(hits.sum())
    # Of all pairs that a row with the event wins, leave out those against its own kind.
    wins = float(hits @ (ranks.below + ranks.tied / 2)) / ranks.total - rate**2 / 2
    return min(max(wins / (rate * (1 - rate)), 0.0), 1.0) if 0 < rate < 1 else None


def _mass(event: Event) -> float:
    return total_weight(event.weights, len(event.happened))
