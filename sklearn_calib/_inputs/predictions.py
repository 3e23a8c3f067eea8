"""Labels, probabilities and weights that belong together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.libraries import Array, ArrayLike, Floats, Integers, take_lazily
from .categories import factorize, rows_by_code
from .groups import number_groups
from .labels import Classes
from .origin import Origin
from .probabilities import read_probabilities
from .weights import Weights, as_vector, take_weights


@dataclass
class Predictions:
    """Checked input. The values of `proba` are checked as they are read.

    Multilabel input has a row for each entry, and the two classes 0 and 1.
    """

    #: Of shape (n, K), or (n,) for the positive class of two. It may be lazy.
    proba: Array
    classes: Classes
    #: The column of each row's true class.
    truth: Integers
    #: The column of the positive class, if there is one.
    positive: int | None
    weights: Weights
    #: For pooled folds, the row of the user's data that each row is.
    source_rows: Integers | None = None
    #: The cluster of each row, as a code from 0; some codes may be unused.
    clusters: Integers | None = None
    #: Where the rows are among the user's labels; None if they were given as rows.
    origin: Origin | None = None
    #: The scores that `proba` is made from, if they were given as logits.
    logits: Array | None = None
    #: For multilabel input, the name of each label along the last axis.
    label_names: Classes | None = None
    #: Whether `truth` says which answers were right, and `proba` how sure each was.
    are_answers: bool = False
    is_checked: bool = False

    @property
    def repeats(self) -> float:
        """How many times a row of the user's data appears, on average."""
        rows = self.source_rows
        return 1.0 if rows is None else len(rows) / len(np.unique(rows))

    @property
    def is_multilabel(self) -> bool:
        """Whether each row is one entry of multilabel input."""
        return self.label_names is not None

    @property
    def class_names(self) -> Classes:
        """What classwise results are for: the classes, or a multilabel's labels."""
        return self.classes if self.label_names is None else self.label_names

    @cached_property
    def rows_by_label(self) -> list[Integers]:
        """For multilabel input, the indices of each label's rows."""
        return rows_by_code(self.label_of_rows(), len(self.class_names))

    def label_of_rows(self) -> Integers:
        """For multilabel input, return the number of each row's label."""
        return self._origin.labels()

    def read(self, span: slice) -> Array:
        """Return a checked block with a column for every class."""
        if self.is_checked:
            return read_block(self.proba, span)
        return read_probabilities(self.proba, span, self.positive)

    def part(self, span: slice) -> "Predictions":
        """Return one block, checked and laid out once for many reductions."""
        return Predictions(
            for_comparisons(self.read(span)),
            self.classes,
            self.truth[span],
            self.positive,
            take_weights(self.weights, span),
            is_checked=True,
        )

    def take(self, indices: Integers) -> Self:
        """Return some of the rows, without copying their scores."""
        source, clusters, logits = self.source_rows, self.clusters, self.logits
        return replace(
            self,
            proba=take_lazily(self.proba, indices),
            truth=self.truth[indices],
            weights=take_weights(self.weights, indices),
            source_rows=None if source is None else source[indices],
            clusters=None if clusters is None else clusters[indices],
            origin=self._origin.take(indices),
            logits=None if logits is None else take_lazily(logits, indices),
        )

    def of_label(self, column: int) -> Self:
        """Return one label of multilabel input, as a two-class problem."""
        return replace(self.take(self.rows_by_label[column]), label_names=None)

    def per_row(self, values: ArrayLike, name: str) -> Any:
        """Return an entry of the user's argument `values` for each of these rows."""
        return self._origin.per_row(values, name)

    def numbers(self, values: ArrayLike, name: str) -> Floats:
        """Return one float of the user's argument `values` for each of these rows."""
        return as_vector(self._origin.numbers(values, name), name, len(self.truth))

    def groups(self, values: ArrayLike, name: str) -> tuple[list[Any], Integers]:
        """Return the names of the groups in `values`, and each row's among them."""
        return number_groups(values, name, self._origin)

    def with_clusters(self, clusters: ArrayLike) -> Self:
        """Return these rows in the user's clusters; by default, the first axis."""
        if clusters is not None:
            return replace(self, clusters=self.groups(clusters, "clusters")[1])
        if self.origin is None or len(self.origin.shape) == 1:
            return self
        return replace(self, clusters=factorize(self.origin.items(), "clusters")[1])

    @property
    def _origin(self) -> Origin:
        if self.origin is not None:
            return self.origin
        if self.source_rows is None:
            return Origin(self.truth.shape)
        return Origin((int(self.source_rows.max()) + 1,), self.source_rows)
