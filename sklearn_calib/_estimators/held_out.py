"""Pool what the models of `cross_validate` predict for their held-out rows."""

from typing import Any

import numpy as np

from .._inputs.arrays import ArrayLike
from .._inputs.categories import as_column, factorize
from .._inputs.labels import check_same_length, positive_column
from .._inputs.predictions import Predictions
from .._inputs.weights import check_weights, take_weights
from .classifiers import require_probabilities
from .folds import rows_for
from .scores import aligned_scores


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
    classes, truth = factorize(as_column(y, "y"), "y")
    check_same_length(len(truth), X.shape[0] if hasattr(X, "shape") else len(X))
    weights = check_weights(sample_weight, len(truth))
    trains, tests = cv_results["indices"]["train"], cv_results["indices"]["test"]
    parts = []
    for model, train, test in zip(cv_results["estimator"], trains, tests, strict=True):
        require_probabilities(model)
        parts.append(
            aligned_scores(
                model, rows_for(model, X, test, train), "predict_proba", classes
            )
        )
    rows = np.concatenate(tests)
    return Predictions(
        np.concatenate(parts),
        classes,
        truth[rows],
        positive_column(classes, pos_label),
        take_weights(weights, rows),
        source_rows=rows,
    )
