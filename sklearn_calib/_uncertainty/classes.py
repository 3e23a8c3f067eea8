"""Test the most suspect classes closely, for faults that single bins do not show."""

from dataclasses import replace

import numpy as np

from .._inputs.predictions import Predictions
from .._metrics.classes import ClassJudgement, judge_classes
from .._metrics.columns import map_classes
from .._metrics.rows import Event
from .combined import combined_pvalues

_MAX_TESTED = 10
# Its share of the error probability; the tests of bins have the rest.
_COMBINED_SHARE = 0.75


def examine_classes(
    predictions: Predictions, confidence_level: float = 0.95
) -> ClassJudgement:
    """Return `judge_classes`, with p-values that also draw on the combined test.

    That test is slower, so only the most suspect classes get it. The p-values are still
    Bonferroni-adjusted for all classes, since all could have been chosen.
    """
    judged = judge_classes(predictions, confidence_level)
    suspects = np.argsort(-judged.severity, kind="stable")[:_MAX_TESTED].tolist()

    def test(_: int, event: Event) -> float:
        return float(combined_pvalues(event)[0]) if len(event.happened) else 1.0

    combined = np.ones(len(judged.pvalue))
    combined[suspects] = map_classes(test, predictions, only=suspects)
    combined *= len(combined)
    pvalue = np.minimum(
        combined / _COMBINED_SHARE, judged.pvalue / (1 - _COMBINED_SHARE)
    )
    return replace(judged, pvalue=np.minimum(pvalue, 1))
