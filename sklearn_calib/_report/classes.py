"""Look beyond the top label: at each class, and at each row's second choice."""

import numpy as np

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import to_host
from .._inputs.groups import plain_names
from .._inputs.predictions import Predictions
from .._metrics.classes import judge_classes
from .._metrics.rows import Event
from .records import ClassFinding
from .verdicts import Standard


def worst_classes(predictions: Predictions, standard: Standard) -> list[ClassFinding]:
    """Return the classes that the test rejects, the worst for its size first."""
    judged = judge_classes(predictions, standard.confidence_level)
    names = plain_names(predictions.class_names)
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


def runner_up(predictions: Predictions) -> Event:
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
