"""Upgrade the state that release 0.1.0 stored, in format 1, to format 2."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

State: TypeAlias = dict[str, Any]


def _wrapper(state: State) -> State:
    if "prefit_" not in state:
        return state
    has_predict = hasattr(state["estimator_"], "predict")
    return state | {"multilabel_": False, "_predicts_labels": has_predict}


def _precomputed(state: State) -> State:
    return state | {"class_axis": -1, "ignore_label": None, "multilabel": False}


def _linear_scaler(state: State) -> State:
    return state | {"prior": None}


def _accumulator(state: State) -> State:
    """Take apart format 1's vector: three scores, a tally, and the classes' bins."""
    vector = state.pop("_sums")
    brier, nll, accuracy = vector[:3].tolist()
    by_bin = vector[3:].reshape(-1, len(state["edges"]) - 1)
    sums = {
        "weight": float(by_bin[0].sum()),
        "brier": brier,
        "nll": nll,
        "accuracy": accuracy,
        "tally": by_bin[:4],
        "class_residuals": by_bin[4:],
    }
    metrics = ("ece", "classwise_ece", "brier", "nll", "accuracy")
    return state | {"_sums": sums, "metrics": metrics, "layout": {}}


def _report(state: State) -> State:
    """Keep the verdicts that the test of the ECE gave, and leave new figures None."""
    old = state["_findings"]
    new = "n_clusters oe_ratio slope intercept spread auc column_order subgroups"
    findings = dict.fromkeys(new.split()) | _judged(old)
    findings |= {
        "pooled_verdict": findings["verdict"],
        "multilabel": False,
        "runner_up": None,
        "worst_classes": [entry | {"verdict": None} for entry in old["worst_classes"]],
        "groups": [_judged(group) | {"oe_ratio": None} for group in old["groups"]],
    }
    return {"_findings": findings, "_panels": {}}


def _judged(old: State) -> State:
    new = "n_events observed predicted error_limit tolerance shortage direction"
    from_ece = {key: old["ece"][key] for key in ("verdict", "pvalue")}
    return dict.fromkeys(new.split()) | from_ece | old


def _curve(state: State) -> State:
    observed, expected = (state["count"] @ state[k] for k in ("prob_true", "prob_pred"))
    # The points of a smooth curve overlap, so they do not add up to the totals.
    is_known = expected > 0 and state["strategy"] != "smooth"
    ratio = float(observed / expected) if is_known else np.nan
    return state | {"oe_ratio": ratio, "is_rare": False}


#: By the name of a class, or of one of its bases.
UPGRADES: dict[str, Callable[[State], State]] = {
    "Wrapper": _wrapper,
    "LinearScaler": _linear_scaler,
    "SelectiveClassifier": lambda state: state | {"max_weight": None},
    "PrecomputedClassifier": _precomputed,
    "CalibrationAccumulator": _accumulator,
    "CalibrationReport": _report,
    "ReliabilityCurve": _curve,
}
