"""Name the classes whose probabilities are off by more than noise."""

import numpy as np

from .._inputs.groups import plain_names
from .._inputs.predictions import Predictions
from .._metrics.classes import judge_classes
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
