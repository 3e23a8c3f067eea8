"""Take either probabilities, or answers that are right or wrong with a confidence."""

from typing import Any

from .._arrays.libraries import ArrayLike
from .._inputs.arguments import check_answers
from .._inputs.layout import Layout
from .rows import Rows


def check_rows_or_answers(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    confidence_score: ArrayLike,
    labels: ArrayLike,
    pos_label: Any,
    sample_weight: ArrayLike,
    clusters: ArrayLike,
    layout: Layout,
) -> Rows:
    """Return the rows of whichever of `y_proba` and `confidence_score` was given."""
    if (y_proba is None) == (confidence_score is None):
        raise ValueError(
            "Pass either labels with y_proba, or which answers were right with "
            "confidence_score."
        )
    if y_proba is not None:
        return Rows.check(
            y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
        )
    if labels is not None or pos_label is not None:
        raise ValueError(
            "With confidence_score, y_true says which answers were right, so labels "
            "and pos_label have no meaning. Leave them out."
        )
    answers = check_answers(y_true, confidence_score, sample_weight, **layout)
    return Rows(answers.with_clusters(clusters))
