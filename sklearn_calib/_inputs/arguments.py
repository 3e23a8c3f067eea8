"""Check the arguments that all metrics share, and make `Predictions` of them."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from .._arrays.libraries import Array, ArrayLike, Integers, to_host
from .false_logits import refuse_false_logits
from .labels import Classes, positive_column
from .layout import Arranged, Layout, arrange, check_layout
from .logits import lazy_probabilities
from .names import refuse_contradiction
from .origin import Origin
from .predictions import Predictions
from .weights import Weights, check_weights

#: The classes of multilabel entries, and of right or wrong answers.
OUTCOMES = np.arange(2)
# Fewer logits may look like probabilities by chance, as in an example typed by hand.
_ROWS_TO_TELL = 20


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
        classes, truth, names = OUTCOMES, arranged.y, label_names(arranged, labels)
        positive = multilabel_positive(pos_label)
    else:
        classes, truth = arranged.resolve(labels, pos_label, from_logits=from_logits)
        names, positive = None, positive_column(classes, pos_label)
        if arranged.names and labels is None and pos_label is None and positive:
            # Columns that go by their names need not be sorted.
            positive = int(np.argmax(classes))
    weights, origin = weights_of(arranged, sample_weight), arranged.origin
    return join(
        arranged.scores, classes, truth, positive, weights, from_logits, origin, names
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
    arranged = arrange(
        y_true,
        y_proba,
        "y_proba",
        class_axis=layout.get("class_axis", -1),
        ignore_label=layout.get("ignore_label"),
        multilabel=layout.get("multilabel", False),
    )
    shape = arranged.scores.shape
    if layout.get("from_logits") and shape[0] >= _ROWS_TO_TELL and 0 not in shape:
        refuse_false_logits(arranged.scores, "y_proba", "Leave out from_logits=True.")
    return arranged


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
    """Return the name of each label along the class axis of multilabel input."""
    shape, columns = arranged.origin.shape, arranged.names
    n_labels = shape[arranged.origin.label_axis] if len(shape) > 1 else 1
    names = None if labels is None else to_host(labels)
    # The two outcomes are the only labels that a binary mask has.
    if names is None or (n_labels != 2 and names.tolist() == [0, 1]):
        return np.arange(n_labels) if columns is None else np.array(columns)
    if names.shape != (n_labels,):
        raise ValueError(
            f"With multilabel=True, labels names the {n_labels} labels along the class "
            f"axis; its shape is {names.shape}."
        )
    if columns:
        refuse_contradiction(columns, names, "labels")
    return names
