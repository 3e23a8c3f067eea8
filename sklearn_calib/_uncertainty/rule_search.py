"""Search for the rule whose rows are furthest from the others at the same scores.

It is a beam search on histograms. A single tree often takes a wrong first split when a
group needs two features, and then keeps that split in every rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._arrays.libraries import Flags, Floats, Integers
from .._inputs.features import Feature
from .rules import Condition, comparisons, meets, thresholds

FEWEST_ROWS = 20
_SMALLEST_SHARE = 0.02
_MAX_CONDITIONS = 3
_MAX_LISTED_CATEGORIES = 8
_BEAM_WIDTH = 5
_MAX_BINS = 100
# What a condition must add to a squared z-score. Each category that it lists must add
# the second number times the log of the number of categories to choose from.
_CONDITION_COST, _CATEGORY_COST = 7.0, 1.5
# Chance can often improve a group by cutting a few rows off it. A condition that keeps
# more than this share of the rows costs twice as much.
_MERE_TRIM = 0.8

_merit_of = attrgetter("merit")


class _Step(NamedTuple):
    condition: Condition
    cost: float


@dataclass(frozen=True)
class _Candidate:
    steps: list[_Step]
    #: The squared z-score of the rule, less the costs of its steps.
    merit: float


class RuleSearch:
    """The features of some rows, in bins.

    A condition is found by its feature, its side and its cut. The five sides are: up to
    the cut and beyond it, in rising order; the same in falling order, which differs
    only for categories; and missing (cut 0) or not (cut 1).
    """

    def __init__(self, features: list[Feature], values: list[NDArray[Any]]) -> None:
        self.features, self.values = features, values
        self.is_category = np.array([f["kind"] == "category" for f in features])
        n_bins = min(max(len(values[0]) // 50, 10), _MAX_BINS)
        self.cuts = [
            f["categories"] if f["kind"] == "category" else thresholds(f, v, n_bins)
            for f, v in zip(features, values, strict=True)
        ]
        self.n_cuts = np.array([len(cuts) for cuts in self.cuts])
        # Each feature has a bin up to each cut, one beyond them, and one for missing.
        self.width = int(self.n_cuts.max(initial=1)) + 2
        self.bins = np.column_stack([self._bins_of(j) for j in range(len(features))])
        self.costs = self._costs()

    def members(self, conditions: list[Condition]) -> Flags:
        """Tell which rows meet all of the conditions."""
        if not conditions:
            return np.ones(len(self.bins), bool)
        return meets(conditions, lambda feature: self.values[feature["position"]])

    def best_rule(self, terms: Floats) -> list[Condition]:
        """Return the rule of most merit; it is empty if no rule has enough rows.

        `terms` has a row for each of ours, as `contrast.search_terms` gives them.
        """
        total, best = terms.sum(axis=0), _Candidate([], -np.inf)
        beam = [best]
        for _ in range(_MAX_CONDITIONS):
            beam = _most_merit(
                [new for old in beam for new in self._extend(old.steps, terms, total)]
            )
            best = max([best, *beam], key=_merit_of)
        # Once the others are known, a condition can be improved, or may be needless.
        for change in self._extend, self._keep:
            for step in best.steps:
                others = [other for other in best.steps if other is not step]
                if 0 < len(others) < len(best.steps):
                    best = max([best, *change(others, terms, total)], key=_merit_of)
        return sorted((step.condition for step in best.steps), key=_reading_order)

    def _bins_of(self, j: int) -> Integers:
        bins = values = self.values[j]
        if not self.is_category[j]:
            cuts = np.array(self.cuts[j], np.result_type(values, 0.0))
            is_strict = comparisons(self.features[j])[0] == "<"
            bins = np.searchsorted(cuts, values, "right" if is_strict else "left")
        bins = np.where(np.isnan(values), self.width - 1, bins)
        return bins.astype(np.int32) + j * self.width

    def _costs(self) -> Floats:
        """Return the cost of a condition, by feature, side and cut."""
        cut, n_cuts = np.arange(self.width - 1), self.n_cuts[:, None]
        # To choose one category of four is no more than to choose a threshold.
        choices = (cut + 1) * np.log(n_cuts.clip(1)) - np.log(4)
        costs = _CATEGORY_COST * choices.clip(0)
        costs[:, _MAX_LISTED_CATEGORIES:] = np.inf
        costs[~self.is_category] = 0
        costs[cut >= n_cuts] = np.inf
        # "site != west" is a little dearer than "site = east", if they are one group.
        negated = costs + 1e-6
        # "is missing" is cheaper than the others, since it has no cut to choose.
        sides = costs, negated, costs, negated, np.full_like(costs, -2.0)
        return _CONDITION_COST + np.stack(sides, axis=1)

    def _extend(
        self, steps: list[_Step], terms: Floats, total: Floats
    ) -> Iterator[_Candidate]:
        """Yield a rule with one more condition, for each of the best few features."""
        indices = np.flatnonzero(self.members([step.condition for step in steps]))
        histograms = self._histograms(indices, terms)
        orders = self._orders(histograms[..., :-1])
        sums, size = self._sums(histograms, orders), histograms[0, 0].sum()
        is_trim = (sums[0] > _MERE_TRIM * size) & bool(steps)
        costs = self.costs + _CONDITION_COST * is_trim
        merits = _squared_z(sums, total) - costs - sum(step.cost for step in steps)
        best = merits.max(axis=(1, 2))
        for j in np.argsort(-best, kind="stable")[:_BEAM_WIDTH]:
            if best[j] > -np.inf:
                side, cut = divmod(int(merits[j].argmax()), self.width - 1)
                step = _Step(self._condition(j, side, cut, orders), costs[j, side, cut])
                yield _Candidate([*steps, step], best[j])

    def _keep(
        self, steps: list[_Step], terms: Floats, total: Floats
    ) -> Iterator[_Candidate]:
        """Yield a rule as it is."""
        sums = self.members([step.condition for step in steps]) @ terms
        cost = sum(step.cost for step in steps)
        yield _Candidate(steps, float(_squared_z(sums, total)) - cost)

    def _histograms(self, indices: Integers, terms: Floats) -> Floats:
        """Return the sums of some rows' terms, by term, feature and bin."""
        bins, n_features = self.bins.take(indices, axis=0).ravel(), len(self.features)
        starts = np.arange(0, len(bins) + 1, n_features, dtype=np.int32)
        shape = len(indices), n_features * self.width
        indicators = csr_array((np.ones(len(bins)), bins, starts), shape)
        sums: Floats = indicators.T @ terms.take(indices, axis=0)
        return sums.T.reshape(-1, n_features, self.width)

    def _orders(self, known: Floats) -> Integers:
        """Order categories by their z-scores, up and down. Numbers keep their order."""
        size, contrast, variance = known[:3]
        z = contrast / np.sqrt(variance.clip(1e-300))
        is_named = np.arange(self.width - 1) < self.n_cuts[:, None]
        is_listed = self.is_category[:, None] & is_named & (size > 0)
        return np.argsort(np.where(is_listed, [z, -z], np.inf), axis=2, kind="stable")

    def _sums(self, histograms: Floats, orders: Integers) -> Floats:
        """Return the sums of each condition's rows, by term, feature, side and cut."""
        known, missing = histograms[..., :-1], histograms[..., -1:]
        low, high = (
            np.take_along_axis(known, order[None], axis=2).cumsum(axis=2)
            for order in orders
        )
        # A missing value is above no threshold, but it differs from every category.
        whole = low[..., -1:] + missing * self.is_category[:, None]
        presence = np.zeros_like(low)
        presence[..., :1], presence[..., 1:2] = missing, low[..., -1:]
        return np.stack((low, whole - low, high, whole - high, presence), axis=2)

    def _condition(self, j: int, side: int, cut: int, orders: Integers) -> Condition:
        feature = self.features[j]
        value: Any
        if side == 4:
            sign, value = ("is missing", "is not missing")[cut], None
        elif self.is_category[j]:
            sign = ("in", "not in")[side % 2]
            value = sorted(orders[side // 2, j, : cut + 1].tolist())
        else:
            sign, value = comparisons(feature)[side % 2], self.cuts[j][cut]
        return Condition(feature=feature, operator=sign, value=value)


def _squared_z(sums: Floats, total: Floats) -> Floats:
    """Score groups by their contrast with the others, if their error has its sign.

    A group and its complement have the same contrast. It is the error that tells which
    of the two the model is wrong about.
    """
    size, contrast, variance = sums[:3]
    error = (np.sign(contrast) * sums[3:]).min(axis=0).clip(0)
    fewest = max(FEWEST_ROWS, _SMALLEST_SHARE * total[0])
    is_usable = (fewest <= size) & (size <= total[0] - fewest) & (variance > 0)
    with np.errstate(all="ignore"):
        of_contrast = contrast**2 / (variance * (1 - variance / total[2]).clip(1e-3))
        of_error = 2 * error**2 / variance
    return np.where(is_usable, np.minimum(of_contrast, of_error), -np.inf)


def _most_merit(candidates: list[_Candidate]) -> list[_Candidate]:
    """Return the best candidates, with only the best of those on the same features."""
    kept: dict[tuple[int, ...], _Candidate] = {}
    for candidate in sorted(candidates, key=_merit_of, reverse=True):
        used = sorted(step.condition["feature"]["position"] for step in candidate.steps)
        kept.setdefault(tuple(used), candidate)
    return list(kept.values())[:_BEAM_WIDTH]


def _reading_order(condition: Condition) -> tuple[int, bool]:
    """Sort conditions as their columns are, with a lower limit before an upper one."""
    return condition["feature"]["position"], condition["operator"].startswith("<")
