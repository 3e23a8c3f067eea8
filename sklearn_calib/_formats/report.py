"""Upgrade stored reports and curves."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _report_from_1(state: dict[str, Any]) -> dict[str, Any]:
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


def _judged(old: dict[str, Any]) -> dict[str, Any]:
    new = "n_events observed predicted error_limit tolerance shortage direction"
    from_ece = {key: old["ece"][key] for key in ("verdict", "pvalue")}
    return dict.fromkeys(new.split()) | from_ece | old


def _curve_from_1(state: dict[str, Any]) -> dict[str, Any]:
    observed, expected = (state["count"] @ state[k] for k in ("prob_true", "prob_pred"))
    # The points of a smooth curve overlap, so they do not add up to the totals.
    is_known = expected > 0 and state["strategy"] != "smooth"
    ratio = float(observed / expected) if is_known else np.nan
    return state | {"oe_ratio": ratio, "is_rare": False}


UPGRADES: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {
    ("CalibrationReport", 1): _report_from_1,
    ("ReliabilityCurve", 1): _curve_from_1,
}
