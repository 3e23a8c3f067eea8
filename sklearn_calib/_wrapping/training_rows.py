"""Recognise a model's own training rows, from what the model remembers of them.

Each check first compares the number of rows. It then recomputes sums that the model
stored, such as the rows in each leaf, and says yes only if they are equal and fresh
rows would hardly ever make them so. With few distinct rows they would, but then a model
has little to overfit.
"""

import copy
import json
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax, logit, softmax
from scipy.stats import binom, entropy
from sklearn import ensemble, neighbors
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from .._arrays.libraries import ArrayLike, Floats, Integers
from .._inputs.labels import Classes, encode
from .._inputs.weights import Weights
from .folds import take_rows
from .nesting import (
    INSIDE_WRAPPERS,
    Classifier,
    final_model,
    libraries_of,
    thaw,
    transformed,
)
from .sample import Sample

#: The highest chance, for fresh rows, of a match that is believed.
_COINCIDENCE = 1e-6
_MAX_TREES, _MAX_SUMS, _MAX_ROWS = 12, 64, 20_000
_FORESTS = (ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)


@dataclass(frozen=True)
class _Rows:
    """The rows as one step of a pipeline gets them; transformed only if need be."""

    sample: Sample
    classes: Classes
    transformers: list[Any]

    def __len__(self) -> int:
        return len(self.sample.y)

    @cached_property
    def X(self) -> ArrayLike:
        return transformed(self.sample.X, self.transformers)

    @cached_property
    def truth(self) -> Integers:
        if self.sample.is_matrix:
            return self.sample.y[:, 0]
        return encode(self.sample.y, self.classes, "the classifier's classes")

    @cached_property
    def numbers(self) -> Any:
        return check_array(self.X, accept_sparse="csr", ensure_all_finite=False)

    def weightings(self, by_class: Floats) -> list[Floats]:
        """Return the weights that training may have used: without ours, or with."""
        weights = self.sample.weights
        return [by_class] if weights is None else [by_class, by_class * weights]


def are_training_rows(classifier: Classifier, sample: Sample, classes: Classes) -> bool:
    """Tell whether the fitted classifier was, beyond doubt, trained on these rows."""
    model, transformers = final_model(classifier, INSIDE_WRAPPERS)
    for i, step in enumerate([*map(thaw, transformers), model]):
        # Rows that a step cannot read are not its own; predicting will say why not.
        with suppress(ValueError, TypeError):
            check = _check_for(step)
            if check and check(step, _Rows(sample, classes, transformers[:i])):
                return True
    return False


def _check_for(step: Any) -> Callable[[Any, _Rows], bool] | None:
    for kinds, check in (
        ((StandardScaler, GaussianNB), _same_means),
        (_FORESTS, _same_bootstrap),
        (ensemble.GradientBoostingClassifier, _same_gradient_boosting),
        (ensemble.HistGradientBoostingClassifier, _same_first_stage),
        (neighbors.KNeighborsClassifier, _same_neighbours),
        (neighbors.RadiusNeighborsClassifier, _same_neighbours),
    ):
        if isinstance(step, kinds):
            return check
    if isinstance(step, ensemble.AdaBoostClassifier) or hasattr(step, "tree_"):
        return _same_trees
    libraries = libraries_of(step)
    if "xgboost" in libraries:
        return _same_xgboost
    return _same_lightgbm if "lightgbm" in libraries else None


def _same_trees(model: Any, rows: _Rows) -> bool:
    trees = np.ravel(getattr(model, "estimators_", [model])[:_MAX_TREES]).tolist()
    if not hasattr(trees[0], "tree_") or trees[0].tree_.n_node_samples[0] != len(rows):
        return False
    X = rows.X if trees[0] is model else rows.numbers
    return _same_leaves(
        ((tree.apply(X), tree.tree_.n_node_samples) for tree in trees), rows.truth
    )


def _same_bootstrap(model: Any, rows: _Rows) -> bool:
    if not model.bootstrap:
        return _same_trees(model, rows)
    first = model.estimators_[0].tree_
    n_drawn = first.weighted_n_node_samples[0]
    if model.max_samples is None and n_drawn % 1 == 0 and n_drawn != len(rows):
        return False
    # The forest draws the samples anew, for each tree that it has.
    few = copy.copy(model)
    few.estimators_ = model.estimators_[:1]
    last_drawn = few.estimators_samples_[0].max()
    if not len(rows) * (1 - 20 / first.n_node_samples[0]) <= last_drawn < len(rows):
        return False
    few.estimators_ = model.estimators_[:_MAX_TREES]
    samples = [np.unique(sample) for sample in few.estimators_samples_]
    if max(sample[-1] for sample in samples) >= len(rows):
        return False

    def leaves() -> Iterator[tuple[Integers, Integers]]:
        for tree, sample in zip(few.estimators_, samples, strict=True):
            found = np.full(len(rows), -1)
            found[sample] = tree.apply(rows.numbers[sample])
            yield found, tree.tree_.n_node_samples

    return _same_leaves(leaves(), rows.truth)


