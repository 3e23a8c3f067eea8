"""Upgrade stored wrappers, and the classifier of saved scores."""

from typing import Any

State = dict[str, Any]


def _wrapper_from_1(state: State) -> State:
    if "prefit_" not in state:
        return state
    has_predict = hasattr(state["estimator_"], "predict")
    return state | {"multilabel_": False, "_predicts_labels": has_predict}


def _precomputed_from_1(state: State) -> State:
    return state | {"class_axis": -1, "ignore_label": None, "multilabel": False}


UPGRADES = {
    ("Wrapper", 1): _wrapper_from_1,
    ("SelectiveClassifier", 1): lambda state: state | {"max_weight": None},
    ("PrecomputedClassifier", 1): _precomputed_from_1,
}
