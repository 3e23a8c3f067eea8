"""Find out what a user's classifier is and has, whoever wrote it."""

from collections.abc import Callable
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, ArrayLike, to_host
from .._arrays.rowwise import row_argmax
from .._inputs.labels import Classes

#: Anything with `predict_proba` or `decision_function`; it need not be scikit-learn's.
Classifier: TypeAlias = Any
Method: TypeAlias = Literal["decision_function", "predict_proba"]


class ScoreReader:
    """Base of a classifier whose X is its scores, so that it is never trained."""

    @property
    def _method(self) -> Method:
        """The output that hands X back as it is."""
        raise NotImplementedError

    def _ready_for(self, X: ArrayLike, y: ArrayLike, *, anew: bool) -> Self:
        """Return itself if it knows its classes, or else a copy that learns them."""
        raise NotImplementedError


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
    """Return the class of the largest value in each row of ``read(span)``."""
    columns = map_blocks(
        lambda span: to_host(row_argmax(read(span))), split_rows(scores)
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
