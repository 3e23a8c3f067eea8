"""Labels, probabilities and weights that belong together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.libraries import Array, ArrayLike, Floats, Integers, take_lazily, to_host
from .categories import factorize
from .groups import number_groups
from .labels import Classes, positive_column
from .layout import Arranged, Layout, arrange, check_layout
from .logits import lazy_probabilities
from .names import refuse_contradiction
from .origin import Origin
from .probabilities import read_probabilities
from .weights import Weights, as_vector, check_weights, take_weights

#: The classes of multilabel entries, and of right or wrong answers.
OUTCOMES = np.arange(2)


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
        n_labels, label = len(self.class_names), self.label_of_rows()
        # NumPy sorts 16-bit integers in linear time.
        order = np.argsort(label.astype(np.min_scalar_type(n_labels)), kind="stable")
        return np.split(order, np.bincount(label, minlength=n_labels).cumsum()[:-1])

    def label_of_rows(self) -> Integers:
        """For multilabel input, return the number of each row's label."""
        return self._origin.positions() % len(self.class_names)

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


def check_predictions(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    clusters: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Predictions:
    """Check the arguments that metrics and their statistics share."""
    checked = read_predictions(
        y_true, y_proba, labels, pos_label, sample_weight, **layout
    )
    return checked.with_clusters(clusters)


def read_predictions(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Predictions:
    """Check the arguments that all metrics share. Estimates need no clusters."""
    layout = check_layout(layout)
    arranged = arrange_as(y_true, y_proba, layout)
    from_logits = layout.get("from_logits", False)
    if layout.get("multilabel"):
        arranged.require_rows()
        positive, names = multilabel_positive(pos_label), label_names(arranged, labels)
        weights = weights_of(arranged, sample_weight)
        return join(
            arranged.scores,
            OUTCOMES,
            arranged.y,
            positive,
            weights,
            from_logits,
            arranged.origin,
            names,
        )
    classes, truth = arranged.resolve(labels, pos_label, from_logits=from_logits)
    if arranged.names and labels is None and pos_label is None and len(classes) == 2:
        # Columns that go by their names need not be sorted.
        pos_label = max(classes.tolist())
    positive = positive_column(classes, pos_label)
    weights = weights_of(arranged, sample_weight)
    return join(
        arranged.scores, classes, truth, positive, weights, from_logits, arranged.origin
    )


def check_answers(
    correct: ArrayLike,
    confidence_score: ArrayLike,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Predictions:
    """Check whether each answer was right, and the confidence that came with it."""
    layout = check_layout(layout)
    arranged = arrange(
        correct,
        confidence_score,
        "confidence_score",
        ignore_label=layout.get("ignore_label"),
        multilabel=True,
        meaning="which rows were right",
    )
    arranged.require_rows()
    weights = weights_of(arranged, sample_weight)
    from_logits = layout.get("from_logits", False)
    answers = join(
        arranged.scores, OUTCOMES, arranged.y, 1, weights, from_logits, arranged.origin
    )
    return replace(answers, are_answers=True)


def arrange_as(y_true: ArrayLike, y_proba: ArrayLike, layout: Layout) -> Arranged:
    """Bring a metric's arguments to rows, by a layout that has been checked."""
    return arrange(
        y_true,
        y_proba,
        "y_proba",
        class_axis=layout.get("class_axis", -1),
        ignore_label=layout.get("ignore_label"),
        multilabel=layout.get("multilabel", False),
    )


def weights_of(
    arranged: Arranged, sample_weight: ArrayLike, *, allow_all_zero: bool = False
) -> Weights:
    """Return the checked weight of each row. Those of ignored labels are not read."""
    if sample_weight is None:
        return None
    weights = arranged.origin.numbers(sample_weight, "sample_weight")
    return check_weights(weights, len(arranged.y), allow_all_zero=allow_all_zero)


def join(
    scores: Array,
    classes: Classes,
    truth: Integers,
    positive: int | None,
    weights: Weights,
    from_logits: bool,
    origin: Origin | None = None,
    names: Classes | None = None,
) -> Predictions:
    """Return the predictions that rows of scores and their checked labels make."""
    return Predictions(
        lazy_probabilities(scores) if from_logits else scores,
        classes,
        truth,
        positive,
        weights,
        origin=origin,
        logits=scores if from_logits else None,
        label_names=names,
    )


def multilabel_positive(pos_label: Any) -> int | None:
    """Return the positive column of multilabel entries, which cannot be chosen."""
    if pos_label not in (None, 1):
        raise ValueError(
            f"With multilabel=True, 1 is positive in every label; got "
            f"pos_label={pos_label!r}. To score one label, pass its column."
        )
    return 1


def label_names(arranged: Arranged, labels: ArrayLike) -> Classes:
    """Return the name of each label along the last axis of multilabel input."""
    shape, columns = arranged.origin.shape, arranged.names
    n_labels = shape[-1] if len(shape) > 1 else 1
    names = None if labels is None else to_host(labels)
    # The two outcomes are the only labels that a binary mask has.
    if names is None or (n_labels != 2 and names.tolist() == [0, 1]):
        return np.arange(n_labels) if columns is None else np.array(columns)
    if names.shape != (n_labels,):
        raise ValueError(
            f"With multilabel=True, labels names the {n_labels} labels along the last "
            f"axis; its shape is {names.shape}."
        )
    if columns:
        refuse_contradiction(columns, names, "labels")
    return names
