"""Ask a classifier for its scores, and line their columns up with the classes."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from .._arrays.libraries import (
    Array,
    ArrayLike,
    as_floats,
    as_numbers,
    namespace,
    take,
    to_host,
)
from .._arrays.rowwise import two_columns
from .._inputs.categories import as_column, factorize, show
from .._inputs.labels import Classes, check_same_length, locate, positive_column
from .._inputs.logits import Logits, margin_columns, softmax
from .._inputs.predictions import Predictions, check_predictions
from .._inputs.probabilities import as_scores
from .._inputs.warn import warn
from .._inputs.weights import check_weights
from .classifiers import (
    Classifier,
    Method,
    ScoreReader,
    classes_of,
    has_pairwise_margins,
    require_probabilities,
    thaw,
)
from .folds import take_rows

_PROBE_ROWS = 200


def get_scores(
    classifier: Classifier, method: Method, X: ArrayLike, n_classes: int
) -> Array:
    """Return scores of shape (n, K), or (n,) for the second class of two."""
    output = getattr(classifier, method)(X)
    if n_classes == 1:
        return as_numbers(output, method)
    scores = as_scores(output, f"The output of {method}")
    if (scores.shape[1] if scores.ndim == 2 else 2) != n_classes:
        raise ValueError(
            f"The classifier has {n_classes} classes, but its {method} gave shape "
            f"{tuple(scores.shape)}."
        )
    return scores


def predict_classes(
    classifier: Classifier, X: ArrayLike, classes: Classes | None
) -> Any:
    """Return the classifier's predictions; without `predict`, its top classes."""
    if hasattr(classifier, "predict"):
        return classifier.predict(X)
    classes = classifier.classes_ if classes is None else classes
    method = available_methods(classifier, "auto")[0]
    scores = as_columns(get_scores(classifier, method, X, len(classes)), method)
    return np.asarray(classes)[to_host(scores).argmax(axis=1)]


def as_columns(scores: Array, method: Method) -> Array:
    """Return scores with a column for every class."""
    if scores.ndim == 2:
        return scores
    xp = namespace(scores)
    if method == "predict_proba":
        scores = xp.astype(scores, xp.float64)
        return two_columns(1 - scores, scores)
    return margin_columns(as_floats(scores))


def widen(scores: Array, method: Method, own: Classes, classes: Classes) -> Array:
    """Return `scores`, whose columns are `own`, with the columns `classes`.

    A class that is not among `own` is impossible: probability 0, or logit -inf.
    """
    scores = as_floats(as_columns(scores, method))
    xp = namespace(scores)
    impossible = xp.full_like(
        scores[:, :1], 0.0 if method == "predict_proba" else -np.inf
    )
    columns = locate(classes, own) % (len(own) + 1)
    return take(xp.concat((scores, impossible), axis=1), columns, axis=1)


def aligned_scores(
    fitted: Classifier, X: ArrayLike, method: Method, classes: Classes
) -> Array:
    """Return the scores of a fold's model, with a column for each of `classes`."""
    own = classes_of(fitted)
    own = classes if own is None else own
    return to_host(widen(get_scores(fitted, method, X, len(own)), method, own, classes))


def choose_method(
    classifier: Classifier, X: ArrayLike, n_rows: int, n_classes: int, wanted: str
) -> Method:
    """Settle which of a fitted classifier's outputs is to be scaled."""
    if wanted == "auto" and isinstance(reader := thaw(classifier), ScoreReader):
        return reader._method
    methods = available_methods(classifier, wanted)
    if (
        "decision_function" in methods
        and n_classes > 2
        and has_pairwise_margins(classifier)
    ):
        methods.remove("decision_function")
        if not methods:
            raise ValueError(
                "One-vs-one margins have a column for each pair of classes, so they "
                "are not logits. Use decision_function_shape='ovr', not 'ovo'."
            )
    if len(methods) == 2 and _margins_are_logits(classifier, X, n_rows, n_classes):
        return "decision_function"
    return methods[0]


def available_methods(classifier: Classifier, wanted: str) -> list[Method]:
    """Return the outputs that the classifier has and `wanted` allows; at least one."""
    both: list[Method] = ["predict_proba", "decision_function"]
    allowed = [method for method in both if wanted in ("auto", method)]
    if methods := [method for method in allowed if hasattr(classifier, method)]:
        return methods
    raise ValueError(
        f"{type(classifier).__name__} has no {' or '.join(allowed)} to calibrate."
    )


def _margins_are_logits(
    classifier: Classifier, X: ArrayLike, n_rows: int, n_classes: int
) -> bool:
    """Tell whether the softmax of `decision_function` is `predict_proba`."""
    check_consistent_length(X, range(n_rows))
    if n_rows > _PROBE_ROWS:
        X = take_rows(X, np.linspace(0, n_rows - 1, _PROBE_ROWS).astype(np.intp))
    proba = as_columns(
        get_scores(classifier, "predict_proba", X, n_classes), "predict_proba"
    )
    logits = Logits(as_scores(classifier.decision_function(X), "decision_function"))
    if logits.n_classes != n_classes:
        return False
    implied = softmax(logits.read(slice(0, proba.shape[0])))
    return bool(np.allclose(to_host(implied), to_host(proba), rtol=1e-3, atol=1e-6))


def predictions_of(
    classifier: Classifier,
    X: ArrayLike,
    y_true: ArrayLike,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
) -> Predictions:
    """Return a fitted classifier's probabilities for X, aligned with the labels."""
    y = as_column(y_true, "y_true")
    require_probabilities(classifier)
    own = classes_of(classifier)
    if own is None:
        return check_predictions(
            y, classifier.predict_proba(X), None, pos_label, sample_weight
        )
    proba = get_scores(classifier, "predict_proba", X, len(own))
    check_same_length(len(y), proba.shape[0])
    distinct, codes = factorize(y, "y_true")
    classes = _all_classes(own, distinct)
    positive = positive_column(classes, pos_label)
    if classes is not own or (proba.ndim == 1 and positive != 1):
        proba = widen(proba, "predict_proba", own, classes)
    truth = locate(distinct, classes).take(codes)
    return Predictions(
        proba, classes, truth, positive, check_weights(sample_weight, len(y))
    )


def _all_classes(own: Classes, labels: Classes) -> Classes:
    """Return a classifier's classes, and any labels that it never saw."""
    unseen = labels[locate(labels, own) < 0]
    if len(unseen) == len(labels):
        raise ValueError(
            f"None of the labels {show(labels)} is among the classifier's classes "
            f"{show(own)}. Were they encoded differently for training?"
        )
    if len(unseen):
        warn(
            f"The classifier never saw the classes {show(unseen)}, so they count as "
            "having probability 0."
        )
        classes = np.concatenate((own, unseen))
        return np.sort(classes) if (own[1:] > own[:-1]).all() else classes
    # A lone column would be read as the positive class's of two.
    return own if len(own) > 1 else np.array([own[0], None], dtype=object)
