"""Recognise a multilabel classifier, and get one score for each label from it."""

from typing import Any

import numpy as np

from .._arrays.libraries import Array, ArrayLike, as_numbers, to_host
from .._inputs.labels import Classes
from .classifiers import Method, available_methods, says_multilabel
from .folds import probe_rows
from .nesting import Classifier, final_model


def is_multilabel(classifier: Classifier, X: ArrayLike, y: Any) -> bool:
    """Tell whether a matrix `y` of 0 and 1 is multilabel, and not one-hot."""
    if says_multilabel(classifier):
        return True
    if getattr(final_model(classifier)[0], "out_activation_", None) == "logistic":
        return True
    is_one_hot = bool((y.sum(axis=1) == 1).all())
    if available_methods(classifier)[0] == "decision_function":
        return not is_one_hot
    proba = to_host(classifier.predict_proba(probe_rows(X)))
    if proba.ndim == 2 and not np.allclose(proba.sum(axis=1), 1, 0, 1e-4):
        return True
    if not is_one_hot:
        raise ValueError(
            "y is multilabel, but the classifier's probabilities sum to 1, so it "
            "chooses one class for each row."
        )
    return False


def label_names(classifier: Classifier, n_labels: int) -> Classes:
    """Return the names of a multilabel classifier's labels; by default, numbers."""
    names = getattr(classifier, "classes_", None)
    is_named = isinstance(names, np.ndarray) and names.shape == (n_labels,)
    return np.asarray(names) if is_named else np.arange(n_labels)


def label_scores(
    classifier: Classifier, output: Any, method: Method, n_labels: int
) -> Array:
    """Return the output of `method` with one column for each label."""
    if isinstance(output, list) and says_multilabel(classifier):
        output = np.column_stack(
            [
                _score_of_yes(part, np.asarray(classes))
                for part, classes in zip(output, classifier.classes_, strict=True)
            ]
        )
    scores = as_numbers(output, f"The output of {method}")
    if tuple(scores.shape[1:]) != (n_labels,):
        raise ValueError(
            f"y has {n_labels} labels, but the classifier's {method} gave shape "
            f"{tuple(scores.shape)}."
        )
    return scores


def _score_of_yes(part: Any, classes: Any) -> Any:
    """Take one label's score from its array, which may be for one class alone."""
    if not set(classes.tolist()) <= {0, 1}:
        raise ValueError(
            "A multilabel classifier's classes must be 0 and 1 in every label. "
            "Multi-output classifiers are not supported."
        )
    return part if part.ndim == 1 else part[:, classes == 1].sum(axis=1)
