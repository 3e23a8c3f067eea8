"""Refuse what a method has not been checked for by simulation, or cannot afford."""

from collections.abc import Sequence
from typing import Any

from .._inputs.predictions import Predictions
from .._metrics.bins import Binning
from .._metrics.registry import METRICS, UnknownOptionError, check_options

_MAX_QUANTILE_CLASSES = 1000
_MAX_CELLS, _MAX_DRAWN_CELLS = 5_000_000, 2_000_000_000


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


def check_classwise_size(
    predictions: Predictions, binning: Binning, n_draws: int = 1
) -> None:
    """Refuse a classwise statistic whose cost is out of proportion to its input."""
    n_classes, n_rows = len(predictions.class_names), len(predictions.truth)
    if binning.fixed is None and n_classes > max(n_rows, _MAX_QUANTILE_CLASSES):
        raise ValueError(
            f"strategy='quantile' chooses bins for each of {n_classes:,} classes, and "
            f"{n_rows:,} rows cannot fill them. Use strategy='uniform'."
        )
    n_cells = n_classes * binning.n_bins
    if n_cells > _MAX_CELLS:
        raise ValueError(
            f"{n_classes:,} classes of {binning.n_bins:,} bins each are more than the "
            f"limit of {_MAX_CELLS:,} bins in all. Lower n_bins."
        )
    if n_cells * n_draws > _MAX_DRAWN_CELLS:
        raise ValueError(
            f"With {n_classes:,} classes of {binning.n_bins:,} bins each, n_resamples "
            f"may be at most {_MAX_DRAWN_CELLS // n_cells:,}; got {n_draws:,}."
        )
