"""Refuse metrics and options for which a method has not been checked by simulation."""

from collections.abc import Sequence
from typing import Any

from .._metrics.registry import METRICS, UnknownOptionError, check_options


def check_offered(
    caller: str,
    metric: str,
    offered: Sequence[str],
    options: dict[str, Any],
    norms: Sequence[str] = ("l1",),
) -> dict[str, Any]:
    """Return the metric's options, with the defaults filled in.

    A metric that no scorer has, such as ``"slope"``, takes only `confidence`.
    """
    if metric not in offered:
        raise ValueError(
            f"{caller} does not support metric={metric!r}. It supports "
            f"{', '.join(map(repr, offered))}."
        )
    if metric not in METRICS:
        if unknown := sorted(options.keys() - {"confidence"}):
            raise UnknownOptionError(
                f"{unknown[0]!r} is not an option of {metric}, which has only "
                "confidence."
            )
        return {"confidence": "auto"} | options
    options = check_options([metric], options)
    if options.get("norm", "l1") not in norms:
        raise ValueError(
            f"{caller} does not support norm={options['norm']!r}. It supports "
            f"{', '.join(map(repr, norms))}."
        )
    return options
