"""Compare a group's errors with those of other rows that have the same score.

Rows are put in narrow strata of the score, and each residual is measured from its
stratum's mean, as in the Mantel-Haenszel test. That removes overall miscalibration of
any shape, without a model of it.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from .._arrays.libraries import Flags, Floats, Integers
from .._inputs.weights import Weights
from .._metrics.partition import row_weights
from .._metrics.rows import Event
from .combined import bias_pvalues

_MAX_STRATA = 250


def search_terms(event: Event, counts: Floats, left: Flags) -> Floats:
    """Return five columns, of what each row adds to the sums that describe a group.

    Four are of the rows `left` over from earlier groups: the size, the contrast, its
    variance, and the error. The last is the error in all rows.
    """
    event = replace(event, weights=_relative_weights(event))
    stratified, errors = _Stratified(event.take(left)), event.residuals()
    squares = stratified.residuals**2
    # With this blend, a squared z-score is close to a likelihood ratio even where
    # events are rare, so one surprising row cannot make a group.
    variances = (2 * stratified.spread(squares, stratified.weights**2) + squares) / 3
    terms = np.zeros((len(left), 5))
    terms[left, :4] = np.column_stack(
        (counts[left], stratified.residuals, variances, errors[left])
    )
    terms[:, 4] = errors
    return terms


def subgroup_pvalue(
    event: Event, members: Flags, left: Flags, direction: float
) -> float:
    """Test that a group is miscalibrated, and more so than the other rows.

    That must hold in the rows `left` over from earlier groups, and the group must also
    be miscalibrated as a whole. The tests are one-sided: `direction` is the sign of
    outcome - probability that was seen on other rows.
    """
    event = replace(event, weights=_relative_weights(event))
    pvalue = _error_pvalue(event, members, direction)
    if not left.all():
        event, members = event.take(left), members[left]
        pvalue = max(pvalue, _error_pvalue(event, members, direction))
    if pvalue == 1 or members.all():
        return 1.0
    return max(pvalue, _Stratified(event).pvalue(members, direction))


def _error_pvalue(event: Event, members: Flags, direction: float) -> float:
    if direction * event.residuals()[members].sum() <= 0:
        return 1.0
    return float(bias_pvalues(event, members.astype(np.intp))[1]) / 2


def _relative_weights(event: Event) -> Weights:
    """Return weights whose powers neither overflow nor vanish."""
    return None if event.weights is None else event.weights / event.weights.max()


class _Stratified:
    """The residuals of some rows, none of weight 0, within strata of their scores."""

    def __init__(self, event: Event) -> None:
        self.clusters = event.clusters
        self.strata = _stratify(event.confidence)
        self.weights = row_weights(event)
        self.totals = np.bincount(self.strata, self.weights)[self.strata]
        errors = event.happened - event.confidence
        #: Weight times (outcome - probability, less its mean in the stratum).
        self.residuals = self.weights * (errors - self._stratum_means(errors))

    def pvalue(self, members: Flags, direction: float) -> float:
        """Test that a group's residuals exceed the others', in that direction."""
        noise = self._noise()
        # Weights may differ with the group. Each row's own weight is not used for its
        # variance, since weights may also follow the outcome.
        sides = members.view(np.uint8)
        typical = (np.bincount(sides, self.weights) / np.bincount(sides))[sides]
        deviations = np.sqrt(self.spread(noise**2, typical**2))
        apart = members - self._stratum_means(members)
        return _t_test(
            direction * float((apart * self.residuals).sum()),
            self._by_cluster(apart * noise),
            self._variances(apart * deviations, self._correlation(noise, deviations)),
        )

    def _stratum_means(self, values: Floats | Flags) -> Floats:
        return (
            np.bincount(self.strata, self.weights * values)[self.strata] / self.totals
        )

    def spread(self, values: Floats, shares: Floats) -> Floats:
        """Share out each stratum's sum of `values` among its rows."""
        totals = np.bincount(self.strata, shares).clip(1e-300)
        return shares * (np.bincount(self.strata, values) / totals)[self.strata]

    def _by_cluster(self, values: Floats) -> NDArray[Any]:
        return values if self.clusters is None else np.bincount(self.clusters, values)

    def _noise(self) -> Floats:
        """Return the residuals, with the variance that centring them took away."""
        own: Any = self.weights
        if self.clusters is not None:
            pairs = self.clusters * np.int64(2 * _MAX_STRATA) + self.strata
            cells = np.unique(pairs, return_inverse=True)[1]
            own = np.bincount(cells, own)[cells]
        return self.residuals / np.sqrt((1 - own / self.totals).clip(1e-6))

    def _correlation(self, noise: Floats, deviations: Floats) -> float:
        """Estimate the correlation of two rows in one cluster."""
        if self.clusters is None:
            return 0.0
        found, most = (
            (self._by_cluster(x) ** 2).sum() - (x**2).sum() for x in (noise, deviations)
        )
        return float(np.clip(found / most, 0, 1)) if most > 0 else 0.0

    def _variances(self, deviations: Floats, correlation: float) -> Floats:
        """Return the variance of each cluster's sum, if its rows correlate equally."""
        apart = self._by_cluster(deviations**2)
        if correlation == 0:
            return apart
        return (1 - correlation) * apart + correlation * self._by_cluster(
            deviations
        ) ** 2


def _stratify(scores: Floats) -> Integers:
    """Number strata of about equal size. A very common score is a stratum by itself."""
    n_strata = min(math.isqrt(len(scores)), _MAX_STRATA)
    edges = np.sort(scores)[np.arange(1, n_strata) * len(scores) // n_strata]
    common = edges[1:][edges[1:] == edges[:-1]]
    return np.searchsorted(np.union1d(edges, np.nextafter(common, -1)), scores)


def _t_test(excess: float, sums: Floats, variances: Floats) -> float:
    """Return the p-value of an excess, from its clusters' sums and expected variances.

    The sandwich variance is too small in a group that happens to lack events, and the
    expected one where the group is noisier than the others. So the larger is used.
    """
    expected = variances.sum()
    if excess <= 0 or expected == 0:
        return 1.0
    shares = variances / expected
    # Satterthwaite's number of clusters, which is small if a few of them dominate.
    n_clusters = 1 / (shares**2).sum()
    if n_clusters < 2:
        return 1.0
    sandwich = ((sums - shares * sums.sum()) ** 2).sum() / (1 - 1 / n_clusters)
    return float(stdtr(n_clusters - 1, -excess / math.sqrt(max(expected, sandwich))))
