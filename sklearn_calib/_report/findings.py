"""Compute everything that the report says, as plain values."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike
from .._inputs.categories import as_column, factorize
from .._inputs.weights import effective_size, take_weights, weighted_mean
from .._metrics.binned import classwise_ece_of
from .._metrics.bins import Binning, Bins, check_binning
from .._metrics.classes import binomial_pvalue, judge_classes
from .._metrics.decomposition import base_rate_score
from .._metrics.null import Random
from .._metrics.proper import row_losses
from .._metrics.rows import Event, Rows
from .._metrics.selective import areas, errors_of
from .._metrics.tally import Tally, bin_event
from .._uncertainty.interval import binned_interval, score_interval
from .._uncertainty.significance import MAX_RESAMPLES, binned_test
from .records import (
    ClassFinding,
    Estimate,
    Findings,
    GroupFinding,
    JudgedError,
    ThinBin,
    TopLabel,
    Verdict,
)

CONFIDENT = 0.9
THIN = 10
_MAX_GROUPS = 1000
_MAX_CLASSES_NAMED = 5
# Under this ECE, a model that passes the test is called calibrated and not unproven.
_SMALL_ECE = 0.05


def examine(
    rows: Rows,
    groups: ArrayLike,
    options: dict[str, Any],
    confidence_level: float,
    n_draws: int,
    random: Random,
) -> Findings:
    """Return the findings on checked input."""
    grouping = None if groups is None else _check_groups(groups, len(rows))
    confidence = rows.resolve(options["confidence"])
    rows.load(confidence, "top_label", "true_class", "squared_error")
    predictions, event = rows.predictions, rows.event(confidence)
    binning = check_binning(options["n_bins"], options["strategy"])
    examiner = _Examiner(binning, options["debias"], confidence_level, n_draws, random)
    ece, bins, tally = examiner.measure(event)
    thin = np.flatnonzero((tally.mass > 0) & (tally.size < THIN))
    classwise_bins = options["n_bins"] if bins.span_unit_interval else len(bins)
    positive = predictions.positive if confidence == "positive" else None
    aurc, excess_aurc = areas(errors_of(rows))
    scores = {
        m: Estimate(**vars(score_interval(rows, m, confidence_level)))
        for m in ("accuracy", "brier", "nll")
    }
    top_label, confident = examiner.directions(rows.event("top_label"))
    return Findings(
        n_rows=len(rows),
        effective_rows=effective_size(rows.weights, len(rows)),
        n_classes=len(predictions.classes),
        confidence=confidence,
        pos_label=None if positive is None else _plain(predictions.classes)[positive],
        n_bins=len(bins),
        strategy="given" if np.ndim(options["n_bins"]) else options["strategy"],
        debias=bool(options["debias"]),
        confidence_level=confidence_level,
        **scores,
        base_rate_brier=base_rate_score(rows, "brier"),
        ece=ece,
        classwise_ece=classwise_ece_of(
            rows, classwise_bins, options["strategy"], debias=options["debias"]
        ),
        aurc=aurc,
        excess_aurc=excess_aurc,
        top_label=top_label,
        confident=confident,
        thin_bins=[
            ThinBin(
                float(bins.edges[i]), float(bins.edges[i + 1]), float(tally.mass[i])
            )
            for i in thin
        ],
        worst_classes=_worst_classes(rows, 1 - confidence_level),
        groups=[] if grouping is None else examiner.groups(rows, event, *grouping),
    )


class _Examiner:
    """Measures and judges events, with one choice of bins and one level."""

    def __init__(
        self,
        binning: Binning,
        debias: bool,
        confidence_level: float,
        n_draws: int,
        random: Random,
    ) -> None:
        self.binning, self.debias, self.confidence_level = (
            binning,
            debias,
            confidence_level,
        )
        self.level = 1 - confidence_level + 1e-12
        self.n_draws, self.random = n_draws, random

    def measure(
        self, event: Event, n_tests: int = 1
    ) -> tuple[JudgedError, Bins, Tally]:
        """Return the ECE with its interval, noise floor and p-value; and its bins."""
        event = event.counted()
        bins, tally = bin_event(event, self.binning)
        enough = min(round(2 * n_tests / self.level), MAX_RESAMPLES)
        for n_draws in (self.n_draws, enough):
            test = binned_test(
                event, bins, tally, n_draws, self.random, debias=self.debias
            )
            # Among many tests only a tiny p-value counts, and that takes more draws.
            if n_draws >= enough or test.pvalue * n_draws > 3:
                break
        interval = binned_interval(tally, self.confidence_level, self.debias)
        verdict = self.verdict(test.pvalue, interval.high)
        ece = JudgedError(
            **vars(interval),
            noise_floor=test.noise_floor,
            pvalue=test.pvalue,
            verdict=verdict,
        )
        return ece, bins, tally

    def verdict(self, pvalue: float, high: float) -> Verdict:
        """Return the verdict on a test and an upper limit."""
        if pvalue <= self.level:
            return "miscalibrated"
        return "calibrated" if high <= _SMALL_ECE else "unknown"

    def directions(self, top: Event) -> tuple[TopLabel, TopLabel]:
        """Set confidence in the top label against accuracy, overall and when high."""
        _, halves = bin_event(top, check_binning([0, CONFIDENT, 1], "uniform"))
        confident = Tally(halves.sums[:, 1:])
        total = halves.mass.sum()
        return self._direction(halves.pooled(), total), self._direction(
            confident, total
        )

    def groups(
        self, rows: Rows, event: Event, names: list[Any], codes: Any
    ) -> list[GroupFinding]:
        """Judge each group against its own noise floor."""
        members = np.split(
            np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]
        )
        counted = [
            (name, part)
            for name, part in zip(names, members, strict=True)
            if rows.weights is None or rows.weights[part].any()
        ]
        top, losses = (
            rows.event("top_label"),
            {m: row_losses(rows, m) for m in ("brier", "nll")},
        )
        found = []
        for name, part in counted:
            weights = take_weights(rows.weights, part)
            found.append(
                GroupFinding(
                    group=name,
                    n_rows=len(part),
                    accuracy=weighted_mean(top.happened[part], weights),
                    **{
                        m: weighted_mean(loss[part], weights)
                        for m, loss in losses.items()
                    },
                    ece=self.measure(event.take(part), len(counted))[0],
                    direction=self.directions(top.take(part))[0].direction,
                )
            )
        # Holm's correction for the number of groups.
        adjusted = 0.0
        for rank, i in enumerate(
            np.argsort([g.ece.pvalue for g in found], kind="stable")
        ):
            ece = found[i].ece
            adjusted = min(max(adjusted, ece.pvalue * (len(found) - rank)), 1.0)
            ece = replace(
                ece, pvalue=adjusted, verdict=self.verdict(adjusted, ece.high)
            )
            found[i] = replace(found[i], ece=ece)
        return found

    def _direction(self, tally: Tally, total: float) -> TopLabel:
        is_real = binomial_pvalue(tally)[0] <= self.level
        direction = "overconfident" if tally.gap[0] < 0 else "underconfident"
        return TopLabel(
            share=float(tally.mass[0] / total),
            confidence=float(tally.confidence[0]),
            accuracy=float(tally.frequency[0]),
            direction=direction if is_real else None,
        )


def _worst_classes(rows: Rows, level: float) -> list[ClassFinding]:
    """Return the classes whose errors are more than noise, the worst first."""
    judged = judge_classes(rows.predictions)
    names = _plain(rows.predictions.classes)
    worst = [
        k
        for k in np.argsort(-judged.excess, kind="stable")
        if judged.pvalue[k] <= level
    ]
    if len(names) == 2:
        # The other class's error is the same one.
        worst = [k for k in worst if k == rows.predictions.positive]
    columns = vars(judged)
    return [
        ClassFinding(
            names[k], **{name: float(values[k]) for name, values in columns.items()}
        )
        for k in worst[:_MAX_CLASSES_NAMED]
    ]


def _check_groups(groups: ArrayLike, n_rows: int) -> tuple[list[Any], Any]:
    column = as_column(groups, "groups")
    if len(column) != n_rows:
        raise ValueError(
            f"groups has {len(column)} values, but there are {n_rows} rows."
        )
    names, codes = factorize(column, "groups")
    if len(names) > _MAX_GROUPS:
        raise ValueError(
            f"groups has {len(names):,} distinct values, and the limit is "
            f"{_MAX_GROUPS:,}. Cut a continuous column into ranges first."
        )
    return _plain(names), codes


def _plain(values: Any) -> list[Any]:
    """Return names as values that JSON can hold."""
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, unit="auto").tolist()
    items = (v.item() if isinstance(v, np.generic) else v for v in values.tolist())
    return [v if isinstance(v, str | int | float) else str(v) for v in items]
