"""Compute the metrics batch by batch, or machine by machine."""

import copy
from typing import Any, Self

import numpy as np

from .._arrays.blocks import split_rows, sum_blocks
from .._arrays.libraries import ArrayLike, Floats
from .._formats.stored import Stored
from .._inputs.labels import check_classes, positive_column, resolve_classes
from .._inputs.predictions import Predictions
from .._inputs.probabilities import as_scores
from .._inputs.weights import check_weights, weighted_sum
from .bins import Bins, fixed_bins
from .columns import class_residuals
from .curve import Interval, ReliabilityCurve, curve_from_tally
from .norms import binned_error
from .proper import row_losses
from .rows import Confidence, Rows, resolve_confidence
from .tally import Tally, tally_event


class CalibrationAccumulator(Stored):
    """Add up calibration metrics over batches, in constant memory.

    The results equal those of the metric functions on all rows at once. Accumulators
    pickle, and those with the same arguments merge with ``+`` or `sum`.

    Parameters
    ----------
    labels : array-like of shape (n_classes,)
        The class of each column, in order. A batch need not hold every class.
    n_bins : int or array-like, default=15
        The number of equal-width bins, or edges that run from 0 to 1.
    confidence, pos_label
        As in `expected_calibration_error`.

    Examples
    --------
    Two workers each see one batch:

    >>> from sklearn_calib import CalibrationAccumulator
    >>> first = CalibrationAccumulator([0, 1]).update([1, 1], [0.75, 0.75])
    >>> second = CalibrationAccumulator([0, 1]).update([1, 0], [0.75, 0.75])
    >>> (first + second).result()["ece"]
    0.0
    """

    def __init__(
        self,
        labels: ArrayLike,
        *,
        n_bins: int | ArrayLike = 15,
        confidence: Confidence = "auto",
        pos_label: Any = None,
    ) -> None:
        self.labels = check_classes(labels, "labels").copy()
        self._positive = positive_column(self.labels, pos_label)
        self.confidence = resolve_confidence(
            confidence, len(self.labels), self._positive
        )
        bins = fixed_bins(n_bins)
        bins.require_unit_interval()
        self.edges = bins.edges
        self._sums = np.zeros(3 + (4 + len(self.labels)) * len(bins))

    def update(
        self, y_true: ArrayLike, y_proba: ArrayLike, sample_weight: ArrayLike = None
    ) -> Self:
        """Add a batch. One that is refused leaves the accumulator as it was.

        Parameters
        ----------
        y_true, y_proba, sample_weight
            As in `expected_calibration_error`, but all weights of a batch may be 0.

        Returns
        -------
        self
            The accumulator.
        """
        proba = as_scores(y_proba, "y_proba")
        _, truth = resolve_classes(y_true, tuple(proba.shape), self.labels)
        weights = check_weights(sample_weight, len(truth), allow_all_zero=True)
        batch = Predictions(proba, self.labels, truth, self._positive, weights)
        bins = self._bins()

        def visit(span: slice) -> Floats:
            return self._reduce(Rows(batch.part(span)), bins)

        # A new array, never an update in place: copies share the old one.
        self._sums = self._sums + sum_blocks(visit, split_rows(proba))
        return self

    def result(self) -> dict[str, float]:
        """Return the metrics of all rows so far.

        Returns
        -------
        dict
            ``"ece"``, ``"classwise_ece"``, ``"brier"``, ``"nll"`` and ``"accuracy"``.
        """
        scores, tally, residuals = self._unpack()
        total = tally.mass.sum()
        if total == 0:
            raise ValueError(
                "The accumulator is empty: call update with some rows first."
            )
        brier, nll, accuracy = (scores / total).tolist()
        return {
            "ece": float(binned_error(tally)),
            "classwise_ece": float(np.abs(residuals).sum(axis=1).mean() / total),
            "brier": brier,
            "nll": nll,
            "accuracy": accuracy,
        }

    def reliability_curve(
        self, *, interval: Interval = "wilson", confidence_level: float = 0.95
    ) -> ReliabilityCurve:
        """Return the curve of all rows so far, which `ReliabilityDisplay` can draw.

        Parameters
        ----------
        interval, confidence_level
            As in `reliability_curve`.

        Returns
        -------
        ReliabilityCurve
            One entry for each bin that holds a row.
        """
        accuracy = self.result()["accuracy"]
        return curve_from_tally(
            self._bins(),
            self._unpack()[1],
            interval,
            confidence_level,
            accuracy=accuracy,
            confidence=self.confidence,
            pos_label=self._settings()["pos_label"]
            if self.confidence == "positive"
            else None,
            strategy="uniform",
        )

    def __add__(self, other: Any) -> Self:
        if not isinstance(other, CalibrationAccumulator):
            return NotImplemented
        theirs = other._settings()
        for name, value in self._settings().items():
            if value != theirs[name]:
                raise ValueError(f"Cannot merge accumulators that differ in {name}.")
        merged = copy.copy(self)
        merged._sums = self._sums + other._sums
        return merged

    def __radd__(self, other: Any) -> Self:
        # `sum` starts from 0.
        return copy.copy(self) if other == 0 else NotImplemented

    def __repr__(self) -> str:
        _, tally, residuals = self._unpack()
        n_classes, n_bins = residuals.shape
        return (
            f"<CalibrationAccumulator: {n_classes} classes, {n_bins} bins, "
            f"total weight {tally.mass.sum():,.10g}>"
        )

    def _reduce(self, rows: Rows, bins: Bins) -> Floats:
        """Return the sums of some rows as one vector, which `_unpack` takes apart."""
        rows.load(self.confidence, "top_label", "true_class", "squared_error")
        scores = (
            row_losses(rows, "brier"),
            row_losses(rows, "nll"),
            rows.event("top_label").happened,
        )
        parts = (
            [weighted_sum(values, rows.weights) for values in scores],
            tally_event(rows.event(self.confidence), bins).sums,
            class_residuals(rows.predictions, bins),
        )
        return np.concatenate(parts, axis=None)

    def _unpack(self) -> tuple[Floats, Tally, Floats]:
        """Return the three scores' sums, the tally, and the classes' residuals."""
        by_bin = self._sums[3:].reshape(-1, len(self.edges) - 1)
        return self._sums[:3], Tally(by_bin[:4]), by_bin[4:]

    def _bins(self) -> Bins:
        uniform = fixed_bins(len(self.edges) - 1)
        return (
            uniform
            if np.allclose(uniform.edges, self.edges, 0, 1e-15)
            else Bins(self.edges)
        )

    def _settings(self) -> dict[str, Any]:
        labels = self.labels.tolist()
        return {
            "labels": labels,
            "n_bins": self._bins().edges.tolist(),
            "confidence": self.confidence,
            "pos_label": None if self._positive is None else labels[self._positive],
        }
