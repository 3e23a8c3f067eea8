"""Train copies of a classifier on folds, and collect what they say of held-out rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.model_selection import (
    GroupShuffleSplit,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from .._arrays.lazy import Lazy
from .._arrays.libraries import ArrayLike, Integers, is_foreign, take
from .._inputs.categories import as_column, factorize
from .._inputs.warn import warn
from .classifiers import is_pairwise
from .fitted import fresh_copy
from .nesting import Classifier
from .sample import Sample

T = TypeVar("T")
Split: TypeAlias = tuple[Integers, Integers]

_PROBE_ROWS = 200


@dataclass(frozen=True)
class Training:
    """An unfitted classifier with the data and the arguments of its `fit`."""

    classifier: Classifier
    X: ArrayLike
    y: ArrayLike
    params: dict[str, Any]

    def fit(self, train: Integers | None = None) -> Classifier:
        """Return a copy that is fitted on the rows `train`, or on all."""
        X, y, params = self.X, self.y, self.params
        if train is not None:
            params = {
                name: take_rows(value, train) if _has_rows(value, len(y)) else value
                for name, value in params.items()
            }
            X, y = rows_for(self.classifier, X, train, train), take_rows(y, train)
        fitted = fresh_copy(self.classifier)
        try:
            fitted.fit(X, y, **params)
        except ValueError as error:
            if np.ndim(y) < 2:
                raise
            raise ValueError(
                f"{type(fitted).__name__} could not be trained on a multilabel y "
                f"({error}). Wrap it in OneVsRestClassifier or, if y is one-hot, pass "
                "its argmax."
            ) from error
        return fitted


@dataclass(frozen=True)
class Folds:
    """The train and test rows of each fold, and its model or how to train one."""

    splits: list[Split]
    models: Training | Sequence[Classifier]
    n_jobs: int | None = None

    def ask(self, ask: Callable[[Classifier, ArrayLike], T], X: ArrayLike) -> list[T]:
        """Return ``ask(model, X_test)`` for each fold."""
        return Parallel(n_jobs=self.n_jobs)(
            delayed(self._ask_fold)(i, ask, X) for i in range(len(self.splits))
        )

    def with_seen_classes(self, y: Any) -> "Folds":
        """Leave out test rows whose fold was not trained on their class and another."""
        codes = factorize(y, "y")[1]
        splits = [
            (train, test[np.isin(codes[test], codes[train])])
            for train, test in self.splits
            if len(np.unique(codes[train])) > 1
        ]
        splits = [(train, test) for train, test in splits if len(test)]
        if not splits:
            raise ValueError(
                "No held-out row has its class, and another, in its training fold. Use "
                "a stratified or shuffled cv, or more rows."
            )
        before, after = (sum(len(s[1]) for s in each) for each in (self.splits, splits))
        if after < before:
            warn(
                f"{before - after} held-out rows are left out of the fit: their "
                "training fold was missing their class, or had only one."
            )
        return replace(self, splits=splits)

    def _ask_fold(
        self, i: int, ask: Callable[[Classifier, ArrayLike], T], X: ArrayLike
    ) -> T:
        models, (train, test) = self.models, self.splits[i]
        model = models.fit(train) if isinstance(models, Training) else models[i]
        return ask(model, rows_for(model, X, test, train))


def make_splits(cv: Any, sample: Sample, params: dict[str, Any]) -> list[Split]:
    """Return the train and test rows of each fold."""
    splits: Iterable[Any]
    if cv is None or isinstance(cv, Integral):
        groups, strata = sample.groups, _strata(sample)
        if groups is None and "groups" in params:
            groups = factorize(as_column(params["groups"], "groups"), "groups")[1]
        most = int(np.bincount(strata).max())
        if groups is not None:
            most = min(most, int(groups.max()) + 1)
        n_splits = max(min(5, most), 2) if cv is None else cv
        # Ignoring groups would leak between folds, and make the model look too good.
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        splits = kind(n_splits).split(strata, strata, groups)
    else:
        splits = check_cv(cv).split(sample.X, sample.y, **params)
    indices = np.arange(len(sample.y))
    return [(indices[train], indices[test]) for train, test in splits]


def unstratified_split(cv: Any, sample: Sample, params: dict[str, Any]) -> Split:
    """Return one split whose test rows are drawn like future rows.

    A stratified split keeps every rare class in training. It holds out no row of a
    class that the model never saw, although future rows will have some.
    """
    if cv is None or isinstance(cv, Integral):
        share = 1 / (3 if cv is None else check_cv(cv).get_n_splits())
    else:
        train, test = make_splits(cv, sample, params)[0]
        if "Stratified" not in type(cv).__name__:
            return train, test
        share = len(test) / len(sample.y)
    kind = ShuffleSplit if sample.groups is None else GroupShuffleSplit
    splits = kind(1, test_size=share, random_state=0)
    train, test = next(splits.split(np.empty(len(sample.y)), groups=sample.groups))
    return np.sort(train), np.sort(test)


def _strata(sample: Sample) -> Integers:
    """Return each row's class or, if it has several labels, its rarest one."""
    if not sample.is_matrix:
        return factorize(sample.y, "y")[1]
    counts = sample.y.sum(axis=0)
    rarest = np.where(sample.y, counts, np.inf).argmin(axis=1) + sample.y.any(axis=1)
    # Strata too small to reach every fold join the largest.
    sizes = np.bincount(rarest)
    return np.where(sizes[rarest] < 10, sizes.argmax(), rarest)


def take_rows(values: ArrayLike, indices: Integers) -> ArrayLike:
    """Return some rows of anything that scikit-learn takes as X."""
    if is_foreign(values) or isinstance(values, Lazy):
        return take(values, indices, axis=0)
    return _safe_indexing(indexable(values)[0], indices)


def count_rows(X: ArrayLike) -> int:
    """Return the number of rows of anything that scikit-learn takes as X."""
    if hasattr(X, "shape"):
        return X.shape[0]
    return len(X if hasattr(X, "__len__") else np.asarray(X))


def probe_rows(X: ArrayLike) -> ArrayLike:
    """Return a few rows from all over X, or all of it if it cannot be sliced."""
    if not (hasattr(X, "shape") or isinstance(X, list)) or count_rows(X) <= _PROBE_ROWS:
        return X
    return take_rows(X, np.linspace(0, count_rows(X) - 1, _PROBE_ROWS).astype(np.intp))


def rows_for(
    classifier: Classifier, X: ArrayLike, indices: Integers, train: Integers
) -> ArrayLike:
    """Return some rows of X; of a precomputed kernel, only the columns `train`."""
    part = take_rows(X, indices)
    if is_pairwise(classifier):
        return _safe_indexing(
            np.asarray(part) if isinstance(part, list) else part, train, axis=1
        )
    return part


def _has_rows(value: Any, n_rows: int) -> bool:
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, list | tuple) and len(value) == n_rows
