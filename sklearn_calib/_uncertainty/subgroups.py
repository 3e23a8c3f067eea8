"""Find groups of rows on which a model is miscalibrated, and judge them on others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Flags, Floats, Integers
from .._formats.stored import Stored
from .._inputs.features import Feature, learn_features, read_feature
from .._inputs.frames import check_aligned
from .._inputs.layout import Layout
from .._inputs.options import check_fraction
from .._inputs.table import Table
from .._inputs.weights import weighted_mean
from .._metrics.null import Seed, own_stream
from .._metrics.rows import Confidence, Event, Rows
from .contrast import search_terms, subgroup_pvalue
from .rule_search import FEWEST_ROWS, RuleSearch
from .rules import Condition, describe, meets

_MAX_RULES = 5
# Rules are sought on at most this many rows of each outcome.
_MAX_SEARCH_ROWS = 25_000


@dataclass(frozen=True)
class Subgroup(Stored):
    """A group of rows on which a model is miscalibrated, as `find_subgroups` gives it.

    Attributes
    ----------
    rule : str
        Who is in the group, such as ``site = east and age > 61``. As in NumPy, a
        missing value meets only ``!=``, ``not in`` and ``is missing``.
    n_rows : int
        How many of all the rows are in the group, without those of weight 0.
    n_judged : int
        How many of them were kept out of the search. The figures below are theirs.
    observed, predicted : float
        The rate of the event, and its mean probability. With more than two classes,
        the accuracy and the mean confidence.
    pvalue : float
        The evidence that the group is miscalibrated, and more so than other rows with
        the same scores. It needs no further adjustment for the search.

    See Also
    --------
    find_subgroups : Search for such groups.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_calib import find_subgroups
    >>> X = np.repeat([[20], [40], [60], [80]], 500, axis=0)
    >>> y = np.random.default_rng(0).random(2000) < np.where(X[:, 0] > 60, 0.5, 0.2)
    >>> (group,) = find_subgroups(y, np.full(2000, 0.2), X)
    >>> group.rule, group.n_rows, group.observed > group.predicted
    ('x0 > 60', 500, True)
    >>> group.mask([[30], [75]])
    array([False,  True])
    """

    rule: str
    n_rows: int
    n_judged: int
    observed: float
    predicted: float
    pvalue: float
    _conditions: list[Condition] = field(repr=False, hash=False)

    def mask(self, X: ArrayLike) -> Flags:
        """Tell which rows of a table meet the rule.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            Any rows. A frame needs only the columns in the rule, in any order, if the
            rule was found in a frame. Otherwise columns are taken by position.

        Returns
        -------
        ndarray of bool, of shape (n_samples,)
            Whether each row is in the group.
        """
        table = Table(X)
        return meets(self._conditions, lambda feature: read_feature(table, feature))


def find_subgroups(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    X: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    confidence: Confidence = "auto",
    confidence_level: float = 0.95,
    clusters: ArrayLike = None,
    random_state: Seed = 0,
    **layout: Unpack[Layout],
) -> list[Subgroup]:
    """Search a table of features for groups on which the model is miscalibrated.

    Rules of up to three conditions are found on half of the rows and judged on the
    other half; if that finds nothing, the halves change places. A group is reported if
    it is miscalibrated, and more so than other rows with the same scores: a fault that
    all rows share is not a subgroup.

    Parameters
    ----------
    y_true, y_proba
        As in `expected_calibration_error`.
    X : data frame or array-like of shape (n_samples, n_features)
        Up to 1,000 columns of numbers, booleans, categories, strings or dates, which
        may have missing values. They need not be the model's inputs, but must not
        depend on the outcome. With labels of several dimensions, there is a row for
        each item of their first axis, or for each label.
    labels, pos_label, sample_weight, confidence
        As in `expected_calibration_error`. With more than two classes, the top label
        is judged by default.
    confidence_level : float, default=0.95
        If there is no such group, the list is empty with at least this probability.
    clusters : array-like of shape (n_samples,), default=None
        The patient, image or question of each row, where rows are not independent. A
        cluster is either searched or judged, and counts as one observation.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the choice of the halves.
    **layout
        As in `expected_calibration_error`.

    Returns
    -------
    list of Subgroup
        Up to five groups. The worst, by its gap and its size together, is first. An
        empty list is no proof that there is none, least of all on a few hundred rows.

    See Also
    --------
    SubgroupScaler : Repair such groups.
    calibration_report : Shows these groups when it is given `features`.

    Examples
    --------
    The model says 20% for everyone, but the risk of old people in the east is 50%:

    >>> import numpy as np
    >>> import pandas as pd
    >>> from sklearn_calib import find_subgroups
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"site": rng.choice(["east", "north", "west"], 9000)})
    >>> X["age"] = rng.integers(20, 90, 9000)
    >>> y = rng.random(9000) < np.where((X.site == "east") & (X.age > 60), 0.5, 0.2)
    >>> [group.rule for group in find_subgroups(y, np.full(9000, 0.2), X)]
    ['site = east and age > 60']
    """
    significance = 1 - check_fraction("confidence_level", confidence_level)
    rows = Rows.check(
        y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
    )
    return search_subgroups(rows, X, significance, random_state, "X", confidence)


def search_subgroups(
    rows: Rows,
    X: ArrayLike,
    significance: float,
    random_state: Seed = 0,
    name: str = "features",
    confidence: Confidence = "auto",
) -> list[Subgroup]:
    """Return the subgroups of checked rows. `name` is what the user calls X."""
    table, event = Table(X, name), rows.event(confidence)
    in_table = _rows_of_table(rows, table, X)
    if event.weights is not None:
        in_table, event = in_table[event.weights > 0], event.counted()
    rng = own_stream(random_state)
    study = _Study(event, *learn_features(table), in_table, significance, rng)
    half = _choose_half(event, rng)
    first, second = np.flatnonzero(half), np.flatnonzero(~half)
    if min(len(first), len(second)) < 2 * FEWEST_ROWS:
        return []
    return study.confirmed(first, second) or study.confirmed(second, first)


@dataclass(frozen=True)
class _Study:
    """Rows and their features, to be split into searched and judged ones."""

    event: Event
    features: list[Feature]
    #: Each feature's values in the user's table.
    values: list[NDArray[Any]]
    #: The row of that table that describes each row of `event`.
    in_table: Integers
    significance: float
    rng: np.random.Generator

    def confirmed(self, searched: Integers, judged: Integers) -> list[Subgroup]:
        """Return the groups that some rows suggest and the others bear out.

        Rules are tested in the order in which they were found, up to the first that
        fails. That keeps the chance of any false alarm within the level of one test.
        """
        found: list[tuple[Subgroup, Flags]] = []
        event, pvalue, left = self.event.take(judged), 0.0, np.ones(len(judged), bool)
        for conditions, direction in self._propose(searched):
            members = meets(conditions, lambda f: self.values[f["position"]])
            members = members[self.in_table]
            inside = members[judged]
            # Twice the p-value, since each half may get a turn to be searched.
            pvalue = max(pvalue, 2 * subgroup_pvalue(event, inside, left, direction))
            if pvalue > self.significance:
                break
            if not any(_are_near_copies(members, earlier) for _, earlier in found):
                subgroup = _record(conditions, members, event.take(inside), pvalue)
                found.append((subgroup, members))
            left &= ~inside
        return [subgroup for subgroup, _ in found]

    def _propose(self, indices: Integers) -> Iterator[tuple[list[Condition], float]]:
        """Yield rules and their errors' signs, each from rows in no earlier rule."""
        indices, sample, counts = _thin(self.event, indices, self.rng)
        in_table = self.in_table[indices]
        search = RuleSearch(self.features, [column[in_table] for column in self.values])
        left = np.ones(len(indices), bool)
        for _ in range(_MAX_RULES):
            terms = search_terms(sample, counts, left)
            conditions = search.best_rule(terms)
            if not conditions:
                return
            members = search.members(conditions)
            yield conditions, math.copysign(1, terms[members, 1].sum())
            left &= ~members


