"""Check scalar options, cheaply enough to do so on every call."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from types import NoneType
from typing import Any

_COMMON_KEYWORDS = (
    "labels",
    "pos_label",
    "sample_weight",
    "clusters",
    "groups",
    "features",
    "n_bins",
    "strategy",
    "confidence",
    "confidence_level",
    "confidence_score",
    "random_state",
    "tolerance",
    "from_logits",
    "class_axis",
    "ignore_label",
    "multilabel",
)


def suggest_keyword(unknown: str) -> str:
    """Return a sentence that names the keyword which `unknown` may be meant for."""
    if unknown in _COMMON_KEYWORDS:
        return ""
    near = get_close_matches(unknown, _COMMON_KEYWORDS, n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not one of `choices`."""
    if not isinstance(value, (str, NoneType)) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_count(name: str, value: Any, limit: int) -> int:
    """Return `value` as an integer from 1 to `limit`."""
    is_integer = isinstance(value, (int, Integral)) and not isinstance(value, bool)
    if not (is_integer and 1 <= value <= limit):
        raise ValueError(
            f"{name} must be an integer from 1 to {limit:,}; got {value!r}."
        )
    return int(value)


def check_fraction(name: str, value: Any, *, ends: Collection[float] = ()) -> float:
    """Return `value` as a float strictly between 0 and 1, or one of `ends`."""
    if not (isinstance(value, Real) and (0 < float(value) < 1 or value in ends)):
        span = f"{'[' if 0 in ends else '('}0, 1{']' if 1 in ends else ')'}"
        raise ValueError(f"{name} must be a number in {span}; got {value!r}.")
    return float(value)
