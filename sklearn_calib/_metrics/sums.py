"""Reduce predictions to the named sums that an accumulator adds up."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from .._arrays.blocks import map_shares, split_rows
from .._inputs.predictions import Predictions
from .._inputs.weights import total_weight, weighted_sum
from .bins import Bins
from .columns import class_residuals
from .norms import binned_error
from .reductions import Field
from .rows import Confidence, Rows
from .tally import Tally, sum_by, tally_event

#: Weighted sums over rows. ``"weight"``, ``"brier"``, ``"nll"`` and ``"accuracy"`` are
#: numbers, ``"tally"`` is a `Tally`'s sums, and ``"class_residuals"`` has a row of bins
#: for each class. Multilabel input has ``"label_weight"`` too.
Sums: TypeAlias = dict[str, Any]

# Up to this many bins of all classes, every block can afford sums of its own.
_FEW_BINS = 2**15


@dataclass(frozen=True)
class Summing:
    """Which sums to take: those that `metrics` and the reliability curve need."""

    metrics: Collection[str]
    confidence: Confidence
    bins: Bins

    def of(self, predictions: Predictions) -> Sums:
        """Return the sums of all rows."""
        if not self._gains_by_blocks(predictions):
            return self._of_rows(Rows(predictions))

        def work(spans: list[slice]) -> Sums:
            parts = (self._of_rows(Rows(predictions.part(span))) for span in spans)
            return reduce(add_sums, parts)

        return reduce(add_sums, map_shares(work, split_rows(predictions.proba)))

    def _gains_by_blocks(self, predictions: Predictions) -> bool:
        """Tell whether the classes' sums can share one checked block with the rest."""
        return (
            "classwise_ece" in self.metrics
            and not predictions.is_checked
            and predictions.logits is None
            and not predictions.is_multilabel
            and len(predictions.classes) * len(self.bins) <= _FEW_BINS
        )

    def _of_rows(self, rows: Rows) -> Sums:
        weights, predictions = rows.weights, rows.predictions
        # The reliability curve, which comes with ECE, states the accuracy.
        wanted = {*self.metrics, "accuracy"} if "ece" in self.metrics else self.metrics
        fields: dict[str, Field] = {
            "ece": rows.resolve(self.confidence),
            "accuracy": "top_label",
            "brier": "squared_error",
            "nll": "surprise",
        }
        rows.load(*(field for name, field in fields.items() if name in wanted))
        sums: Sums = {"weight": total_weight(weights, len(rows))}
        for name in ("brier", "nll"):
            if name in wanted:
                sums[name] = weighted_sum(rows[fields[name]], weights)
        if "accuracy" in wanted:
            sums["accuracy"] = weighted_sum(rows.event("top_label").happened, weights)
        if "ece" in wanted:
            sums["tally"] = tally_event(rows.event(self.confidence), self.bins).sums
        if "classwise_ece" in wanted:
            sums["class_residuals"] = class_residuals(predictions, self.bins)
        if "classwise_ece" in wanted and predictions.is_multilabel:
            label, n_labels = predictions.label_of_rows(), len(predictions.class_names)
            sums["label_weight"] = sum_by(label, weights, n_labels)
        return sums


def metric_of_sums(name: str, sums: Sums) -> float:
    """Return a metric of the rows that `sums` were taken over."""
    if name == "ece":
        return float(binned_error(Tally(sums["tally"])))
    if name != "classwise_ece":
        return float(sums[name] / sums["weight"])
    errors = np.abs(sums["class_residuals"]).sum(axis=1)
    weight = np.ones_like(errors) * sums.get("label_weight", sums["weight"])
    return float(np.mean(errors[weight > 0] / weight[weight > 0]))


def add_sums(first: Sums, second: Sums) -> Sums:
    """Return new sums, of the rows of both. Either may be empty."""
    if not (first and second):
        return first or second
    if len(first.get("label_weight", ())) != len(second.get("label_weight", ())):
        raise ValueError(
            "Classwise ECE goes label by label along the last axis, whose length must "
            "not change. For masks of several sizes, leave it out of metrics."
        )
    return {name: value + second[name] for name, value in first.items()}
