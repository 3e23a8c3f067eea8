"""Upgrade stored accumulators."""

from collections.abc import Callable
from typing import Any


def _name_the_sums(state: dict[str, Any]) -> dict[str, Any]:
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


UPGRADES: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {
    ("CalibrationAccumulator", 1): _name_the_sums
}
