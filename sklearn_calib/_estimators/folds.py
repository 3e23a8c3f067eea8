"""Train copies of a classifier on folds, and collect what they say of held-out rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from .._inputs.arrays import ArrayLike, Integers, is_foreign, take
from .._inputs.categories import as_column, factorize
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

    def fit_all(self) -> Classifier:
        """Return a copy fitted on all rows."""
        fitted = clone(self.classifier, safe=False)
        fitted.fit(self.X, self.y, **self.params)
        return fitted

    def fit_split(
        self, train: Integers, test: Integers
    ) -> tuple[Classifier, ArrayLike]:
        """Return a copy fitted on `train`, and the rows `test` as it needs them."""
        n_rows = len(self.y)
        params = {
            name: take_rows(value, train) if _has_rows(value, n_rows) else value
            for name, value in self.params.items()
        }
        X_train = rows_for(self.classifier, self.X, train, train)
        part = Training(self.classifier, X_train, take_rows(self.y, train), params)
        return part.fit_all(), rows_for(self.classifier, self.X, test, train)

    def held_out(
        self,
        ask: Callable[[Classifier, ArrayLike], T],
        splits: list[Split],
        n_jobs: int | None,
    ) -> list[T]:
        """Return ``ask(fitted, X_test)`` for each split."""
        return Parallel(n_jobs=n_jobs)(
            delayed(self._ask)(ask, split) for split in splits
        )

    def _ask(self, ask: Callable[[Classifier, ArrayLike], T], split: Split) -> T:
        return ask(*self.fit_split(*split))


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
    rows = np.arange(len(codes))
    return [(rows[train], rows[test]) for train, test in splits]


def take_rows(values: ArrayLike, rows: Integers) -> ArrayLike:
    """Return some rows of anything that scikit-learn takes as X."""
    if is_foreign(values):
        return take(values, rows, axis=0)
    return _safe_indexing(indexable(values)[0], rows)


def rows_for(
    classifier: Classifier, X: ArrayLike, rows: Integers, train: Integers
) -> ArrayLike:
    """Return some rows of X; of a precomputed kernel, only the columns `train`."""
    part = take_rows(X, rows)
    if is_pairwise(classifier):
        return _safe_indexing(
            np.asarray(part) if isinstance(part, list) else part, train, axis=1
        )
    return part


def _has_rows(value: Any, n_rows: int) -> bool:
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, list | tuple) and len(value) == n_rows
