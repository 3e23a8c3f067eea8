"""Collect what a classifier says of rows that it was not trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from .._arrays.libraries import Array, ArrayLike, Integers, to_host
from .._inputs.categories import as_column, factorize
from .._inputs.labels import Classes, check_same_length, encode, positive_column
from .._inputs.predictions import Predictions
from .._inputs.weights import Weights, check_weights, take_weights
from .._maps.held_out import HeldOut, Scores
from .classifiers import Classifier, Method, require_probabilities
from .folds import Folds
from .scores import aligned_scores, get_scores, predict_classes


@dataclass(frozen=True)
class Sample:
    """The rows that the user gave."""

    X: ArrayLike
    #: A checked column of labels.
    y: Any
    weights: Weights
    groups: ArrayLike = None


@dataclass(frozen=True)
class Question:
    """Which output to ask a classifier for, and the classes to line it up with."""

    classes: Classes
    method: Method
    has_confidence: bool = True
    #: Whether to ask for the answers of `predict` as well.
    with_predictions: bool = False

    def ask_fold(
        self, model: Classifier, X: ArrayLike
    ) -> tuple[Array, Integers | None]:
        """Ask the model of one fold, which may not know all of the classes."""
        scores = aligned_scores(model, X, self.method, self.classes)
        return scores, self.predicted(model, X)

    def predicted(self, model: Classifier, X: ArrayLike) -> Integers | None:
        """Return the column of each of the model's predictions, if they are wanted."""
        if not self.with_predictions:
            return None
        answers = to_host(predict_classes(model, X, self.classes)).ravel()
        return encode(answers, self.classes, "the classifier's classes")


def collect_held_out(
    source: Classifier | Folds, question: Question, sample: Sample
) -> HeldOut:
    """Ask a fitted classifier about all rows, or each fold's about its test rows."""
    truth = encode(sample.y, question.classes, "the classifier's classes")
    weights, groups, indices = sample.weights, None, None
    if sample.groups is not None:
        groups = factorize(as_column(sample.groups, "groups"), "groups")[1]
        check_consistent_length(truth, groups)
    if isinstance(source, Folds):
        parts, answers = zip(*source.ask(question.ask_fold, sample.X), strict=True)
        values = np.concatenate(parts)
        predicted = np.concatenate(answers) if question.with_predictions else None
        indices = np.concatenate([test for _, test in source.splits])
        truth, weights = truth[indices], take_weights(weights, indices)
        groups = None if groups is None else groups[indices]
    else:
        values = get_scores(source, question.method, sample.X, len(question.classes))
        check_same_length(len(truth), values.shape[0])
        predicted = question.predicted(source, sample.X)
    if weights is not None and not weights.any():
        raise ValueError("sample_weight is zero in all held-out rows.")
    return HeldOut(
        Scores(values, are_probabilities=question.method == "predict_proba"),
        truth,
        weights,
        indices,
        question.has_confidence,
        predicted,
        groups,
        question.classes,
    )


def pool_cv_results(
    cv_results: dict[str, Any],
    X: ArrayLike,
    y: ArrayLike,
    pos_label: Any,
    sample_weight: ArrayLike,
) -> Predictions:
    """Return each fold's probabilities for its test rows, one after the other."""
    if not {"estimator", "indices"} <= cv_results.keys():
        raise ValueError(
            "cv_results must come from cross_validate(..., return_estimator=True, "
            "return_indices=True)."
        )
    y = as_column(y, "y")
    check_same_length(len(y), X.shape[0] if hasattr(X, "shape") else len(X))
    models, indices = cv_results["estimator"], cv_results["indices"]
    for model in models:
        require_probabilities(model)
    folds = Folds(list(zip(indices["train"], indices["test"], strict=True)), models)
    classes, weights = factorize(y, "y")[0], check_weights(sample_weight, len(y))
    held_out = collect_held_out(
        folds, Question(classes, "predict_proba"), Sample(X, y, weights)
    )
    return Predictions(
        held_out.scores.values,
        classes,
        held_out.truth,
        positive_column(classes, pos_label),
        held_out.weights,
        source_rows=held_out.source_rows,
    )
