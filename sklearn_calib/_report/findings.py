"""Compute everything that the report says."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays.libraries import ArrayLike
from .._inputs.groups import plain_names
from .._inputs.weights import effective_size
from .._metrics.areas import areas
from .._metrics.decomposition import base_rate_score
from .._metrics.null import Random
from .._metrics.rows import Rows
from .._metrics.selective import errors_of
from .._uncertainty.interval import score_interval
from .._uncertainty.subgroups import search_subgroups
from .classes import add_classes, n_class_tests
from .column_order import better_order
from .figures import binned_figures, risk_figures, top_label_figures
from .groups import Groups, judge_groups
from .records import MAX_CLASSES_NAMED, Estimate, Findings, Name, SubgroupFinding
from .verdicts import Standard, direction, judge


def examine(
    rows: Rows,
    groups: Groups | None,
    features: ArrayLike,
    standard: Standard,
    options: dict[str, Any],
    n_draws: int,
    random: Random,
) -> Findings:
    """Return the findings on checked input. `options` are those of the ECE."""
    predictions, confidence = rows.predictions, rows.resolve(options["confidence"])
    rows.load(confidence, "top_label", "surprise", "squared_error")
    event = rows.event(confidence).counted()
    names = plain_names(predictions.class_names)
    n_parts = n_class_tests(predictions, confidence)
    n_parts += (groups is not None) + (features is not None)
    overall, part = standard.divide(n_parts)

    (whole,) = judge(event, confidence, overall)
    is_rejected = overall.rejects(whole.pvalue)
    verdict, classes, second = add_classes(predictions, confidence, whole.verdict, part)
    accuracy, brier, nll = (
        Estimate(**vars(score_interval(rows, metric, standard.confidence_level)))
        for metric in ("accuracy", "brier", "nll")
    )
    chance, (aurc, excess_aurc) = base_rate_score(rows, "brier"), areas(errors_of(rows))
    top_label, confident = top_label_figures(rows, standard, is_rejected)
    is_of_class = confidence == "positive" and not predictions.is_multilabel
    return Findings(
        **vars(replace(whole, verdict=verdict, n_rows=len(rows))),
        pooled_verdict=whole.verdict,
        effective_rows=effective_size(rows.weights, len(rows)),
        n_clusters=None if event.clusters is None else len(np.unique(event.clusters)),
        n_classes=len(names),
        multilabel=predictions.is_multilabel,
        confidence="answer" if predictions.are_answers else confidence,
        pos_label=names[predictions.positive or 0] if is_of_class else None,
        confidence_level=standard.confidence_level,
        accuracy=accuracy,
        brier=brier,
        nll=nll,
        base_rate_brier=chance,
        aurc=aurc,
        excess_aurc=excess_aurc,
        **vars(risk_figures(event, standard, is_rejected)),
        top_label=top_label,
        confident=confident,
        **vars(binned_figures(rows, verdict, standard, options, n_draws, random)),
        column_order=_column_order(rows, brier, chance, names),
        runner_up=second,
        worst_classes=classes[:MAX_CLASSES_NAMED],
        groups=[] if groups is None else judge_groups(rows, groups, part, options),
        subgroups=None
        if features is None
        else _subgroups(rows, features, confidence, part, random),
    )


def _column_order(
    rows: Rows, brier: Estimate, chance: float, names: list[Name]
) -> list[Name] | None:
    predictions = rows.predictions
    if brier.low <= chance or predictions.is_multilabel or predictions.are_answers:
        return None
    order = better_order(predictions, brier.estimate - chance)
    return None if order is None else [names[k] for k in order]


def _subgroups(
    rows: Rows,
    features: ArrayLike,
    confidence: Any,
    standard: Standard,
    random: Random,
) -> list[SubgroupFinding]:
    significance = (1 - standard.confidence_level) * standard.share
    return [
        SubgroupFinding(
            found.rule,
            found.n_rows,
            found.observed,
            found.predicted,
            standard.adjust(found.pvalue),
            direction(found.predicted, found.observed, confidence),
        )
        for found in search_subgroups(
            rows, features, significance, random, confidence=confidence
        )
    ]
