"""Upgrade stored reports and curves."""

from collections.abc import Callable
from typing import Any

UPGRADES: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {}
