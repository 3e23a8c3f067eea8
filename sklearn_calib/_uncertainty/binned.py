"""Intervals for binned errors: of an event, of each of its groups, and classwise."""

from dataclasses import dataclass, replace

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._inputs.predictions import Predictions
from .._metrics.bins import Binning
from .._metrics.clusters import Clustering, merged_clusters, student_variance
from .._metrics.columns import map_classes, tally_classes
from .._metrics.curve_bins import separating_mass
from .._metrics.gap_noise import GapNoise, least_systematic_gap, noise_floor
from .._metrics.norms import binned_error
from .._metrics.partition import Partition, bin_rows, risk_levels, row_weights
from .._metrics.rows import Event
from .._metrics.sampling import are_sampled_plainly, tally_sample
from .._metrics.tally import Tally, divide
from .offered import check_classwise_size

_N_LEVELS, _N_SEPARATING = 64, 12
_DEBIASING_DRAWS = 2000
_MAX_UNITS = 512


@dataclass(frozen=True)
class BinnedErrors:
    """The ECE of each group, with its limits and what a calibrated model would show."""

    estimate: Floats
    low: Floats
    high: Floats
    noise_floor: Floats
    #: A row of bins for each group. Bins that a group does not need are empty.
    tally: Tally


def binned_errors(
    event: Event,
    binning: Binning,
    confidence_level: float,
    debias: bool = False,
    groups: Integers | None = None,
) -> BinnedErrors:
    """Return the ECE of each group, on bins of its own if they are of equal mass."""
    parts = Partition.of_groups(event, groups)
    cells = parts.split(bin_rows(event, binning, parts), binning.n_bins)
    tally, noise = _measure(event, parts, cells, confidence_level)
    plug_in, estimate = binned_error(tally), binned_error(tally, debias=debias)
    low = np.maximum(
        plug_in - noise.below(confidence_level),
        least_systematic_gap(tally, noise, confidence_level),
    )
    high = np.minimum(plug_in + noise.above(confidence_level), 1)
    expected = _debiased_noise_floor(tally) if debias else noise_floor(tally)
    return BinnedErrors(estimate, low.clip(0, estimate), high, expected, tally)


def error_limits(
    event: Event, confidence_level: float, groups: Integers | None = None
) -> Floats:
    """Return the upper limit of each group's ECE, on bins that separate its rows.

    They are those of `separating_bins`, found for all groups at once.
    """
    parts = Partition.of_groups(event, groups)
    levels = parts.split(risk_levels(event, parts, _N_LEVELS), _N_LEVELS)
    mass = levels.sum(separating_mass(event)).reshape(-1, _N_LEVELS)
    ranks = divide(mass.cumsum(axis=1) - mass / 2, mass.sum(axis=1, keepdims=True))
    bins = (ranks * _N_SEPARATING).astype(np.intp).clip(0, _N_SEPARATING - 1)
    cells = parts.split(bins.ravel().take(levels.codes), _N_SEPARATING)
    tally, noise = _measure(event, parts, cells, confidence_level)
    return np.minimum(binned_error(tally) + noise.above(confidence_level), 1)


def classwise_limits(
    predictions: Predictions, binning: Binning, confidence_level: float, debias: bool
) -> tuple[float, float, float]:
    """Return the mean of the classes' ECEs, and its lower and upper limit."""
    check_classwise_size(predictions, binning)
    if are_sampled_plainly(predictions):
        tally, clustered = tally_classes(predictions, binning), 0.0
    else:
        tally, clustered = _sample_classes(predictions, binning, confidence_level)
    errors, noise = binned_error(tally), GapNoise.of(tally).summed()
    # A row's outcome moves one class up and one down, which at most doubles a variance.
    noise = replace(
        noise,
        variance=np.maximum(2 * noise.variance, clustered),
        unsure_variance=2 * noise.unsure_variance,
        third=4 * noise.third,
        row_share=2 * noise.row_share,
    )
    estimate = float(binned_error(tally, debias=debias).mean())
    low = (errors.sum() - noise.below(confidence_level)) / len(errors)
    high = (errors.sum() + noise.above(confidence_level)) / len(errors)
    return estimate, float(low.clip(0, estimate)), min(float(high), 1.0)


def _measure(
    event: Event, parts: Partition, cells: Partition, confidence_level: float
) -> tuple[Tally, GapNoise]:
    """Tally each part's bins, and allow for clusters that tie its bins together."""
    sums = tally_sample(event, cells.codes, cells.n_parts, None, confidence_level).sums
    tally = Tally(sums.reshape(4, parts.n_parts, -1))
    noise = GapNoise.of(tally)
    if (clustering := Clustering.of(event, parts)) is None:
        return tally, noise
    totals = clustering.pieces.sum(_signed_terms(event, parts, cells, tally))
    count = clustering.owners.effective_count(clustering.mass)
    variance = student_variance(
        clustering.owners.sum(totals**2),
        np.where(clustering.too_few, 0, count),
        confidence_level,
    )
    return tally, replace(noise, variance=np.maximum(noise.variance, variance))


def _signed_terms(
    event: Event, parts: Partition, cells: Partition, tally: Tally
) -> Floats:
    """Return how far each row moves its part's ECE, if the bins' signs stay."""
    signs = cells.spread(np.sign(tally.gap).ravel())
    centre = parts.spread(binned_error(tally).ravel()) * row_weights(event)
    total = parts.spread(tally.mass.sum(axis=-1).ravel())
    return divide(signs * event.residuals() - centre, total)


def _sample_classes(
    predictions: Predictions, binning: Binning, confidence_level: float
) -> tuple[Tally, float]:
    """Return the classes' tally, and the variance of their summed errors by cluster."""
    n_units = min(_MAX_UNITS, len(predictions.truth))

    def visit(_: int, event: Event) -> tuple[Floats, Floats | float]:
        whole = Partition.of_groups(event, None)
        cells = Partition(bin_rows(event, binning), binning.n_bins)
        tally = tally_sample(event, cells.codes, cells.n_parts, None, confidence_level)
        if event.clusters is None:
            return tally.sums, 0.0
        terms = _signed_terms(event, whole, cells, tally)
        return tally.sums, merged_clusters(event.clusters, n_units).sum(terms)

    sums, totals = zip(*map_classes(visit, predictions), strict=True)
    tally = Tally(np.stack(sums, axis=1))
    if predictions.clusters is None:
        return tally, 0.0
    mass = merged_clusters(predictions.clusters, n_units).sum(predictions.weights)
    variance = np.square(np.sum(totals, axis=0)).sum()
    count = mass.sum() ** 2 / (mass @ mass)
    return tally, float(student_variance(variance, count, confidence_level))


def _debiased_noise_floor(tally: Tally) -> Floats:
    """Return the mean debiased ECE of a calibrated model. It has no closed form."""
    n_rows = np.rint(tally.size).astype(np.int64)
    n_draws = max(_DEBIASING_DRAWS * 15 // n_rows.size, 20)
    random = np.random.default_rng(0)
    hits = random.binomial(n_rows, tally.confidence, (n_draws, *n_rows.shape))
    drawn = tally.with_hits(hits / n_rows * tally.mass)
    # The ratio of the two errors varies less from draw to draw than either does.
    debiased, plain = (binned_error(drawn, debias=d).sum(axis=0) for d in (True, False))
    return noise_floor(tally) * divide(debiased, plain)
