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
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from scipy.stats import binom, entropy
from sklearn import ensemble, neighbors
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from .._arrays.libraries import ArrayLike, Floats, Integers
from .._inputs.labels import Classes, encode
from .coincidence import (
    COINCIDENCE,
    MAX_SUMS,
    are_varied,
    is_beyond_chance,
    log_losses,
    same_leaves,
)
from .folds import take_rows
from .nesting import Classifier, fitted_steps, libraries_of, transformed
from .sample import Sample

_MAX_TREES = 30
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
    for step, transformers in fitted_steps(classifier):
        if check := _check_for(step):
            # Rows that a step cannot read are not its own; predicting will say why.
            with (
                suppress(ValueError, TypeError, LookupError),
                np.errstate(all="ignore"),
            ):
                if check(step, _Rows(sample, classes, transformers)):
                    return True
    return False


def _check_for(step: Any) -> Callable[[Any, _Rows], bool] | None:
    for kinds, check in (
        ((StandardScaler, GaussianNB), _same_means),
        (TargetEncoder, _same_encodings),
        (_FORESTS, _same_bootstrap),
        (ensemble.GradientBoostingClassifier, _same_gradient_boosting),
        (ensemble.HistGradientBoostingClassifier, _same_stages),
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
    return same_leaves(
        ((tree.apply(X), tree.tree_.n_node_samples, None) for tree in trees), rows.truth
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

    def leaves() -> Iterator[tuple[Integers, Integers, None]]:
        for tree, sample in zip(few.estimators_, samples, strict=True):
            found = np.full(len(rows), -1)
            found[sample] = tree.apply(rows.numbers[sample])
            yield found, tree.tree_.n_node_samples, None

    return same_leaves(leaves(), rows.truth)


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
    losses = log_losses(model.decision_function(rows.X), rows.truth)
    total = losses.sum() * (2 if is_deviance else 1)
    return are_varied(losses) and math.isclose(total, stored, rel_tol=1e-9)


def _same_stages(model: Any, rows: _Rows) -> bool:
    """Check the first stages of a model that shows neither its leaves nor its size."""
    # By default it stops early if, and only if, it was given over 10,000 rows.
    is_large = len(rows) > 10_000
    if model.early_stopping == "auto" and model.do_early_stopping_ != is_large:
        return False
    check = _same_losses if len(model.validation_score_) else _same_newton_steps
    by_class = np.ones(len(rows))
    if model.class_weight is not None:
        by_class = compute_sample_weight(model.class_weight, rows.sample.y)
    return any(check(model, rows, weights) for weights in rows.weightings(by_class))


def _same_newton_steps(model: Any, rows: _Rows, weights: Floats) -> bool:
    """Check that each leaf holds one Newton step on its own rows."""
    stages = islice(model.staged_decision_function(rows.X), _MAX_TREES)
    n_matches = 0
    for before, after in pairwise(stages):
        if before.ndim == 1:
            p, is_hit, change = expit(before), rows.truth == 1, after - before
        else:
            p, is_hit = softmax(before, axis=1)[:, 0], rows.truth == 0
            change = after[:, 0] - before[:, 0]
        values, leaves = np.unique(change.round(10), return_inverse=True)
        curvature = np.bincount(leaves, weights * p * (1 - p)) + model.l2_regularization
        steps = np.bincount(leaves, weights * (is_hit - p)) / curvature
        agrees = np.abs(model.learning_rate * steps - values) < 1e-6
        # A few leaves may differ, since a row on a bin's edge can go the other way.
        if agrees.mean() < 0.5:
            return False
        # Fresh rows repeat a leaf's exact mix of classes less than one time in ten.
        is_mixed = np.bincount(leaves, is_hit) * np.bincount(leaves, ~is_hit) > 0
        n_matches += int(np.count_nonzero(agrees & is_mixed))
        if n_matches >= 14 and len(np.unique(after, axis=0)) >= 8:
            return True
    return False


def _same_losses(model: Any, rows: _Rows, weights: Floats) -> bool:
    """Check that each stage's loss is one mix of its training and validation losses."""
    trained, validated = -model.train_score_[:9], -model.validation_score_[:9]
    # The loss before the first tree depends on the class shares alone.
    before = entropy(np.bincount(rows.truth, weights))
    if len(trained) < 4 or not math.isclose(trained[0], before, rel_tol=0.01):
        return False
    stages = islice(model.staged_decision_function(rows.X), len(trained) - 1)
    losses = [log_losses(margins, rows.truth) for margins in stages]
    excess = np.average(losses, axis=1, weights=weights) - trained[1:]
    gaps = (validated - trained)[1:]
    share = excess @ gaps / (gaps @ gaps)
    return are_varied(losses[-1]) and np.allclose(excess, share * gaps, 0, 1e-10)


def _same_lightgbm(model: Any, rows: _Rows) -> bool:
    def counts(n_rounds: int) -> list[Any]:
        lines = model.booster_.model_to_string(num_iteration=n_rounds).splitlines()
        stored = (line[11:] for line in lines if line.startswith("leaf_count="))
        return [np.array(line.split(), int) for line in stored]

    if next(iter(counts(1)), np.zeros(1)).sum() != len(rows):
        return False
    found = model.predict(rows.X, pred_leaf=True, num_iteration=_MAX_TREES)
    found = np.reshape(found, (len(rows), -1)).T
    trees = zip(found, counts(_MAX_TREES), strict=True)
    return same_leaves(((*tree, None) for tree in trees), rows.truth)


def _same_xgboost(model: Any, rows: _Rows) -> bool:
    """Check each leaf's cover, which is the sum of its rows' Hessians."""
    if model.booster == "gblinear":
        return False
    booster, is_binary = model.get_booster(), model.n_classes_ == 2

    def first_tree(stage: int) -> tuple[Floats, Floats]:
        """Return the covers of a round's first tree, and the margins at the start."""
        stored = json.loads(booster[stage : stage + 1].save_raw("json"))["learner"]
        trees = stored["gradient_booster"].get("gbtree", stored["gradient_booster"])
        start = json.loads(stored["learner_model_param"]["base_score"])
        return np.array(trees["model"]["trees"][0]["sum_hessian"]), np.ravel(start)

    def hessians(p: Floats) -> Floats:
        return p * (1 - p) * (1 if is_binary else 2)

    def trees(weights: Floats) -> Iterator[tuple[Integers, Floats, Floats]]:
        p = share
        for stage in range(min(booster.num_boosted_rounds(), _MAX_TREES)):
            upto = {"iteration_range": (0, stage + 1)}
            leaves = model.apply(rows.X, **upto).reshape(len(rows), stage + 1, -1)
            yield (
                leaves[:, -1, 0].astype(np.intp),
                first_tree(stage)[0],
                weights * hessians(p),
            )
            proba = model.predict_proba(rows.X, **upto).astype(np.float64)
            p = proba[:, int(is_binary and not rows.sample.is_matrix)]

    covers, start = first_tree(0)
    share = start[0] if is_binary else softmax(np.resize(start, model.n_classes_))[0]
    by_class = np.ones(len(rows))
    if is_binary and model.scale_pos_weight:
        by_class[rows.truth == 1] = model.scale_pos_weight
    return any(
        math.isclose(covers[0] / hessians(share), w.sum(), rel_tol=1e-6, abs_tol=0.1)
        and same_leaves(trees(w), rows.truth)
        for w in rows.weightings(by_class)
    )


def _same_means(model: Any, rows: _Rows) -> bool:
    if isinstance(model, GaussianNB):
        counts = model.class_count_
        n_rows, stored = counts.sum(), counts @ model.theta_ / counts.sum()
    else:
        n_rows, stored = np.max(model.n_samples_seen_), model.mean_
    if stored is None or round(n_rows) != len(rows):
        return False
    columns = rows.numbers[:, :MAX_SUMS]
    columns = columns.toarray() if sparse.issparse(columns) else columns
    stored = stored[:MAX_SUMS]
    columns = np.where(np.isnan(columns), stored, columns).astype(np.float64)
    slack = 1e-6 * np.abs(columns).mean(axis=0)
    return bool(
        (np.abs(columns.mean(axis=0) - stored) <= slack).all()
    ) and is_beyond_chance(columns, rows.truth, slack * len(rows))


def _same_encodings(model: Any, rows: _Rows) -> bool:
    """Check a target encoder, after which a model saw other values than it is given."""
    shares = np.bincount(rows.truth) / len(rows)
    if not np.allclose(shares[-1], np.ravel(model.target_mean_)[-1], 0, 1e-12):
        return False
    stored = np.concatenate(model.encodings_)
    found = np.concatenate(clone(model).fit(rows.X, rows.sample.y).encodings_)
    # Fresh rows repeat a category's exact mix of classes less than one time in ten.
    return len(np.unique(stored)) >= 7 and np.array_equal(found, stored)


def _same_neighbours(model: Any, rows: _Rows) -> bool:
    """Check that rows are among the training rows exactly as often as among these.

    Duplicates put many a fresh row at distance 0, but not the right number of times.
    """
    if model.n_samples_fit_ != len(rows):
        return False
    X = rows.numbers
    keys = (X @ np.random.default_rng(0).random(X.shape[1])).astype(np.float32)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    rarest = np.argsort(counts, kind="stable")[:MAX_SUMS]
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
    return bool(n_equal >= 0.9 * len(counts) and chance < COINCIDENCE)
