"""Check the labels, weights and groups that are given to a wrapper's `fit`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from .._arrays.libraries import ArrayLike, Integers, is_foreign
from .._inputs.categories import as_column, as_labels
from .._inputs.frames import pandas_index
from .._inputs.groups import number_groups
from .._inputs.origin import Origin
from .._inputs.weights import Weights, check_weights


@dataclass(frozen=True)
class Sample:
    """The user's rows."""

    X: ArrayLike
    #: A column of labels, or a matrix of 0 and 1 in which -1 marks an ignored entry.
    y: Any
    #: One for each row, or for each entry of a matrix `y`.
    weights: Weights
    #: A code for each row, equal for rows that belong together.
    groups: Integers | None = None

    @classmethod
    def check(
        cls, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, groups: ArrayLike
    ) -> Self:
        """Check all but X, which only the classifier understands."""
        index, labels = pandas_index(y), as_labels(y)
        is_matrix = len(labels.shape) == 2 and labels.shape[1] > 1
        labels = _as_indicators(labels) if is_matrix else as_column(labels, "y")
        origin = Origin((len(labels),), None, index)
        if sample_weight is not None:
            sample_weight = origin.per_row(sample_weight, "sample_weight")
        return cls(
            X,
            labels,
            check_weights(sample_weight, len(labels)),
            None if groups is None else number_groups(groups, "groups", origin)[1],
        )

    @property
    def is_matrix(self) -> bool:
        """Whether `y` has a column for each label."""
        return len(self.y.shape) == 2


def check_target(y: ArrayLike) -> ArrayLike:
    """Return `y` in a form that a classifier's `fit` takes."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if hasattr(y, "toarray"):
        return y.toarray()
    if not hasattr(y, "__len__") and not is_foreign(y):
        y = np.asarray(y)
    if not is_foreign(y) and np.shape(y[:1])[1:] == (1,):
        return column_or_1d(y, warn=True)
    return y


def _as_indicators(y: Any) -> Integers:
    ones = y == 1
    if not (ones | (y == 0)).all():
        raise ValueError(
            f"y has {y.shape[1]} columns, so it must hold only 0 and 1, as a "
            "multilabel or one-hot target does. Multi-output targets are not supported."
        )
    return ones.astype(np.int8)
