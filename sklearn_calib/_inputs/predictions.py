"""Labels, probabilities and weights that belong together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.libraries import Array, ArrayLike, Integers
from .labels import Classes, positive_column, refuse_misnamed_columns, resolve_classes
from .probabilities import as_scores, read_probabilities
from .weights import Weights, check_weights, take_weights


@dataclass(frozen=True)
class Predictions:
    """Checked input. The values of `proba` are checked as they are read."""

    proba: Array
    classes: Classes
    #: The column of each row's true class.
    truth: Integers
    #: The column of the positive class, if there is one.
    positive: int | None
    weights: Weights
    #: For pooled folds, the row of the user's data that each row is.
    source_rows: Integers | None = None

    is_checked: bool = False

    @property
    def repeats(self) -> float:
        """How many times a row of the user's data appears, on average."""
        rows = self.source_rows
        return 1.0 if rows is None else len(rows) / len(np.unique(rows))

    def read(self, span: slice) -> Array:
        """Return a checked block with a column for every class."""
        if self.is_checked:
            return read_block(self.proba, span)
        return read_probabilities(self.proba, span, self.positive)

    def part(self, span: slice) -> "Predictions":
        """Return one block, checked and laid out once for many reductions."""
        proba, weights = (
            for_comparisons(self.read(span)),
            take_weights(self.weights, span),
        )
        return Predictions(
            proba,
            self.classes,
            self.truth[span],
            self.positive,
            weights,
            is_checked=True,
        )


def check_predictions(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
) -> Predictions:
    """Check the arguments that all metrics share."""
    proba = as_scores(y_proba, "y_proba")
    classes, truth = resolve_classes(y_true, tuple(proba.shape), labels, pos_label)
    if labels is None:
        refuse_misnamed_columns(y_proba, classes, "labels")
    weights = check_weights(sample_weight, len(truth))
    return Predictions(
        proba, classes, truth, positive_column(classes, pos_label), weights
    )
