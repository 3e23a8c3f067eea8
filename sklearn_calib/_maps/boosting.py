"""Correct the log-odds of one event from features, with boosted trees.

scikit-learn's boosting cannot start from given log-odds. So each round is one step of
Newton's method: a regression of (y - p) / v on the features and the score, with weights
v = p(1 - p). Each fold has trees of its own, and their predictions are averaged.
"""

import math
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor

from .._arrays.libraries import Flags, Floats, Integers
from .logistic import fit_logistic

_MAX_ROUNDS = 15
_STEPS = (0.0, 0.5, 1.0, 1.5)
_TREES = {
    "max_iter": 10,
    "learning_rate": 0.25,
    "l2_regularization": 10.0,
    "early_stopping": False,
}
_FEWEST_IN_LEAF = 30
_FEWEST_EVENTS = 10
_N_BINS = 64
_N_FOLDS = 4
# From this many independent rows there are two folds, which take a third of the time.
_MANY_ROWS = 30_000
# The final curve bends at this many times the root mean square of the trees' output,
# and its slopes differ from 1 by about the second number.
_BEND, _SLOPE_WIDTH = 0.6, 0.4


class Round(TypedDict):
    """One step of Newton's method. This is part of the stored format."""

    #: What the mean of the regressors' predictions is multiplied by.
    step: float
    regressors: list[HistGradientBoostingRegressor]


class Correction(TypedDict):
    """What is added to an event's log-odds. This is part of the stored format."""

    #: The bin edges of each feature, and then of the log-odds; None for categories.
    edges: list[Floats | None]
    rounds: list[Round]
    #: The correction is ``numpy.interp(sum of the rounds, knots, values)``.
    knots: Floats
    values: Floats


@dataclass(frozen=True)
class Outcomes:
    """Rows to learn from, none of weight 0."""

    log_odds: Floats
    happened: Flags
    #: These three are as in `copies.Observations`.
    weights: Floats
    units: Integers
    repeats: float

    @property
    def are_too_few(self) -> bool:
        """Whether the rows could not fill the folds, or the leaves of a tree."""
        counts = np.bincount(self.happened, minlength=2) / self.repeats
        return bool(
            counts.min() < _FEWEST_EVENTS
            or counts.sum() < _N_FOLDS * _FEWEST_IN_LEAF
            or self.units.max() + 1 < _N_FOLDS
        )

    def losses(self, change: Floats | float) -> Floats:
        """Return each row's weighted NLL, once `change` is added to its log-odds."""
        signed = np.where(self.happened, -1, 1) * (self.log_odds + change)
        return self.weights * np.logaddexp(0, signed)

    def clearly_gain_by(self, change: Floats) -> bool:
        """Tell whether `change` lowers the NLL by more than a standard error."""
        gains = np.bincount(self.units, self.losses(0) - self.losses(change))
        return bool(gains.mean() > gains.std() / math.sqrt(len(gains)))


def fit_correction(
    outcomes: Outcomes, features: Floats, is_category: Flags, rng: np.random.Generator
) -> Correction | None:
    """Add rounds while they lower the NLL out of fold; None if chance could do so."""
    if outcomes.are_too_few:
        return None
    columns, flags = [*features.T, outcomes.log_odds], np.append(is_category, False)
    edges = [None if f else _bin_edges(c) for c, f in zip(columns, flags, strict=True)]
    folds = _Folds(outcomes, _binned(columns, edges), flags, rng)
    rounds = [folds.advance()]
    while rounds[-1]["step"] >= 1 and len(rounds) < _MAX_ROUNDS:
        rounds.append(folds.advance())
    change = folds.out_of_fold(folds.changes)
    if not outcomes.clearly_gain_by(change):
        return None
    knots, values = _fit_curve(outcomes, change)
    rounds = [each for each in rounds if each["step"] > 0]
    return Correction(edges=edges, rounds=rounds, knots=knots, values=values)


def apply_correction(
    correction: Correction | None, features: Floats, log_odds: Floats
) -> Floats:
    """Return what is to be added to each row's log-odds."""
    if correction is None:
        return np.zeros(len(features))
    inputs = _binned([*features.T, log_odds], correction["edges"])
    change: Any = sum(
        each["step"] * _predictions(each["regressors"], inputs).mean(axis=0)
        for each in correction["rounds"]
    )
    return np.interp(change, correction["knots"], correction["values"])


def count_trees(correction: Correction | None) -> int:
    """Return the number of trees in each fold's model."""
    rounds = [] if correction is None else correction["rounds"]
    return sum(each["regressors"][0].n_iter_ for each in rounds)


