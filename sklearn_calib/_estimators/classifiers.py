"""Find out what a user's classifier is and has, whoever wrote it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .._inputs.arrays import Array, to_host
from .._inputs.blocks import map_blocks, split_rows
from .._inputs.labels import Classes
from .._inputs.rowwise import row_argmax

#: Anything with `predict_proba` or `decision_function`; it need not be scikit-learn's.
Classifier: TypeAlias = Any


def thaw(classifier: Classifier) -> Classifier:
    """Return what is inside a FrozenEstimator."""
    while isinstance(classifier, FrozenEstimator):
        classifier = classifier.estimator
    return classifier


def is_fitted(classifier: Classifier) -> bool:
    """Tell whether `classifier` is ready to predict.

    Unlike `check_is_fitted`, this takes objects that have no `fit` or no tags.
    """
    classifier = thaw(classifier)
    if isinstance(classifier, Pipeline):
        return is_fitted(classifier[-1])
    if hasattr(classifier, "__sklearn_is_fitted__"):
        return bool(classifier.__sklearn_is_fitted__())
    return (
        not hasattr(classifier, "fit")
        or hasattr(classifier, "classes_")
        or any(
            name.endswith("_") and not name.startswith("__")
            for name in vars(classifier)
        )
    )


def require_fitted(estimator: Any, attribute: str) -> None:
    """Do what `check_is_fitted` does, without its cost on every one-row call."""
    if attribute not in vars(estimator):
        raise NotFittedError(
            f"This {type(estimator).__name__} is not fitted yet: call fit first."
        )


def require_probabilities(classifier: Classifier) -> None:
    """Refuse a classifier that has only margins."""
    if not hasattr(classifier, "predict_proba"):
        raise AttributeError(
            f"{type(classifier).__name__} has no predict_proba. TemperatureScaler "
            "turns its margins into probabilities."
        )


def is_pairwise(classifier: Classifier) -> bool:
    """Tell whether X is a kernel or distance matrix against the training rows."""
    return (
        hasattr(classifier, "__sklearn_tags__")
        and get_tags(classifier).input_tags.pairwise
    )


def top_classes(
    classes: Classes, read: Callable[[slice], Array], scores: Array
) -> Classes:
    """Return the class of the largest value in each row of ``read(rows)``."""
    columns = map_blocks(
        lambda rows: to_host(row_argmax(read(rows))), split_rows(scores)
    )
    return classes[np.concatenate(columns)]


def classes_of(classifier: Classifier) -> Classes | None:
    """Return the class of each column of the classifier's scores, if it says."""
    classes = getattr(classifier, "classes_", None)
    if classes is None:
        return None
    if np.ndim(classes[0]) or getattr(classifier, "multilabel_", False):
        raise ValueError("Multi-output and multilabel classifiers are not supported.")
    return to_host(classes)


def has_pairwise_margins(classifier: Classifier) -> bool:
    """Tell whether `decision_function` has a column for each pair of classes."""
    while not hasattr(classifier := thaw(classifier), "decision_function_shape"):
        if isinstance(classifier, Pipeline):
            classifier = classifier[-1]
            continue
        names = ("best_estimator_", "final_estimator_", "estimator_")
        name = next((name for name in names if hasattr(classifier, name)), None)
        if name is None:
            return False
        classifier = getattr(classifier, name)
    return bool(classifier.decision_function_shape == "ovo")


def weight_parameter(classifier: Classifier) -> str | None:
    """Return the keyword by which `fit` takes weights when routing is off."""
    if isinstance(classifier, Pipeline):
        step, last = classifier.steps[-1]
        name = weight_parameter(last)
        return name and f"{step}__{name}"
    if isinstance(classifier, GridSearchCV | RandomizedSearchCV):
        return weight_parameter(classifier.estimator)
    if has_fit_parameter(classifier, "sample_weight"):
        return "sample_weight"
    return None
