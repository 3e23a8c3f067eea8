"""Ask a classifier for its scores, and line their columns up with the classes."""

from typing import Any

import numpy as np
from scipy.special import expit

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
from .._inputs.labels import Classes, locate
from .._inputs.logits import Logits, margin_columns, softmax
from .._inputs.probabilities import as_scores
from .boosters import has_only_margins, raw_margins
from .classifiers import Method, available_methods, has_pairwise_margins
from .folds import probe_rows
from .multilabel import label_scores
from .nesting import Classifier, thaw
from .readers import ScoreReader


def raw_output(classifier: Classifier, method: Method, X: ArrayLike) -> Any:
    """Return what the classifier gives for `method`, in whatever shape."""
    if isinstance(reader := thaw(classifier), ScoreReader):
        return reader._scores(X, method)
    if method == "decision_function" and has_only_margins(classifier):
        return raw_margins(classifier, X)
    return getattr(classifier, method)(X)


def get_scores(
    classifier: Classifier,
    method: Method,
    X: ArrayLike,
    n_classes: int,
    *,
    multilabel: bool = False,
) -> Array:
    """Return scores of shape (n, K), or (n,) for the second class of two."""
    output = raw_output(classifier, method, X)
    if multilabel:
        return label_scores(classifier, output, method, n_classes)
    if n_classes == 1:
        return as_numbers(output, method)
    scores = as_scores(output, f"The output of {method}")
    if (scores.shape[1] if scores.ndim == 2 else 2) != n_classes:
        raise ValueError(
            f"The classifier has {n_classes} classes, but its {method} gave shape "
            f"{tuple(scores.shape)}."
        )
    return scores


def as_columns(scores: Array, method: Method) -> Array:
    """Return scores with a column for every class."""
    if scores.ndim == 2:
        return scores
    scores, xp = as_floats(scores), namespace(scores)
    if method == "predict_proba":
        scores = xp.astype(scores, xp.float64)
        return two_columns(1 - scores, scores)
    return margin_columns(scores)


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


def choose_method(
    classifier: Classifier, X: ArrayLike, n_classes: int, wanted: str, multilabel: bool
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
    if len(methods) == 2 and _margins_are_logits(classifier, X, n_classes, multilabel):
        return "decision_function"
    return methods[0]


def _margins_are_logits(
    classifier: Classifier, X: ArrayLike, n_classes: int, multilabel: bool
) -> bool:
    """Tell whether `predict_proba` is the softmax, or sigmoid, of the margins."""
    X = probe_rows(X)
    proba = get_scores(classifier, "predict_proba", X, n_classes, multilabel=multilabel)
    proba = to_host(as_columns(proba, "predict_proba"))
    margins = as_scores(classifier.decision_function(X), "decision_function")
    if multilabel:
        implied = expit(to_host(margins))
    else:
        implied = to_host(softmax(Logits(margins).read(slice(0, len(proba)))))
    return implied.shape == proba.shape and np.allclose(implied, proba, 1e-3, 1e-6)
