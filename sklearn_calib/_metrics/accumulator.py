"""Compute the metrics batch by batch, or machine by machine."""

import copy
from typing import Any, Self

import numpy as np

from .._inputs.arrays import ArrayLike
from .._inputs.labels import check_classes, positive_column, resolve_classes
from .._inputs.predictions import Predictions
from .._inputs.probabilities import as_scores
from .._inputs.weights import check_weights, weighted_sum
from .bins import Bins, fixed_bins
from .columns import class_residuals
from .curve import Interval, ReliabilityCurve, curve_from_tally
from .norms import binned_error
from .proper import surprise
from .rows import Confidence, Rows, resolve_confidence
from .tally import Tally, tally_event


class CalibrationAccumulator:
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
        self._sums = {
            "bins": np.zeros((4, len(bins))),
            "classes": np.zeros((len(self.labels), len(bins))),
            "scores": np.zeros(3),
        }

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
        rows = Rows(Predictions(proba, self.labels, truth, self._positive, weights))
        rows.load(self.confidence, "top_label", "true_class", "squared_error")
        scores = (
            rows["squared_error"],
            surprise(rows["true_class"]),
            rows.event("top_label").happened,
        )
        bins = self._bins()
        self._add(
            bins=tally_event(rows.event(self.confidence), bins).sums,
            classes=class_residuals(rows.predictions, bins),
            scores=np.array([weighted_sum(values, weights) for values in scores]),
        )
        return self

    def result(self) -> dict[str, float]:
        """Return the metrics of all rows so far.

        Returns
        -------
        dict
            ``"ece"``, ``"classwise_ece"``, ``"brier"``, ``"nll"`` and ``"accuracy"``.
        """
        tally = Tally(self._sums["bins"])
        total = tally.mass.sum()
        if total == 0:
            raise ValueError(
                "The accumulator is empty: call update with some rows first."
            )
        brier, nll, accuracy = (self._sums["scores"] / total).tolist()
        return {
            "ece": float(binned_error(tally)),
            "classwise_ece": float(
                np.abs(self._sums["classes"]).sum(axis=1).mean() / total
            ),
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
            Tally(self._sums["bins"]),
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
        merged._add(**other._sums)
        return merged

    def __radd__(self, other: Any) -> Self:
        # `sum` starts from 0.
        return copy.copy(self) if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return (
            f"<CalibrationAccumulator: {len(self.labels)} classes, {len(self.edges) - 1} "
            f"bins, total weight {self._sums['bins'][0].sum():,.10g}>"
        )

    def _add(self, **sums: Any) -> None:
        # New arrays, never updates in place: copies share the old ones.
        self._sums = {name: mine + sums[name] for name, mine in self._sums.items()}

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
