"""Find out what a user's classifier is and has, whoever wrote it."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from sklearn.utils import get_tags

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, to_host
from .._arrays.rowwise import row_argmax
from .._inputs.labels import Classes
from .boosters import has_only_margins
from .nesting import Classifier, final_model

Method: TypeAlias = Literal["decision_function", "predict_proba"]

_SAVED_OUTPUTS = (
    "If it is a native booster or network, call it yourself, and pass its outputs as X "
    "to PrecomputedClassifier('logits') or PrecomputedClassifier('proba')."
)


def available_methods(classifier: Classifier, wanted: str = "auto") -> list[Method]:
    """Return the outputs that the classifier has and `wanted` allows; at least one."""
    both: list[Method] = ["predict_proba", "decision_function"]
    allowed = [method for method in both if wanted in ("auto", method)]
    if has_only_margins(classifier):
        if wanted == "predict_proba":
            raise ValueError(
                "With this objective, the booster's predict_proba gives no "
                "probabilities. Wrap it in TemperatureScaler or SplineScaler, with "
                "response_method='auto', which calibrates its raw margins."
            )
        return ["decision_function"]
    if methods := [method for method in allowed if hasattr(classifier, method)]:
        return methods
    raise ValueError(
        f"{type(classifier).__name__} has no {' or '.join(allowed)} to calibrate. "
        f"{_SAVED_OUTPUTS}"
    )


def require_probabilities(classifier: Classifier) -> None:
    """Refuse a classifier that has only margins, or no scores at all."""
    if not hasattr(classifier, "predict_proba"):
        remedy = _SAVED_OUTPUTS
        if hasattr(classifier, "decision_function"):
            remedy = "TemperatureScaler turns its margins into probabilities."
        raise AttributeError(
            f"{type(classifier).__name__} has no predict_proba. {remedy}"
        )
    available_methods(classifier, "predict_proba")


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
    if classes is None or len(classes) == 0:
        return None
    if says_multilabel(classifier):
        raise ValueError(
            "The classifier is multilabel, so y must be a matrix of 0 and 1 with a "
            "column for each label. Multi-output targets are not supported."
        )
    return to_host(classes)


def says_multilabel(classifier: Classifier) -> bool:
    """Tell whether the fitted classifier's own attributes show it to be multilabel."""
    model, _ = final_model(classifier)
    classes = getattr(model, "classes_", None)
    return bool(
        getattr(model, "multilabel_", False)
        or (isinstance(classes, list) and classes and np.ndim(classes[0]))
    )


def has_pairwise_margins(classifier: Classifier) -> bool:
    """Tell whether `decision_function` has a column for each pair of classes."""
    through = ("best_estimator_", "final_estimator_", "estimator_")
    model, _ = final_model(classifier, through)
    return getattr(model, "decision_function_shape", None) == "ovo"
