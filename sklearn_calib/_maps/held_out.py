"""What a map is fitted to, and what it transforms."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._arrays.libraries import Array, Integers, host_view, take
from .._inputs.labels import Classes
from .._inputs.weights import Weights, take_weights


@dataclass(frozen=True)
class Scores:
    """A classifier's output for some rows. Values are checked as they are read."""

    #: Of shape (n, K), or (n,) for the second class of two.
    values: Array
    are_probabilities: bool
    #: A row of numbers for each row of `values`, for a map that looks at features.
    features: Any = None

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return self.values.shape[1] if self.values.ndim == 2 else 2

    def take(self, indices: Integers) -> Self:
        """Return some of the rows."""
        features = None if self.features is None else self.features[indices]
        return replace(
            self, values=take(host_view(self.values), indices, 0), features=features
        )


@dataclass(frozen=True)
class HeldOut:
    """A classifier's scores for rows that it was not trained on, and their labels."""

    scores: Scores
    #: The column of each row's true class.
    truth: Integers
    weights: Weights
    #: Which of the user's rows each row is; None if they are all there, in order.
    source_rows: Integers | None = None
    #: Whether the classifier states a confidence. Bare margins, as of an SVM, do not.
    has_confidence: bool = True
    #: The column of what the classifier's `predict` said, if it was asked.
    predicted: Integers | None = None
    #: A code for each row, equal for rows that belong together, such as one patient's.
    groups: Integers | None = None
    #: The name of each column, for messages.
    classes: Classes | None = None
    #: How many of the last rows are borrowed from other labels, as a prior.
    n_borrowed: int = 0

    @property
    def repeats(self) -> float:
        """How many times a row of the user's appears, as it does in repeated folds."""
        source = self.source_rows
        return 1.0 if source is None else len(source) / len(np.unique(source))

    def take(self, indices: Integers) -> Self:
        """Return some of the rows."""
        source, predicted = self.source_rows, self.predicted
        return replace(
            self,
            scores=self.scores.take(indices),
            truth=self.truth[indices],
            weights=take_weights(self.weights, indices),
            source_rows=indices if source is None else source[indices],
            predicted=None if predicted is None else predicted[indices],
            groups=None if self.groups is None else self.groups[indices],
            n_borrowed=0,
        )
