"""Set a classifier's probabilities beside the labels, for scorers and displays."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from .._arrays.libraries import ArrayLike
from .._inputs.arguments import read_predictions
from .._inputs.categories import as_labels, factorize, show
from .._inputs.frames import check_aligned, pandas_index
from .._inputs.labels import Classes, check_same_length, locate, positive_column
from .._inputs.layout import Layout
from .._inputs.names import column_order
from .._inputs.origin import Origin
from .._inputs.predictions import Predictions
from .._inputs.warn import warn
from .classifiers import Method, classes_of, require_probabilities
from .collect import Question, collect_held_out
from .folds import Folds, count_rows
from .multilabel import is_multilabel, label_names, label_scores
from .nesting import Classifier, thaw
from .readers import reader_of
from .sample import Sample, check_target
from .scores import get_scores, widen


def predictions_of(
    classifier: Classifier,
    X: ArrayLike,
    y_true: ArrayLike,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    **layout: Unpack[Layout],
) -> Predictions:
    """Return a fitted classifier's probabilities for X, aligned with the labels."""
    y_true = y_true.toarray() if hasattr(y_true, "toarray") else y_true
    if not layout.get("from_logits"):
        require_probabilities(classifier)
    reader, shape = reader_of(classifier), as_labels(y_true).shape
    if reader is not None:
        layout = reader._layout | layout
        check_aligned(pandas_index(y_true), X, "X")
    has_logits = reader is thaw(classifier) and reader._method == "decision_function"
    if layout or (len(shape) > 1 and shape[1:] != (1,)):
        if has_logits:
            layout["from_logits"] = True
        return _laid_out(classifier, X, y_true, pos_label, sample_weight, layout)
    own = classes_of(classifier)
    if own is None:
        proba = classifier.predict_proba(X)
        return read_predictions(y_true, proba, None, pos_label, sample_weight)
    sample = Sample.check(X, y_true, sample_weight, None)
    proba = get_scores(classifier, "predict_proba", X, len(own))
    check_same_length(len(sample.y), proba.shape[0])
    distinct, codes = factorize(sample.y, "y_true")
    classes = all_classes(own, distinct)
    positive = positive_column(classes, pos_label)
    logits = None
    if classes is not own or (proba.ndim == 1 and positive != 1):
        proba = widen(proba, "predict_proba", own, classes)
    elif has_logits:
        logits = get_scores(classifier, "decision_function", X, len(own))
    truth = locate(distinct, classes).take(codes)
    return Predictions(proba, classes, truth, positive, sample.weights, logits=logits)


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
    sample = Sample.check(X, check_target(y), sample_weight, None)
    n_rows = len(sample.y)
    check_same_length(n_rows, count_rows(X))
    models, indices = cv_results["estimator"], cv_results["indices"]
    for model in models:
        require_probabilities(model)
    folds = Folds(list(zip(indices["train"], indices["test"], strict=True)), models)
    if sample.is_matrix:
        return _pool_labels(folds, sample)
    classes = factorize(sample.y, "y")[0]
    held_out = collect_held_out(folds, Question(classes, "predict_proba"), sample)
    return Predictions(
        held_out.scores.values,
        classes,
        held_out.truth,
        positive_column(classes, pos_label),
        held_out.weights,
        source_rows=held_out.source_rows,
        origin=Origin((n_rows,), held_out.source_rows),
    )


def all_classes(own: Classes, labels: Classes) -> Classes:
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


def _laid_out(
    classifier: Classifier,
    X: ArrayLike,
    y_true: ArrayLike,
    pos_label: Any,
    sample_weight: ArrayLike,
    layout: Layout,
) -> Predictions:
    """Read output that is not plain rows: tokens, pixels, logits or several labels."""
    has_logits = layout.get("from_logits") and hasattr(classifier, "decision_function")
    method: Method = "decision_function" if has_logits else "predict_proba"
    output, y = getattr(classifier, method)(X), as_labels(y_true)
    is_tokens = len(y.shape) != 2 or getattr(output, "ndim", 2) > 2
    if not (is_tokens or "multilabel" in layout or y.shape[1] == 1):
        layout["multilabel"] = is_multilabel(classifier, X, y)
    if not layout.get("multilabel"):
        classes = classes_of(classifier)
    else:
        classes = label_names(classifier, y.shape[-1] if len(y.shape) > 1 else 1)
        if not is_tokens:
            output = label_scores(classifier, output, method, y.shape[1])
        if (order := column_order(y_true, classes.astype(str).tolist())) is not None:
            y_true = y[:, order]
    return read_predictions(y_true, output, classes, pos_label, sample_weight, **layout)


def _pool_labels(folds: Folds, sample: Sample) -> Predictions:
    n_labels = sample.y.shape[1]
    question = Question(np.arange(n_labels), "predict_proba", multilabel=True)
    held_out = collect_held_out(folds, question, sample)
    pooled = read_predictions(
        held_out.truth,
        held_out.scores.values,
        sample_weight=held_out.weights,
        multilabel=True,
    )
    entries = (
        np.arange(sample.y.size).reshape(-1, n_labels)[held_out.source_rows].ravel()
    )
    return replace(pooled, source_rows=entries, origin=Origin(sample.y.shape, entries))
