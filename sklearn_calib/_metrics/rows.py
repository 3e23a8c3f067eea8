"""Reduce a matrix of probabilities to the few numbers per row that metrics need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, Unpack

import numpy as np

from .._arrays.blocks import map_blocks, split_rows, sum_blocks
from .._arrays.lazy import ALL
from .._arrays.libraries import (
    ArrayLike,
    Flags,
    Floats,
    Integers,
)
from .._inputs.arguments import check_predictions, read_predictions
from .._inputs.layout import Layout
from .._inputs.options import check_choice
from .._inputs.predictions import Predictions
from .._inputs.weights import Weights, take_weights
from .reductions import Field, Reduced, reduce_block

Confidence: TypeAlias = Literal["auto", "top_label", "positive"]


@dataclass(frozen=True)
class Event:
    """For each row, a forecast of something, and whether it happened."""

    confidence: Floats
    happened: Flags
    weights: Weights
    #: The cluster of each row, as a code from 0; some codes may be unused.
    clusters: Integers | None = None

    def take(self, indices: Any) -> "Event":
        """Return some of the rows."""
        weights = take_weights(self.weights, indices)
        clusters = None if self.clusters is None else self.clusters[indices]
        return Event(
            self.confidence[indices], self.happened[indices], weights, clusters
        )

    def residuals(self) -> Floats:
        """Return each row's weight times (happened - confidence)."""
        residuals = np.subtract(self.happened, self.confidence, dtype=np.float64)
        return residuals if self.weights is None else residuals * self.weights

    def counted(self) -> "Event":
        """Return the rows whose weight is not zero."""
        if self.weights is None or self.weights.all():
            return self
        return self.take(self.weights > 0)


class Rows:
    """The per-row reductions of some predictions, each computed at most once."""

    def __init__(self, predictions: Predictions) -> None:
        self.predictions = predictions
        self.weights = predictions.weights
        self._values: Reduced = {}

    @classmethod
    def check(
        cls,
        y_true: ArrayLike,
        y_proba: ArrayLike,
        labels: ArrayLike,
        pos_label: Any,
        sample_weight: ArrayLike,
        clusters: ArrayLike = None,
        **layout: Unpack[Layout],
    ) -> Self:
        """Start from the arguments that all metrics share."""
        return cls(
            check_predictions(
                y_true, y_proba, labels, pos_label, sample_weight, clusters, **layout
            )
        )

    @classmethod
    def read(
        cls,
        y_true: ArrayLike,
        y_proba: ArrayLike,
        labels: ArrayLike,
        pos_label: Any,
        sample_weight: ArrayLike,
        **layout: Unpack[Layout],
    ) -> Self:
        """Do the same for an estimate, which needs no clusters."""
        return cls(
            read_predictions(
                y_true, y_proba, labels, pos_label, sample_weight, **layout
            )
        )

    def __len__(self) -> int:
        return len(self.predictions.truth)

    def __getitem__(self, field: Field) -> Floats:
        return self.load(field)._values[field]

    def load(self, *fields: Field) -> Self:
        """Compute the missing `fields` in one checked pass over the matrix."""
        missing = {field for field in fields if field not in self._values}
        if not missing:
            return self
        blocks = split_rows(self.predictions.proba)
        if len(blocks) == 1:
            for name, values in reduce_block(
                self.predictions, blocks[0], missing
            ).items():
                self._values[name] = (
                    values if name == "correct" else values.astype(float)
                )
            return self
        names = missing | {"correct"} if "top_label" in missing else missing
        whole = {
            n: np.empty(len(self), bool if n == "correct" else float) for n in names
        }

        def fill(span: slice) -> None:
            for name, values in reduce_block(self.predictions, span, missing).items():
                whole[name][span] = values

        map_blocks(fill, blocks)
        self._values |= whole
        return self

    def with_positive(self, column: int) -> "Rows":
        """Return the same rows with another positive class, or one label's rows."""
        predictions = self.predictions
        if predictions.is_multilabel:
            return Rows(predictions.of_label(column))
        proba = predictions.proba
        if proba.ndim == 1:
            proba = predictions.read(slice(0, len(self)))
            predictions = replace(predictions, logits=None)
        rows = Rows(replace(predictions, proba=proba, positive=column))
        top = self.load("top_label")._values
        rows._values = {name: top[name] for name in ("top_label", "correct")}
        return rows

    def resolve(self, confidence: Confidence) -> Literal["top_label", "positive"]:
        """Return the definition of confidence that `confidence` stands for."""
        predictions = self.predictions
        resolved = resolve_confidence(
            confidence, len(predictions.classes), predictions.positive
        )
        return "top_label" if predictions.are_answers else resolved

    def event(self, confidence: Confidence) -> Event:
        """Return each row's confidence, and whether it came true."""
        field = self.resolve(confidence)
        return self._event(self.load(field)._values, field)

    def sum_events(
        self, confidence: Confidence, total: Callable[[Event], Floats]
    ) -> Floats:
        """Return ``total(event)``, a sum over rows, without keeping the whole event."""
        field = self.resolve(confidence)
        if field in self._values:
            return total(self.event(field))

        def visit(span: slice) -> Floats:
            values = reduce_block(self.predictions, span, (field,))
            return total(self._event(values, field, span))

        return sum_blocks(visit, split_rows(self.predictions.proba))

    def _event(self, values: Reduced, field: Field, span: slice = ALL) -> Event:
        predictions = self.predictions
        clusters = None if predictions.clusters is None else predictions.clusters[span]
        happened = (
            values["correct"]
            if field == "top_label"
            else predictions.truth[span] == predictions.positive
        )
        return Event(
            values[field], happened, take_weights(self.weights, span), clusters
        )


def resolve_confidence(
    confidence: Confidence, n_classes: int, positive: int | None
) -> Literal["top_label", "positive"]:
    """Settle ``"auto"``, and refuse ``"positive"`` where no class is."""
    check_choice("confidence", confidence, ("auto", "top_label", "positive"))
    if confidence == "auto":
        return "top_label" if positive is None else "positive"
    if confidence == "positive" and positive is None:
        raise ValueError(
            f"With {n_classes} classes, confidence='positive' needs pos_label."
        )
    return confidence
