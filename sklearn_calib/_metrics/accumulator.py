"""Compute the metrics batch by batch, or machine by machine."""

import copy
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, Unpack

import numpy as np

from .._arrays.libraries import Array, ArrayLike, Integers, host_view, to_host
from .._formats.stored import Stored
from .._inputs.arguments import (
    OUTCOMES,
    arrange_as,
    join,
    label_names,
    multilabel_positive,
    weights_of,
)
from .._inputs.labels import check_classes, positive_column
from .._inputs.layout import Layout, check_layout
from .._inputs.options import check_choice
from .._inputs.predictions import Predictions
from .._inputs.weights import Weights
from .bins import Bins, fixed_bins
from .curve import Interval, ReliabilityCurve, curve_from_tally
from .rows import Confidence, resolve_confidence
from .sums import Summing, Sums, add_sums, metric_of_sums
from .tally import Tally
from .waiting import Batch, Waiting, checked_copy, is_small

_METRICS = ("ece", "classwise_ece", "brier", "nll", "accuracy")
_MAX_CLASS_BINS = 10**7


class CalibrationAccumulator(Stored):
    """Add up calibration metrics over batches, in constant memory.

    The results equal those of the metric functions on all rows at once. Accumulators
    pickle, and those with the same arguments merge with ``+`` or `sum`. Several threads
    may update one.

    Parameters
    ----------
    labels : array-like of shape (n_classes,)
        The class of each column, in order. A batch need not hold every class. With
        `multilabel`, they name the entries of the last axis, and may be left out.
    metrics : list of str, default=None
        Which of ``"ece"``, ``"classwise_ece"``, ``"brier"``, ``"nll"`` and
        ``"accuracy"`` to compute; by default, all. Classwise ECE costs the most.
    n_bins : int or array-like, default=15
        The number of equal-width bins, or edges that run from 0 to 1.
    confidence, pos_label
        As in `expected_calibration_error`.
    **layout : dict
        `from_logits`, `class_axis`, `ignore_label` and `multilabel`, as in
        `expected_calibration_error`. They hold for every batch.

    See Also
    --------
    expected_calibration_error : The same number, from all rows at once.
    ReliabilityDisplay : Draws the accumulator's `reliability_curve`.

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
        labels: ArrayLike = None,
        *,
        metrics: Sequence[str] | None = None,
        n_bins: int | ArrayLike = 15,
        confidence: Confidence = "auto",
        pos_label: Any = None,
        **layout: Unpack[Layout],
    ) -> None:
        self.layout = check_layout(layout)
        self.metrics = _check_metrics(metrics)
        if layout.get("multilabel"):
            self.labels: Any = None if labels is None else to_host(labels).copy()
            self._positive: int | None = multilabel_positive(pos_label)
        elif labels is None:
            raise ValueError(
                "Pass labels, the class of each column, since a batch may lack some: "
                "range(n_classes) for a network, or a classifier's classes_."
            )
        else:
            self.labels = check_classes(labels, "labels").copy()
            self._positive = positive_column(self.labels, pos_label)
        self.confidence = resolve_confidence(
            confidence, len(self._classes), self._positive
        )
        bins = fixed_bins(n_bins)
        bins.require_unit_interval()
        self.edges = bins.edges
        n_class_bins = len(bins) * np.size(self.labels)
        if "classwise_ece" in self.metrics and n_class_bins > _MAX_CLASS_BINS:
            raise ValueError(
                f"Classwise ECE would keep {n_class_bins:,} bins, and the limit is "
                f"{_MAX_CLASS_BINS:,}. Lower n_bins, or leave it out of metrics."
            )
        # Never changed in place, since copies share it.
        self._sums: Sums = {}
        self._start()

    def update(
        self, y_true: ArrayLike, y_proba: ArrayLike, sample_weight: ArrayLike = None
    ) -> Self:
        """Add a batch. One that is refused leaves the accumulator as it was.

        Parameters
        ----------
        y_true, y_proba, sample_weight
            As in `expected_calibration_error`, but a batch may be empty, and all of
            its labels may be ignored, or all of its weights 0.

        Returns
        -------
        self
            The accumulator.
        """
        arranged = arrange_as(y_true, y_proba, self.layout)
        if not len(arranged.y):
            return self
        weights = weights_of(arranged, sample_weight, allow_all_zero=True)
        if self.layout.get("multilabel"):
            truth, names = arranged.y, label_names(arranged, self.labels)
        else:
            truth, names = arranged.encode(self.labels, "labels"), None
        batch = self._join(host_view(arranged.scores), truth, weights)
        if names is None and is_small(batch.proba):
            self._hold(checked_copy(batch))
            return self
        sums = self._summing.of(
            replace(batch, origin=arranged.origin, label_names=names)
        )
        with self._lock:
            self._sums = add_sums(self._sums, sums)
        return self

    def result(self) -> dict[str, float]:
        """Return the metrics of all rows so far.

        Returns
        -------
        dict
            The value of each of `metrics`, by its name.
        """
        sums = self._require_rows()
        return {name: metric_of_sums(name, sums) for name in self.metrics}

    def reliability_curve(
        self, *, interval: Interval = "wilson", confidence_level: float = 0.95
    ) -> ReliabilityCurve:
        """Return the curve of all rows so far, which `ReliabilityDisplay` can draw.

        Its intervals take the rows as independent, and the weights as unrelated to the
        labels. The function `reliability_curve` allows for both, as the tokens of a
        text, the pixels of an image and case-control weights need.

        Parameters
        ----------
        interval, confidence_level
            As in `reliability_curve`.

        Returns
        -------
        ReliabilityCurve
            One entry for each bin that holds a row.
        """
        if "ece" not in self.metrics:
            raise ValueError("The reliability curve needs 'ece' among metrics.")
        sums = self._require_rows()
        return curve_from_tally(
            self._summing.bins,
            Tally(sums["tally"]),
            interval,
            confidence_level,
            accuracy=metric_of_sums("accuracy", sums),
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
        merged._sums = add_sums(merged._sums, other._settle())
        return merged

    def __radd__(self, other: Any) -> Self:
        # `sum` starts from 0.
        return copy.copy(self) if other == 0 else NotImplemented

    def __repr__(self) -> str:
        kind = (
            "multilabel"
            if self.layout.get("multilabel")
            else f"{len(self.labels)} classes"
        )
        return (
            f"<CalibrationAccumulator: {kind}, {len(self.edges) - 1} bins, "
            f"total weight {self._settle().get('weight', 0):,.10g}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        self._settle()
        state = super().__getstate__()
        return {
            k: v for k, v in state.items() if k not in ("_lock", "_waiting", "_summing")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._start()

    @property
    def _classes(self) -> Any:
        return OUTCOMES if self.layout.get("multilabel") else self.labels

    def _start(self) -> None:
        """Make the parts that are not stored."""
        uniform = fixed_bins(len(self.edges) - 1)
        is_uniform = np.abs(uniform.edges - self.edges).max() <= 1e-15
        bins = uniform if is_uniform else Bins(self.edges)
        self._summing = Summing(self.metrics, self.confidence, bins)
        self._lock, self._waiting = threading.RLock(), Waiting()

    def _join(self, scores: Array, truth: Integers, weights: Weights) -> Predictions:
        from_logits = self.layout.get("from_logits", False)
        return join(scores, self._classes, truth, self._positive, weights, from_logits)

    def _hold(self, batch: Batch) -> None:
        with self._lock:
            if not self._waiting.has_room_for(batch):
                self._settle()
            self._waiting.add(batch)

    def _settle(self) -> Sums:
        """Reduce the batches that wait, and return the sums of all rows."""
        with self._lock:
            if self._waiting.batches:
                rows = self._join(*self._waiting.joined())
                sums = self._summing.of(replace(rows, is_checked=rows.logits is None))
                self._sums, self._waiting = add_sums(self._sums, sums), Waiting()
            return self._sums

    def _require_rows(self) -> Sums:
        sums = self._settle()
        if not sums.get("weight"):
            raise ValueError(
                "The accumulator is empty: call update with some rows first."
            )
        return sums

    def _settings(self) -> dict[str, Any]:
        """Return what two accumulators must share for their sums to add."""
        positive = self._positive
        return {
            "multilabel": self.layout.get("multilabel", False),
            "labels": np.asarray(self.labels).tolist(),
            "metrics": set(self.metrics),
            "n_bins": self._summing.bins.edges.tolist(),
            "confidence": self.confidence,
            "pos_label": None if positive is None else self._classes.tolist()[positive],
        }


def _check_metrics(metrics: Sequence[str] | None) -> tuple[str, ...]:
    names = _METRICS if metrics is None else metrics
    names = (names,) if isinstance(names, str) else tuple(names)
    for name in names or (None,):
        check_choice("Each of metrics", name, _METRICS)
    return names
