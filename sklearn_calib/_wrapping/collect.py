"""Collect what a classifier says of rows that it was not trained on."""

from dataclasses import dataclass

import numpy as np

from .._arrays.libraries import Array, ArrayLike, Integers, to_host
from .._inputs.labels import Classes, check_same_length, encode
from .._inputs.weights import take_weights
from .._maps.held_out import HeldOut, Scores
from .classifiers import Method, classes_of
from .folds import Folds
from .nesting import Classifier
from .predict import predict_labels
from .sample import Sample
from .scores import as_columns, get_scores, widen


@dataclass(frozen=True)
class Question:
    """Which output to ask a classifier for, and the classes to line it up with."""

    classes: Classes
    method: Method
    has_confidence: bool = True
    multilabel: bool = False
    #: Whether to ask for predictions as well, and whether `predict` gives them.
    with_predictions: bool = False
    by_predict: bool = True

    def ask(self, model: Classifier, X: ArrayLike) -> tuple[Array, Integers | None]:
        """Return a model's scores, and the columns of its predictions if wanted."""
        own = None if self.multilabel else classes_of(model)
        own = self.classes if own is None else own
        scores = get_scores(model, self.method, X, len(own), multilabel=self.multilabel)
        if not (own is self.classes or np.array_equal(own, self.classes)):
            scores = to_host(widen(scores, self.method, own, self.classes))
        if not self.with_predictions:
            return scores, None
        answers = predict_labels(model, X, own, by_predict=self.by_predict)
        return scores, encode(answers, self.classes, "the classifier's classes")

    def ask_fold(self, model: Classifier, X: ArrayLike) -> tuple[Array, Array]:
        """Ask for results that can be joined with those of other folds."""
        scores, predicted = self.ask(model, X)
        return to_host(as_columns(scores, self.method)), predicted


def collect_held_out(
    source: Classifier | Folds, question: Question, sample: Sample
) -> HeldOut:
    """Ask a fitted classifier about all rows, or each fold's about its test rows."""
    truth, weights, groups, indices = sample.y, sample.weights, sample.groups, None
    if not question.multilabel:
        truth = encode(truth, question.classes, "the classifier's classes")
    if isinstance(source, Folds):
        parts, answers = zip(*source.ask(question.ask_fold, sample.X), strict=True)
        values = np.concatenate(parts)
        predicted = np.concatenate(answers) if question.with_predictions else None
        indices = np.concatenate([test for _, test in source.splits])
        truth, weights = truth[indices], take_weights(weights, indices)
        groups = None if groups is None else groups[indices]
    else:
        values, predicted = question.ask(source, sample.X)
        check_same_length(len(truth), values.shape[0])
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
