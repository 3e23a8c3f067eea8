"""Reduce a matrix of probabilities to the few numbers per row that metrics need."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, Unpack

import numpy as np

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import (
    Array,
    ArrayLike,
    Flags,
    Floats,
    Integers,
    namespace,
    to_host,
)
from .._arrays.rowwise import pick, row_dot, top_probability
from .._inputs.layout import Layout
from .._inputs.options import check_choice
from .._inputs.predictions import Predictions, check_answers, check_predictions
from .._inputs.weights import Weights, take_weights

Confidence: TypeAlias = Literal["auto", "top_label", "positive"]
Field: TypeAlias = Literal["top_label", "positive", "true_class", "squared_error"]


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
        self._values: dict[Field, Floats] = {}
        self._correct = np.empty(len(self), bool)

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
    def from_answers(
        cls,
        correct: ArrayLike,
        confidence_score: ArrayLike,
        sample_weight: ArrayLike = None,
        clusters: ArrayLike = None,
        **layout: Unpack[Layout],
    ) -> Self:
        """Start from whether each answer was right, and the confidence in it."""
        answers = check_answers(correct, confidence_score, sample_weight, **layout)
        return cls(answers.with_clusters(clusters))

    def __len__(self) -> int:
        return len(self.predictions.truth)

    def __getitem__(self, field: Field) -> Floats:
        return self.load(field)._values[field]

    def load(self, *fields: Field) -> Self:
        """Compute the missing `fields` in one checked pass over the matrix."""
        missing = {f: np.empty(len(self)) for f in fields if f not in self._values}

        def visit(span: slice) -> None:
            block = self.predictions.read(span)
            for field, values in missing.items():
                values[span] = to_host(self._reduce(field, block, span))

        if missing:
            map_blocks(visit, split_rows(self.predictions.proba))
            self._values |= missing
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
        rows._values["top_label"], rows._correct = self["top_label"], self._correct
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
        clusters = self.predictions.clusters
        if self.resolve(confidence) == "top_label":
            return Event(self["top_label"], self._correct, self.weights, clusters)
        is_positive = self.predictions.truth == self.predictions.positive
        return Event(self["positive"], is_positive, self.weights, clusters)

    def _reduce(self, field: Field, block: Array, span: slice) -> Array:
        truth, positive = self.predictions.truth[span], self.predictions.positive
        if field == "top_label" and self.predictions.are_answers:
            self._correct[span] = truth
            return block[:, 1]
        if field == "top_label":
            largest, self._correct[span] = top_probability(block, truth)
            return largest
        if field == "positive":
            return block[:, positive]
        if field == "true_class":
            return pick(block, truth)
        return _squared_error(block, truth, positive)


def resolve_confidence(
    confidence: Confidence, n_classes: int, positive: int | None
) -> Literal["top_label", "positive"]:
    """Settle ``"auto"``, and refuse ``"positive"`` where no class is."""
    check_choice("confidence", confidence, ("auto", "top_label", "positive"))
    if confidence == "auto":
        return "positive" if n_classes == 2 else "top_label"
    if confidence == "positive" and positive is None:
        raise ValueError(
            f"With {n_classes} classes, confidence='positive' needs pos_label."
        )
    return confidence


def _squared_error(block: Array, truth: Integers, positive: int | None) -> Floats:
    if block.shape[1] == 2:
        errors = np.subtract(
            to_host(block[:, positive]), truth == positive, dtype=np.float64
        )
        return np.square(errors, out=errors)
    if block.shape[1] <= 16:
        # Here float64 costs little. A wider float32 row is summed as it is, to 1e-7.
        xp = namespace(block)
        block = xp.astype(block, xp.float64, copy=False)
    errors = to_host(row_dot(block, block)) + (
        1 - 2 * to_host(pick(block, truth)).astype(np.float64)
    )
    return errors.clip(0, np.inf, out=errors)
