"""Look beyond the top label: at each class, and at each row's second choice."""

from dataclasses import replace

import numpy as np

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import to_host
from .._inputs.groups import plain_names
from .._inputs.predictions import Predictions
from .._metrics.rows import Event
from .._uncertainty.classes import examine_classes
from .records import ClassFinding, Judgement, Verdict
from .verdicts import Standard, judge


def n_class_tests(predictions: Predictions, confidence: str) -> int:
    """Count the tests that `add_classes` makes, of classes and of second choice."""
    if len(predictions.classes) > 2:
        return 2
    if predictions.is_multilabel:
        return 1
    # Answers have no classes, and the positive class of two is the event itself.
    return int(confidence == "top_label" and not predictions.are_answers)


def add_classes(
    predictions: Predictions, confidence: str, pooled: Verdict, standard: Standard
) -> tuple[Verdict, list[ClassFinding], Judgement | None]:
    """Return the model's verdict, its faulty classes, and how its second choice does.

    `pooled` is the verdict on all rows together. A class's proven fault overrules it.
    """
    n_tests = n_class_tests(predictions, confidence)
    if not n_tests:
        is_off = pooled in ("miscalibrated", "negligible") and confidence == "positive"
        alone = replace(standard, share=1.0)
        return pooled, _worst_classes(predictions, alone) if is_off else [], None
    classes, second = _worst_classes(predictions, standard), None
    if n_tests == 2:
        (second,) = judge(_runner_up(predictions), "positive", standard)
    verdicts = {each.verdict for each in (*classes, second) if each}
    if "miscalibrated" in verdicts:
        return "miscalibrated", classes, second
    is_negligible = "negligible" in verdicts and pooled == "calibrated"
    return "negligible" if is_negligible else pooled, classes, second


def _worst_classes(predictions: Predictions, standard: Standard) -> list[ClassFinding]:
    """Return the classes that the test rejects, the worst for its size first."""
    names = plain_names(predictions.class_names)
    judged = examine_classes(predictions, standard.confidence_level)
    columns = np.argsort(-judged.excess, kind="stable").tolist()
    if len(names) == 2 and not predictions.is_multilabel:
        # The other class's error is the same one.
        columns = [predictions.positive]
    found = [
        ClassFinding(
            label=names[k],
            prevalence=float(judged.prevalence[k]),
            predicted=float(judged.predicted[k]),
            ece=float(judged.ece[k]),
            noise_floor=float(judged.noise_floor[k]),
            excess=float(judged.excess[k]),
            pvalue=pvalue,
            bias_pvalue=standard.adjust(judged.bias_pvalue[k]),
            verdict=standard.verdict(pvalue, judged.high[k], judged.prevalence[k]),
        )
        for k in columns
        if standard.rejects(pvalue := standard.adjust(judged.pvalue[k]))
    ]
    return sorted(found, key=lambda entry: entry.verdict == "negligible")


def _runner_up(predictions: Predictions) -> Event:
    """Return the event "the second most probable class was the true one".

    A fault there is spread thinly over all classes, where none of their tests sees it.
    """
    n_rows = len(predictions.truth)
    confidence, happened = np.empty(n_rows), np.empty(n_rows, bool)

    def visit(span: slice) -> None:
        block = to_host(predictions.read(span)).copy()
        indices = np.arange(len(block))
        block[indices, block.argmax(axis=1)] = -1
        second = block.argmax(axis=1)
        confidence[span] = block[indices, second]
        happened[span] = second == predictions.truth[span]

    map_blocks(visit, split_rows(predictions.proba))
    event = Event(confidence, happened, predictions.weights, predictions.clusters)
    return event.counted()
