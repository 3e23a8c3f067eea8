"""Conditions on features: where to cut, which rows meet them, and how they read."""

import operator
from collections.abc import Callable
from decimal import ROUND_CEILING, Context, Decimal
from functools import reduce
from itertools import count, pairwise, starmap
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import Flags
from .._inputs.features import Feature


class Condition(TypedDict):
    """A test of one feature. This is part of the stored format."""

    feature: Feature
    #: A key of `_OPERATORS`.
    operator: str
    #: A threshold, a list of positions in the feature's categories, or None.
    value: Any


_OPERATORS: dict[str, Callable[[Any, Any], Flags]] = {
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "in": np.isin,
    "not in": lambda values, codes: ~np.isin(values, codes),
    "is missing": lambda values, _: np.isnan(values),
    "is not missing": lambda values, _: ~np.isnan(values),
}
_CALENDAR_UNITS = ("Y", "M", "D", "h", "m", "s")


def meets(
    conditions: list[Condition], read: Callable[[Feature], NDArray[Any]]
) -> Flags:
    """Tell which rows meet all of one or more conditions, given each feature's values.

    A threshold is a Python number, so NumPy compares it in the column's own precision:
    0.3 in float32 is not above 0.3.
    """
    met = (
        _OPERATORS[c["operator"]](read(c["feature"]), c["value"]) for c in conditions
    )
    return reduce(operator.and_, met)


def comparisons(feature: Feature) -> tuple[str, str]:
    """Return the operators for the values below a threshold, and for the others."""
    # A date stands for the midnight that starts it. "<=" would seem to cover the day.
    return ("<", ">=") if feature["kind"] == "date" else ("<=", ">")


def thresholds(feature: Feature, values: NDArray[Any], n_bins: int) -> list[float]:
    """Return round numbers that cut the values into at most `n_bins` similar parts."""
    ordered = np.sort(values[~np.isnan(values)])
    distinct = np.unique(ordered)
    if len(distinct) > n_bins:
        ranks = np.linspace(0, len(ordered) - 1, n_bins).astype(np.intp)
        distinct = np.unique(ordered[ranks])
    if feature["kind"] == "date":
        return _roundest_dates(distinct[:-1], distinct[1:])
    # The shortest decimal of a float32 is the number that its owner had in mind.
    return list(starmap(_roundest_number, pairwise(map(Decimal, distinct.astype(str)))))


def describe(conditions: list[Condition]) -> str:
    """Return a rule as text, such as ``site = east and age > 61``."""
    return " and ".join(map(_describe_condition, conditions))


def _roundest_number(low: Decimal, high: Decimal) -> float:
    """Return the number of fewest digits that is at least `low`, and below `high`."""
    if low <= 0 < high:
        return 0.0
    rounded_up = (Context(digits, ROUND_CEILING).plus(low) for digits in count(1))
    return float(next(number for number in rounded_up if number < high))


def _roundest_dates(low: NDArray[Any], high: NDArray[Any]) -> list[float]:
    """Return the start of a year, a month, ... after each `low` and up to `high`."""
    seconds = np.floor(high).astype(np.int64).astype("datetime64[s]")
    starts = np.array(
        [seconds.astype(f"datetime64[{unit}]") for unit in _CALENDAR_UNITS],
        "datetime64[s]",
    ).astype(np.int64)
    fits = starts > low
    best = starts[fits.argmax(axis=0), range(len(low))]
    return [float(start) for start in best[fits.any(axis=0)]]


def _describe_condition(condition: Condition) -> str:
    feature, sign, value = (
        condition["feature"],
        condition["operator"],
        condition["value"],
    )
    name = feature["name"]
    if value is None:
        return f"{name} {sign}"
    if feature["kind"] == "category":
        listed = [feature["categories"][code] for code in value]
        listed.sort(key=lambda category: (isinstance(category, str), category))
        names = list(map(_describe_category, listed))
        if len(names) == 1:
            return f"{name} {'=' if sign == 'in' else '!='} {names[0]}"
        return f"{name} {sign} {{{', '.join(names)}}}"
    if feature["kind"] == "date":
        moment = str(np.datetime64(int(value), "s")).removesuffix("T00:00:00")
        return f"{name} {sign} {moment.replace('T', ' ')}"
    unit = " days" if feature["kind"] == "duration" else ""
    return f"{name} {sign} {str(value).removesuffix('.0')}{unit}"


def _describe_category(category: Any) -> str:
    """Quote a category only where it could be misread as part of the rule."""
    text = str(category)
    is_plain = text.isprintable() and text == text.strip() != ""
    is_confusing = " and " in text or any(mark in text for mark in ",{}")
    return text if is_plain and not is_confusing else repr(text)