def _same_gradient_boosting(model: Any, rows: _Rows) -> bool:
    if model.subsample == 1:
        return _same_trees(model, rows)
    in_bag = model.estimators_[0, 0].tree_.n_node_samples[0]
    if in_bag != max(int(model.subsample * len(rows)), 1) or model.loss != "log_loss":
        return False
    # The losses in and out of the bag add up to that of all rows.
    stored = in_bag * model.train_score_[-1]
    stored += (len(rows) - in_bag) * model.oob_scores_[-1]
    is_deviance = model.n_classes_ == 2
    margins = model.decision_function(rows.X)
    return _same_loss(margins, stored / (2 if is_deviance else 1), rows.truth)


def _same_first_stage(model: Any, rows: _Rows) -> bool:
    """Check the first trees of a model that shows neither its leaves nor its size."""
    # By default it stops early if, and only if, it was given over 10,000 rows.
    if model.early_stopping == "auto" and model.do_early_stopping_ != (
        len(rows) > 10_000
    ):
        return False
    if len(model.validation_score_):
        return _same_scores(model, rows)
    margins = next(model.staged_decision_function(rows.X))
    # Each leaf holds one Newton step from the class shares, on the leaf's own rows.
    margins = margins.reshape(len(rows), -1)
    column = 1 if margins.shape[1] == 1 else 0
    values, leaves = np.unique(margins[:, 0], return_inverse=True)
    is_hit = rows.truth == column
    for weights in rows.weightings(
        compute_sample_weight(model.class_weight, rows.sample.y)
    ):
        shares = np.bincount(rows.truth, weights, len(model.classes_)) / weights.sum()
        if not shares.all():
            continue
        share = shares[column]
        start = logit(share) if column else np.log(share) - np.log(shares).mean()
        pull = np.bincount(leaves, weights * (is_hit - share))
        curvature = np.bincount(leaves, weights) * share * (1 - share)
        step = pull / (curvature + model.l2_regularization + 1e-15)
        agrees = np.abs(start + model.learning_rate * step - values) < 1e-6
        is_mixed = np.bincount(leaves, is_hit) * np.bincount(leaves, ~is_hit) > 0
        # Fresh rows repeat a leaf's exact mix of classes less than one time in ten. A
        # few leaves may differ, since a row on a bin's edge can go the other way.
        if agrees.mean() > 0.7 and np.count_nonzero(agrees & is_mixed) >= 7:
            return True
    return False


def _same_scores(model: Any, rows: _Rows) -> bool:
    """Check the losses on the training and validation parts, which add up."""
    n_validated = math.ceil(model.validation_fraction * len(rows))
    stored = -n_validated * model.validation_score_[:2]
    stored -= (len(rows) - n_validated) * model.train_score_[:2]
    # The loss before the first tree depends on the class shares alone.
    if not math.isclose(
        stored[0] / len(rows), entropy(np.bincount(rows.truth)), rel_tol=0.01
    ):
        return False
    margins = next(model.staged_decision_function(rows.X))
    return _same_loss(margins, stored[1], rows.truth)


def _same_lightgbm(model: Any, rows: _Rows) -> bool:
    def counts(n_rounds: int) -> list[Any]:
        lines = model.booster_.model_to_string(num_iteration=n_rounds).splitlines()
        stored = (line[11:] for line in lines if line.startswith("leaf_count="))
        return [np.array(line.split(), int) for line in stored]

    if next(iter(counts(1)), np.zeros(1)).sum() != len(rows):
        return False
    found = model.predict(rows.X, pred_leaf=True, num_iteration=_MAX_TREES)
    found = np.reshape(found, (len(rows), -1)).T
    return _same_leaves(zip(found, counts(_MAX_TREES), strict=True), rows.truth)