def _rows_of_table(rows: Rows, table: Table, X: ArrayLike) -> Integers:
    """Return the row of the user's table that belongs to each checked row."""
    numbers, origin = np.arange(table.n_rows), rows.predictions.origin
    if origin is not None:
        check_aligned(origin.index, X, table.name)
        if table.n_rows == math.prod(origin.shape):
            numbers = numbers.reshape(origin.shape)
    return rows.predictions.per_row(numbers, table.name)


def _choose_half(event: Event, rng: np.random.Generator) -> Flags:
    """Mark the rows of a random half of the clusters."""
    if event.clusters is None:
        return rng.random(len(event.happened)) < 0.5
    sizes = np.bincount(event.clusters)
    present = rng.permutation(np.flatnonzero(sizes))
    is_chosen = np.zeros(len(sizes), bool)
    is_chosen[present[: len(present) // 2]] = True
    return is_chosen[event.clusters]


def _thin(
    event: Event, indices: Integers, rng: np.random.Generator
) -> tuple[Integers, Event, Floats]:
    """Sample each outcome apart, so that rare events are all kept.

    Return the indices of the sample, its rows, and how many rows each stands for.
    """
    outcomes = event.happened[indices].astype(np.intp)
    counts = (np.bincount(outcomes) / _MAX_SEARCH_ROWS).clip(1)[outcomes]
    is_kept = rng.random(len(indices)) * counts < 1
    indices, counts = indices[is_kept], counts[is_kept]
    sample = event.take(indices)
    weights = counts if sample.weights is None else counts * sample.weights
    return indices, replace(sample, weights=weights), counts


def _are_near_copies(first: Flags, second: Flags) -> bool:
    """Tell whether two groups share more than half of the rows that are in either."""
    return bool(np.count_nonzero(first & second) > np.count_nonzero(first | second) / 2)


def _record(
    conditions: list[Condition], members: Flags, judged: Event, pvalue: float
) -> Subgroup:
    return Subgroup(
        rule=describe(conditions),
        n_rows=int(np.count_nonzero(members)),
        n_judged=len(judged.happened),
        observed=weighted_mean(judged.happened, judged.weights),
        predicted=weighted_mean(judged.confidence, judged.weights),
        pvalue=pvalue,
        _conditions=conditions,
    )
