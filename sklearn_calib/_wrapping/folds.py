"""Train copies of a classifier on folds, and collect what they say of held-out rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from .._arrays.libraries import ArrayLike, Integers, is_foreign, take
from .._inputs.categories import as_column, factorize
from .._inputs.warn import warn
from .classifiers import Classifier, is_pairwise

T = TypeVar("T")
Split: TypeAlias = tuple[Integers, Integers]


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
        fitted = clone(self.classifier, safe=False)
        fitted.fit(X, y, **params)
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


def make_splits(
    cv: Any, X: ArrayLike, y: ArrayLike, codes: Integers, params: dict[str, Any]
) -> list[Split]:
    """Return the train and test rows of each fold; `codes` numbers the labels."""
    splits: Iterable[Any]
    if cv is None or isinstance(cv, Integral):
        groups = params.get("groups")
        most = int(np.bincount(codes).max())
        if groups is not None:
            most = min(most, len(factorize(as_column(groups, "groups"), "groups")[0]))
        n_splits = max(min(5, most), 2) if cv is None else cv
        # Ignoring groups would leak between folds, and make the model look too good.
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        splits = kind(n_splits).split(codes, codes, groups)
    else:
        splits = check_cv(cv).split(X, y, **params)
    indices = np.arange(len(codes))
    return [(indices[train], indices[test]) for train, test in splits]


def take_rows(values: ArrayLike, indices: Integers) -> ArrayLike:
    """Return some rows of anything that scikit-learn takes as X."""
    if is_foreign(values):
        return take(values, indices, axis=0)
    return _safe_indexing(indexable(values)[0], indices)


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
