"""Tell whether someone else's classifier is fitted, and copy it safely."""

import copy
import inspect
from collections.abc import Sized
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .nesting import Classifier, parts_of, thaw

# What scikit-learn itself sets on an estimator, such as requests for metadata.
_SETTINGS = ("_metadata_request", "_skl")


def is_fitted(classifier: Classifier) -> bool | None:
    """Tell whether `classifier` is ready to predict; None if there is no telling.

    `check_is_fitted` says no to a trained model that keeps its state in ``self.model``,
    and yes to an untrained one whose `classes_` is None.
    """
    classifier = thaw(classifier)
    if isinstance(classifier, Pipeline):
        return is_fitted(classifier[-1])
    for name in ("__sklearn_is_fitted__", "is_fitted"):
        if callable(answer := getattr(classifier, name, None)):
            return bool(answer())
    state = getattr(classifier, "__dict__", {})
    learned = [getattr(classifier, "classes_", None)]
    learned += [v for name, v in state.items() if name[-1] == "_" and name[:2] != "__"]
    if not hasattr(classifier, "fit") or not all(map(_is_blank, learned)):
        return True
    if type(classifier).__module__.startswith("sklearn."):
        return False
    return None if _may_hold_state(classifier) else False


def require_fitted(estimator: Any, attribute: str) -> None:
    """Do what `check_is_fitted` does, without its cost on every one-row call."""
    if attribute not in vars(estimator):
        raise NotFittedError(
            f"This {type(estimator).__name__} is not fitted yet: call fit first."
        )


def fresh_copy(classifier: Classifier) -> Classifier:
    """Return a copy of the classifier that is ready to be trained."""
    try:
        return clone(classifier, safe=False)
    except RuntimeError:
        # CatBoost copies a parameter that is a list, which `clone` takes for a fault.
        return copy.deepcopy(classifier)


def holds_trained_network(classifier: Classifier) -> bool:
    """Tell whether a trained part has a network as a parameter, which clones keep."""
    parts = parts_of(classifier)
    return any(map(_is_network, parts)) and any(
        is_fitted(part) is not False for part in parts if _is_estimator(part)
    )


def kept_parts(classifier: Classifier) -> list[Classifier]:
    """Return the models inside the classifier that are frozen, or marked as prefit."""
    return [
        part.estimator
        for part in parts_of(classifier)
        if isinstance(part, FrozenEstimator) or getattr(part, "prefit", None) is True
    ]


def own_copy(classifier: Classifier) -> Classifier:
    """Return a copy that no later `fit` of the user's model can change.

    Parts that the user froze, or marked as prefit, are shared and not copied.
    """
    if not hasattr(classifier, "fit"):
        return classifier
    try:
        return copy.deepcopy(
            classifier, {id(part): part for part in kept_parts(classifier)}
        )
    except (TypeError, RuntimeError) as error:
        raise TypeError(
            f"{type(classifier).__name__} cannot be copied ({error}). Pass prefit=True "
            "to use the very object, and do not refit it afterwards."
        ) from error


def _may_hold_state(classifier: Classifier) -> bool:
    """Tell whether `fit` may have left anything, by no naming convention."""
    if not hasattr(classifier, "__dict__"):
        return True
    parameters = inspect.signature(type(classifier)).parameters
    for name, value in vars(classifier).items():
        if _is_blank(value) or name.startswith(_SETTINGS):
            continue
        # A parameter can be a place for results too, as in ``booster=None``.
        is_result = hasattr(value, "shape") or hasattr(value, "predict")
        if name not in parameters or _is_network(value) or _is_estimator(value):
            return True
        if is_result and not isinstance(value, type):
            return True
    return False


def _is_blank(value: Any) -> bool:
    if _is_estimator(value):
        return is_fitted(value) is False
    is_container = isinstance(value, Sized) and getattr(value, "ndim", 1) == 1
    return value is None or value is False or (is_container and len(value) == 0)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)


def _is_network(value: Any) -> bool:
    """Tell an instance of a torch or Keras model."""
    has_weights = hasattr(value, "state_dict") or hasattr(value, "trainable_weights")
    return has_weights and not isinstance(value, type)