class _Folds:
    """What each fold's trees add to the log-odds of all rows, so far."""

    def __init__(
        self,
        outcomes: Outcomes,
        inputs: Floats,
        is_category: Flags,
        rng: np.random.Generator,
    ) -> None:
        self.outcomes, self.inputs = outcomes, inputs
        n_units = int(outcomes.units.max()) + 1
        n_folds = _N_FOLDS if n_units < _MANY_ROWS else 2
        self.fold = (rng.permutation(n_units) % n_folds)[outcomes.units]
        self.changes = np.zeros((n_folds, len(inputs)))
        self.options = _TREES | {
            # Four leaves for a few thousand rows, and sixteen for 50,000.
            "max_leaf_nodes": min(max(math.isqrt(n_units // 195), 4), 16),
            "min_samples_leaf": round(_FEWEST_IN_LEAF * outcomes.repeats),
            "categorical_features": is_category if is_category.any() else None,
            "random_state": int(rng.integers(2**31)),
        }

    def advance(self) -> Round:
        """Fit a round, and take the step along it that is best out of fold."""
        regressors = [self._regress(fold) for fold in range(len(self.changes))]
        predictions = _predictions(regressors, self.inputs)
        old, new = self.out_of_fold(self.changes), self.out_of_fold(predictions)
        step = min(
            _STEPS, key=lambda step: self.outcomes.losses(old + step * new).sum()
        )
        self.changes += step * predictions
        return Round(step=step, regressors=regressors)

    def out_of_fold(self, by_fold: Floats) -> Floats:
        """Return each row's entry from the fold that was not trained on it."""
        return np.take_along_axis(by_fold, self.fold[None], axis=0)[0]

    def _regress(self, fold: int) -> HistGradientBoostingRegressor:
        outcomes, train = self.outcomes, self.fold != fold
        proba = expit((outcomes.log_odds + self.changes[fold])[train])
        variance = (proba * (1 - proba)).clip(1e-8)
        inputs = self.inputs[train]
        # scikit-learn cannot bin a feature that is missing in every row.
        inputs[:, np.isnan(inputs).all(axis=0)] = 0
        return HistGradientBoostingRegressor(**self.options).fit(
            inputs,
            (outcomes.happened[train] - proba) / variance,
            sample_weight=outcomes.weights[train] * variance,
        )


def _predictions(
    regressors: list[HistGradientBoostingRegressor], inputs: Floats
) -> Floats:
    return np.array([regressor.predict(inputs) for regressor in regressors])


def _fit_curve(outcomes: Outcomes, change: Floats) -> tuple[Floats, Floats]:
    """Return the knots and values of three lines that recalibrate the trees' output.

    Boosting that stops early goes only part of the way for a real group, and adds a
    little noise elsewhere. The curve can stretch the one and flatten the other.
    """
    bend = _BEND * math.sqrt(np.mean(change**2))

    def terms(x: Floats) -> Floats:
        pieces = (x + bend).clip(max=0), x.clip(-bend, bend), (x - bend).clip(0)
        return np.array([np.ones_like(x), *pieces])

    coef = fit_logistic(
        terms(change),
        outcomes.happened,
        outcomes.weights,
        offset=outcomes.log_odds + change,
        precision=np.full(4, _SLOPE_WIDTH**-2),
    ).coef
    reach = np.abs(change).max()
    knots = np.array([-reach, -bend, bend, reach])
    return knots, knots + coef @ terms(knots)


def _bin_edges(values: Floats) -> Floats:
    """Return edges between the values, at about equal numbers of rows.

    Binning once here is several times faster than the weighted quantiles that each
    regressor would take.
    """
    ordered = np.sort(values[np.isfinite(values)])
    distinct = np.unique(ordered)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > _N_BINS:
        quantiles = ordered[np.arange(1, _N_BINS) * len(ordered) // _N_BINS]
        below = np.unique(np.searchsorted(distinct, quantiles).clip(max=below[-1]))
    # Halfway, so that a value that was rounded to float32 stays in its bin.
    return distinct[below] / 2 + distinct[below + 1] / 2


def _binned(columns: list[Floats], edges: list[Floats | None]) -> Floats:
    inputs = np.array(columns, np.float64)
    for column, cuts in zip(inputs, edges, strict=True):
        if cuts is not None:
            np.copyto(column, np.searchsorted(cuts, column), where=~np.isnan(column))
    return inputs.T
