"""Upgrade stored estimators and scorers."""

from collections.abc import Callable
from typing import Any


def _add_prior(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"prior": None}


UPGRADES: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {
    ("LinearScaler", 1): _add_prior,
}
