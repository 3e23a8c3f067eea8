"""Upgrade stored reports and curves."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _curve_from_1(state: dict[str, Any]) -> dict[str, Any]:
    observed, expected = (state["count"] @ state[k] for k in ("prob_true", "prob_pred"))
    # The points of a smooth curve overlap, so they do not add up to the totals.
    is_known = expected > 0 and state["strategy"] != "smooth"
    ratio = float(observed / expected) if is_known else np.nan
    return state | {"oe_ratio": ratio, "is_rare": False}


UPGRADES: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {
    ("ReliabilityCurve", 1): _curve_from_1,
}
