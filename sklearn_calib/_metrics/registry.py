"""The metrics that can be asked for by name, in scorers and wherever `metric=` is."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._inputs.options import check_choice, suggest_keyword
from . import binned, proper, selective, smooth
from .bins import check_binning
from .norms import check_norm
from .reductions import Field
from .rows import Rows


@dataclass(frozen=True)
class Metric:
    """How to compute a metric from checked input."""

    #: Takes `Rows`, and the metric's own options with their defaults.
    compute: Callable[..., float]
    #: The public function, if there is one.
    function: Callable[..., Any] | None
    #: What it reads for each row, besides the confidence that its options name.
    fields: tuple[Field, ...] = ()
    is_loss: bool = True

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The metric's own options."""
        _, *options = inspect.signature(self.compute).parameters.values()
        return {option.name: option.default for option in options}


METRICS = {
    "ece": Metric(binned.ece_of, binned.expected_calibration_error),
    "classwise_ece": Metric(
        binned.classwise_ece_of, binned.classwise_calibration_error
    ),
    "brier": Metric(proper.brier_of, proper.brier_loss, ("squared_error",)),
    "nll": Metric(proper.nll_of, proper.negative_log_likelihood, ("surprise",)),
    "accuracy": Metric(proper.accuracy_of, None, ("top_label",), is_loss=False),
    "smooth_ece": Metric(smooth.smooth_ece_of, smooth.smooth_calibration_error),
    "aurc": Metric(selective.aurc_of, selective.aurc, ("top_label",)),
    "excess_aurc": Metric(
        selective.excess_aurc_of, selective.excess_aurc, ("top_label",)
    ),
    "augrc": Metric(selective.augrc_of, selective.augrc, ("top_label",)),
}


def check_options(names: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """Check names and options, and return the options with the defaults filled in."""
    known: dict[str, Any] = {}
    for name in names:
        check_choice("metric", name, METRICS)
        known |= METRICS[name].defaults
    if unknown := sorted(options.keys() - known.keys()):
        raise UnknownOptionError(
            f"{unknown[0]!r} is not an option of {' or '.join(names)}. "
            f"The options are: {', '.join(known) or 'none'}."
            f"{suggest_keyword(unknown[0])}"
        )
    known |= options
    if "n_bins" in known:
        check_binning(known["n_bins"], known["strategy"])
        check_norm(known["norm"], known["debias"])
    check_choice(
        "confidence", known.get("confidence", "auto"), ("auto", "top_label", "positive")
    )
    check_choice("average", known.get("average", "macro"), ("macro",))
    return known


class UnknownOptionError(TypeError, ValueError):
    """A keyword that no metric takes: a TypeError to Python, and a bad value."""


def evaluate(
    rows: Rows, names: Sequence[str], options: Mapping[str, Any]
) -> dict[str, float]:
    """Return several metrics from one pass, giving each the options that it takes."""
    metrics = {name: METRICS[name] for name in names}
    fields = [field for metric in metrics.values() for field in metric.fields]
    if any("confidence" in metric.defaults for metric in metrics.values()):
        fields.append(rows.resolve(options.get("confidence", "auto")))
    rows.load(*fields)
    return {
        name: metric.compute(
            rows, **{k: v for k, v in options.items() if k in metric.defaults}
        )
        for name, metric in metrics.items()
    }
