"""Check the share of each class, in any of the forms that users give it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._arrays.libraries import Floats, as_numbers, to_host

#: A dict or Series by class, an array in the classes' order, or the second one's share.
Shares: TypeAlias = Any

_SUM_SLACK = 0.02 + 1e-6


def named_classes(shares: Shares) -> list[Any] | None:
    """Return the classes that `shares` names; None if it goes by position."""
    return list(shares.keys()) if hasattr(shares, "keys") else None


def _check_shares(shares: Shares, name: str) -> Floats:
    """Return positive shares that sum to 1, in the order in which they were given."""
    given = shares if named_classes(shares) is None else list(dict(shares).values())
    values = to_host(as_numbers(given, name)).astype(np.float64)
    if values.ndim == 0:
        values = np.array([1 - values, values])
    if values.ndim > 1 or not (values > 0).all() or abs(values.sum() - 1) > _SUM_SLACK:
        raise ValueError(
            f"{name} must be a share above 0 for each class, with a sum of 1, or the "
            f"positive class's share, between 0 and 1; got {shares!r}."
        )
    return values / values.sum()


def shares_by_class(shares: Shares, classes: Sequence[Any], name: str) -> Floats:
    """Return the share of each of `classes`, in their order."""
    values, names = _check_shares(shares, name), named_classes(shares)
    if len(values) != len(classes):
        given = "one number" if names is None and not np.ndim(shares) else len(values)
        raise ValueError(
            f"{name} needs a share for each of the {len(classes)} classes; got {given}."
        )
    if names is None and not np.ndim(shares) and isinstance(classes[0], str):
        raise ValueError(
            f"One number as {name} does not say which of {list(classes)} it is for. "
            f"Pass a dict: {{<that class>: {shares}, <the other>: {1 - shares:g}}}."
        )
    if names is None:
        return values
    by_name = dict(zip(names, values, strict=True))
    if missing := [each for each in classes if each not in by_name]:
        raise ValueError(
            f"{name} has no share for the class {missing[0]!r}; its keys are {names}."
        )
    return np.array([by_name[each] for each in classes])


def check_prior(prior: Shares, classes: Any) -> Floats | None:
    """Return a scaler's `prior` in the order of its `classes_`."""
    return None if prior is None else shares_by_class(prior, classes.tolist(), "prior")