def _same_xgboost(model: Any, rows: _Rows) -> bool:
    """Check the first round, whose covers are counts times one known Hessian."""
    if model.booster == "gblinear":
        return False
    first = json.loads(model.get_booster()[:1].save_raw("json"))["learner"]
    booster = first["gradient_booster"]
    trees = booster.get("gbtree", booster)["model"]["trees"]
    start = np.ravel(json.loads(first["learner_model_param"]["base_score"]))
    by_class = np.ones(len(rows))
    if model.n_classes_ == 2:
        hessians = start * (1 - start)
        if model.scale_pos_weight:
            by_class[rows.truth == 1] = model.scale_pos_weight
    else:
        shares = softmax(np.broadcast_to(start, model.n_classes_))
        hessians = 2 * shares * (1 - shares)
    trees = trees[:: len(trees) // len(hessians)]
    covers = [
        np.divide(t["sum_hessian"], h) for t, h in zip(trees, hessians, strict=True)
    ]
    for weights in rows.weightings(by_class):
        if abs(covers[0][0] - weights.sum()) < 0.1 + 1e-6 * weights.sum():
            found = model.apply(rows.X, iteration_range=(0, 1)).astype(np.intp)
            found = found.reshape(len(rows), -1).T
            found = found[:: len(found) // len(hessians)]
            if _same_leaves(zip(found, covers, strict=True), rows.truth, weights):
                return True
    return False


def _same_means(model: Any, rows: _Rows) -> bool:
    if isinstance(model, GaussianNB):
        counts = model.class_count_
        n_rows, stored = counts.sum(), counts @ model.theta_ / counts.sum()
    else:
        n_rows, stored = np.max(model.n_samples_seen_), model.mean_
    if stored is None or round(n_rows) != len(rows):
        return False
    columns = rows.numbers[:, :_MAX_SUMS]
    columns = columns.toarray() if sparse.issparse(columns) else columns
    stored = stored[:_MAX_SUMS]
    columns = np.where(np.isnan(columns), stored, columns).astype(np.float64)
    slack = 1e-6 * np.abs(columns).mean(axis=0)
    return bool(
        (np.abs(columns.mean(axis=0) - stored) <= slack).all()
    ) and _is_beyond_chance(columns, rows.truth, slack * len(rows))


def _same_neighbours(model: Any, rows: _Rows) -> bool:
    """Check that rows are among the training rows exactly as often as among these.

    Duplicates put many a fresh row at distance 0, but not the right number of times.
    """
    if model.n_samples_fit_ != len(rows):
        return False
    X = rows.numbers
    keys = (X @ np.random.default_rng(0).random(X.shape[1])).astype(np.float32)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    rarest = np.argsort(counts, kind="stable")[:_MAX_SUMS]
    counts, probe = counts[rarest], take_rows(rows.X, firsts[rarest])
    if counts[-1] == len(rows):
        return False
    if hasattr(model, "kneighbors"):
        distances = model.kneighbors(probe, counts[-1] + 1)[0]
    else:
        near = model.radius_neighbors(probe, sort_results=True)[0]
        distances = [np.append(d, np.full(counts[-1] + 1, model.radius)) for d in near]
    n_equal = sum(
        d[c - 1] < 1e-3 * d[c] for d, c in zip(distances, counts, strict=True)
    )
    # No Poisson count takes a given positive value with a chance above 1/e.
    chance = binom.sf(n_equal - 1, len(counts), 1 / math.e)
    return bool(n_equal >= 0.9 * len(counts) and chance < _COINCIDENCE)


def _same_leaves(
    trees: Iterator[tuple[Any, Any]], truth: Integers, weights: Weights = None
) -> bool:
    """Compare each tree's leaves of the rows (-1 if unused) with its stored counts."""
    columns = []
    for leaves, stored in trees:
        used = leaves >= 0
        found = np.bincount(leaves[used], None if weights is None else weights[used])
        reached = np.flatnonzero(found)
        if not np.allclose(found[reached], stored[reached], 1e-6, 1e-3):
            return False
        columns.append(_indicators(leaves))
        if len(reached) > _MAX_SUMS:
            break
    return _is_beyond_chance(np.hstack(columns), truth)


def _same_loss(margins: Floats, stored: float, truth: Integers) -> bool:
    if margins.ndim == 1:
        losses = -np.log(expit(np.where(truth, margins, -margins)))
    else:
        losses = -log_softmax(margins, axis=1)[np.arange(len(truth)), truth]
    # The sum takes too many values for a coincidence, unless few rows differ.
    is_rich = len(np.unique(losses)) > 15
    return is_rich and math.isclose(losses.sum(), stored, rel_tol=1e-9)


def _indicators(leaves: Integers) -> Any:
    """Return a column for each of the first leaves, but none for the last."""
    names = np.unique(leaves[leaves >= 0])[:-1][:_MAX_SUMS]
    return leaves[:, None] == names


def _is_beyond_chance(columns: Any, truth: Integers, slack: Any = 0) -> bool:
    """Tell whether fresh rows, of the same classes, would seldom repeat these sums.

    Each sum moves in steps of the least gap between its values, and the chance is that
    of a normal distribution, along each direction in which the sums vary on their own.
    """
    stride = len(columns) // _MAX_ROWS + 1
    columns, truth = columns[::stride].astype(np.float64), truth[::stride]
    gaps = np.diff(np.sort(columns, axis=0), axis=0)
    steps = np.maximum(np.where(gaps > 0, gaps, np.inf).min(axis=0), 2 * slack)
    distinct = {column.tobytes(): column for column in (columns / steps).T}
    if not distinct:
        return False
    columns = np.array([*distinct.values()]).T
    for label in np.unique(truth):
        columns[truth == label] -= columns[truth == label].mean(axis=0)
    variances = np.linalg.eigvalsh(columns.T @ columns) * stride
    log_chance = -np.log(np.maximum(2 * np.pi * variances, 1)).sum() / 2
    return bool(log_chance < math.log(_COINCIDENCE))
