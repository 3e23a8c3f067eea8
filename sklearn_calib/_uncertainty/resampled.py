"""Set a calibration error against those of outcomes that are drawn under the null.

Outcomes are drawn row by row. Clusters widen each bin's draws, and tie the bins
together, so with them an error must also stand out when whole clusters' residuals
have their signs flipped at random.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._inputs.predictions import Predictions
from .._inputs.weights import effective_size, total_weight
from .._metrics.bins import Binning, Bins, fixed_bins
from .._metrics.clusters import MIN_CLUSTERS, are_clustered, merged_clusters
from .._metrics.columns import map_classes, tally_classes
from .._metrics.norms import Norm, binned_error
from .._metrics.null import Random, batch_sizes, draw_residuals, widening
from .._metrics.outcome_weights import class_weights, outcome_ratio, with_same_residuals
from .._metrics.partition import bin_rows
from .._metrics.rows import Event, Rows
from .._metrics.smooth import grid_errors, smooth_error
from .._metrics.tally import Tally, divide, sum_by, tally_slots
from .label_draws import draw_class_residuals
from .offered import check_classwise_size

#: A statistic, its p-value and its noise floor.
Outcome = tuple[float, float, float]
#: Takes sums of residuals by slot, for any number of draws, and returns their errors.
Error = Callable[[Floats], Floats]

_MAX_UNITS, _MAX_UNIT_VALUES = 256, 2**22


def resample_binned(
    event: Event,
    bins: Bins,
    tally: Tally,
    n_draws: int,
    random: Random,
    norm: Norm,
    debias: bool,
) -> Outcome:
    """Test the binned error of an event that has no rows of weight 0."""
    error = partial(_binned_error, tally, norm, debias)
    slots = bins.index(event.confidence)
    drawn = _errors(
        error, draw_residuals(event, slots, len(bins), n_draws, random, bins)
    )
    outcome = _judge(float(binned_error(tally, norm, debias)), drawn)
    if not are_clustered(event.clusters):
        return outcome
    units = _sum_clusters(event, slots, len(bins), _MAX_UNITS)
    return _with_flips(outcome, error, units, n_draws, random)


def resample_smooth(event: Event, n_draws: int, random: Random) -> Outcome:
    """Test the smooth ECE of an event that has no rows of weight 0."""
    n_rows = len(event.happened)
    # The kernel of a calibrated model narrows with the cube root of the rows. This grid
    # is several times finer, and the real outcomes are judged on it too.
    n_cells = 2 ** round(np.log2(16 * np.cbrt(effective_size(event.weights, n_rows))))
    cells = fixed_bins(n_cells).index(event.confidence)
    total = total_weight(event.weights, n_rows)

    def error(residuals: Floats) -> Floats:
        return grid_errors(residuals / total, 9)

    drawn = _errors(error, draw_residuals(event, cells, n_cells, n_draws, random))
    outcome = _judge(float(error(sum_by(cells, event.residuals(), n_cells))), drawn)
    if are_clustered(event.clusters):
        units = _sum_clusters(event, cells, n_cells, _MAX_UNITS)
        outcome = _with_flips(outcome, error, units, n_draws, random)
    return smooth_error(event), *outcome[1:]


def resample_classwise(
    predictions: Predictions,
    binning: Binning,
    n_draws: int,
    random: Random,
    norm: Norm,
    debias: bool,
) -> Outcome:
    """Test the mean of the classes' binned errors."""
    check_classwise_size(predictions, binning, n_draws)
    tally = tally_classes(predictions, binning)

    def error(residuals: Floats) -> Floats:
        return _binned_error(tally, norm, debias, residuals).mean(axis=-1)

    if predictions.is_multilabel:
        drawn = _draw_labelwise(predictions, binning, n_draws, random, norm, debias)
    else:
        draws = _draw_classwise(predictions, binning, tally, n_draws, random)
        drawn = _errors(error, draws)
    outcome = _judge(float(binned_error(tally, norm, debias).mean()), drawn)
    if not are_clustered(predictions.clusters):
        return outcome
    n_units = np.clip(_MAX_UNIT_VALUES // tally.mass.size, 16, _MAX_UNITS)

    def visit(_: int, event: Event) -> Floats:
        return _sum_clusters(event, bin_rows(event, binning), binning.n_bins, n_units)

    units = np.stack(map_classes(visit, predictions), axis=1)
    return _with_flips(outcome, error, units, n_draws, random)


def _binned_error(tally: Tally, norm: Norm, debias: bool, residuals: Floats) -> Floats:
    if norm == "l1" and not debias:
        return divide(np.abs(residuals).sum(axis=-1), tally.mass.sum(axis=-1))
    return binned_error(tally.with_hits(tally.sums[2] + residuals), norm, debias)


def _draw_classwise(
    predictions: Predictions,
    binning: Binning,
    tally: Tally,
    n_draws: int,
    random: Random,
) -> Iterable[Floats]:
    weights = class_weights(Rows(predictions))
    draws = draw_class_residuals(predictions, binning, tally, weights, n_draws, random)
    if not are_clustered(predictions.clusters):
        return draws

    def visit(_: int, event: Event) -> float:
        sampled = with_same_residuals(event, outcome_ratio(event))
        return widening(sampled, bin_rows(event, binning), binning.n_bins)

    factors = np.array(map_classes(visit, predictions))[:, None]
    return (batch * factors for batch in draws)


def _draw_labelwise(
    predictions: Predictions,
    binning: Binning,
    n_draws: int,
    random: Random,
    norm: Norm,
    debias: bool,
) -> Floats:
    """Return the mean errors of multilabel outcomes, drawn for each label apart."""

    def visit(_: int, event: Event) -> Floats:
        event = event.counted()
        if not len(event.happened):
            return np.zeros(n_draws)
        bins = binning.bins_for(event.confidence, event.weights)
        slots = bins.index(event.confidence)
        tally = tally_slots(event, slots, len(bins))
        error = partial(_binned_error, tally, norm, debias)
        draws = draw_residuals(event, slots, len(bins), n_draws, random, bins)
        return _errors(error, draws)

    return np.mean(map_classes(visit, predictions), axis=0)


def _sum_clusters(event: Event, slots: Integers, n_slots: int, n_units: int) -> Floats:
    """Return each slot's residuals in each cluster; many clusters are merged."""
    assert event.clusters is not None
    cells = merged_clusters(event.clusters, n_units).split(slots, n_slots)
    return cells.sum(event.residuals()).reshape(n_units, n_slots)


def _with_flips(
    outcome: Outcome, error: Error, units: Floats, n_draws: int, random: Random
) -> Outcome:
    """Raise the p-value to that of flipping the signs of each unit's residuals."""
    statistic, pvalue, noise_floor = outcome
    units = units[units.reshape(len(units), -1).any(axis=1)]
    if len(units) < MIN_CLUSTERS:
        return statistic, 1.0, noise_floor

    def flip() -> Iterator[Floats]:
        for size in batch_sizes(n_draws, max(units[0].size, len(units))):
            signs = np.sign(random.random((size, len(units))) - 0.5)
            yield np.tensordot(signs, units, 1)

    flipped = _judge(statistic, _errors(error, flip()))
    return statistic, max(pvalue, flipped[1]), noise_floor


def _errors(error: Error, batches: Iterable[Floats]) -> Floats:
    return np.concatenate([error(batch) for batch in batches])


def _judge(statistic: float, drawn: Floats) -> Outcome:
    # Outcomes are counts, so draws often tie with the statistic, up to rounding.
    as_bad = np.count_nonzero(drawn >= statistic * (1 - 1e-9) - 1e-15)
    return statistic, (int(as_bad) + 1) / (len(drawn) + 1), float(drawn.mean())
