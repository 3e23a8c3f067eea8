"""Labels, probabilities and weights that belong together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np

from .._arrays.blocks import for_comparisons, read_block
from .._arrays.libraries import Array, ArrayLike, Integers, take_lazily, to_host
from .categories import factorize
from .groups import number_groups
from .labels import Classes, positive_column, refuse_misnamed_columns
from .layout import Arranged, Layout, arrange, check_layout
from .logits import lazy_probabilities
from .origin import Origin
from .probabilities import as_scores, read_probabilities
from .weights import Weights, check_weights, take_weights


@dataclass(frozen=True)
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
        n_labels = len(self.class_names)
        label = self._origin.positions() % n_labels
        # NumPy sorts 16-bit integers in linear time.
        order = np.argsort(label.astype(np.min_scalar_type(n_labels)), kind="stable")
        return np.split(order, np.bincount(label, minlength=n_labels).cumsum()[:-1])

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
    arranged = _arrange(y_true, y_proba, "y_proba", layout)
    if layout.get("multilabel"):
        if pos_label not in (None, 1):
            raise ValueError(
                f"With multilabel=True, 1 is positive in every label; got "
                f"pos_label={pos_label!r}. To score one label, pass its column."
            )
        entries = _join(arranged, np.arange(2), arranged.y, 1, sample_weight, layout)
        return replace(entries, label_names=_label_names(arranged, labels))
    classes, truth = arranged.resolve(
        labels, pos_label, from_logits=layout.get("from_logits", False)
    )
    if labels is None:
        refuse_misnamed_columns(y_proba, classes, "labels")
    positive = positive_column(classes, pos_label)
    return _join(arranged, classes, truth, positive, sample_weight, layout)


def check_answers(
    correct: ArrayLike,
    confidence_score: ArrayLike,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Predictions:
    """Check whether each answer was right, and the confidence that came with it."""
    arranged = _arrange(
        correct, confidence_score, "confidence_score", layout | {"multilabel": True}
    )
    answers = _join(arranged, np.arange(2), arranged.y, 1, sample_weight, layout)
    return replace(answers, are_answers=True)


def _arrange(
    y_true: ArrayLike, y_score: ArrayLike, name: str, layout: Layout
) -> Arranged:
    check_layout(layout)
    arranged = arrange(
        y_true,
        y_score,
        name,
        class_axis=layout.get("class_axis", -1),
        ignore_label=layout.get("ignore_label"),
        multilabel=layout.get("multilabel", False),
    )
    if not len(arranged.y) and arranged.origin.kept is not None:
        raise ValueError("Every label is ignore_label: at least one row is needed.")
    as_scores(arranged.scores, name)
    return arranged


def _join(
    arranged: Arranged,
    classes: Classes,
    truth: Integers,
    positive: int | None,
    sample_weight: ArrayLike,
    layout: Layout,
) -> Predictions:
    scores, origin = arranged.scores, arranged.origin
    if sample_weight is not None:
        sample_weight = origin.per_row(sample_weight, "sample_weight")
    logits = scores if layout.get("from_logits") else None
    return Predictions(
        scores if logits is None else lazy_probabilities(logits),
        classes,
        truth,
        positive,
        check_weights(sample_weight, len(truth)),
        origin=origin,
        logits=logits,
    )


def _label_names(arranged: Arranged, labels: ArrayLike) -> Classes:
    shape = arranged.origin.shape
    n_labels = shape[-1] if len(shape) > 1 else 1
    given = arranged.names if labels is None else labels
    names = np.arange(n_labels) if given is None else to_host(given)
    if names.shape != (n_labels,):
        raise ValueError(
            f"With multilabel=True, labels names the {n_labels} labels along the last "
            f"axis; its shape is {names.shape}."
        )
    return names
