"""Get one label for each row from a classifier, whatever its own `predict` gives."""

from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike, Integers, to_host
from .._inputs.labels import Classes, locate
from .boosters import has_only_margins
from .classifiers import available_methods
from .folds import probe_rows
from .nesting import Classifier, final_model
from .scores import as_columns, get_scores


def predicts_labels(classifier: Classifier, X: ArrayLike, classes: Classes) -> bool:
    """Tell whether `predict` gives labels, and not column numbers or scores."""
    if not hasattr(classifier, "predict") or has_only_margins(classifier):
        return False
    package = type(final_model(classifier)[0]).__module__.partition(".")[0]
    if package in ("sklearn", "sklearn_calib"):
        return True
    X = probe_rows(X)
    answers, top = _own_answers(classifier, X), _top_columns(classifier, X, classes)
    if answers.shape != top.shape or (locate(answers, classes) < 0).any():
        return False
    # With the classes 1, 2 and 3, most column numbers are labels too.
    answers = answers.tolist()
    return bool(answers == classes[top].tolist() or answers != top.tolist())


def predict_labels(
    classifier: Classifier, X: ArrayLike, classes: Classes, *, by_predict: bool
) -> Any:
    """Return the classifier's own predictions, or else its top classes."""
    if by_predict:
        return _own_answers(classifier, X)
    return classes[_top_columns(classifier, X, classes)]


def _own_answers(classifier: Classifier, X: ArrayLike) -> Any:
    answers = to_host(classifier.predict(X))
    return answers[:, 0] if answers.shape[1:] == (1,) else answers


def _top_columns(classifier: Classifier, X: ArrayLike, classes: Classes) -> Integers:
    method = available_methods(classifier)[0]
    scores = as_columns(get_scores(classifier, method, X, len(classes)), method)
    return np.argmax(to_host(scores), axis=1)
