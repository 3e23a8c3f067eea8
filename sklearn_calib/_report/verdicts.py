"""Reach a verdict from the combined test and an upper limit of the error."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from .._arrays.libraries import Floats, Integers
from .._metrics.rows import Event
from .._metrics.sampling import shortages
from .._metrics.tally import tally_slots
from .._uncertainty.binned import error_limits
from .._uncertainty.combined import bias_pvalues, combined_pvalues
from .records import Judgement, Verdict

_SHARE_OF_RATE, _LARGEST_TOLERANCE = 0.2, 0.05
#: Up to this share of the tolerance, an error that is real is negligible.
NEGLIGIBLE = 0.25


@dataclass(frozen=True)
class Standard:
    """What one part of a report is held to: the whole, the classes or the groups."""

    confidence_level: float
    tolerance: float | Literal["auto"]
    #: This part's share of the report's error probability.
    share: float = 1.0

    def divide(self, n_parts: int) -> tuple[Self, Self]:
        """Return the standard for the whole, and for each of `n_parts` other parts."""
        if not n_parts:
            return self, self
        return replace(self, share=0.5), replace(self, share=0.5 / n_parts)

    def adjust(self, pvalue: float) -> float:
        """Return a p-value that also allows for the report's other parts."""
        return min(float(pvalue) / self.share, 1.0)

    def rejects(self, pvalue: float) -> bool:
        """Tell whether an adjusted p-value is significant."""
        return bool(pvalue <= 1 - self.confidence_level + 1e-12)

    def tolerance_at(self, rate: float) -> float:
        """Return the error that is acceptable for an event of this rate."""
        if self.tolerance != "auto":
            return self.tolerance
        return float(min(_SHARE_OF_RATE * min(rate, 1 - rate), _LARGEST_TOLERANCE))

    def verdict(self, pvalue: float, limit: float, rate: float) -> Verdict:
        """Return the verdict on an adjusted p-value and an upper limit of the error."""
        tolerance = self.tolerance_at(rate)
        if self.rejects(pvalue):
            is_small = limit <= NEGLIGIBLE * tolerance
            return "negligible" if is_small else "miscalibrated"
        return "calibrated" if limit <= tolerance else "unknown"


def judge(
    event: Event, confidence: str, standard: Standard, groups: Integers | None = None
) -> list[Judgement]:
    """Judge all rows together, or each group. Every group must have a row."""
    codes = np.zeros(len(event.happened), np.intp) if groups is None else groups
    n_rows, n_events = np.bincount(codes), np.bincount(codes, event.happened)
    tally = tally_slots(event, codes, len(n_rows))
    observed, predicted = tally.frequency.tolist(), tally.confidence.tolist()
    limits = error_limits(event, standard.confidence_level, groups).tolist()
    pvalues = list(map(standard.adjust, _holm(combined_pvalues(event, groups))))
    biases, lacking = bias_pvalues(event, groups), shortages(event, groups)

    def judgement(k: int) -> Judgement:
        verdict = standard.verdict(pvalues[k], limits[k], observed[k])
        # A direction is only named within a proven fault, so it adds no false alarms.
        is_biased = standard.rejects(max(pvalues[k], biases[k]))
        return Judgement(
            n_rows=int(n_rows[k]),
            n_events=int(n_events[k]),
            observed=observed[k],
            predicted=predicted[k],
            pvalue=pvalues[k],
            error_limit=limits[k],
            tolerance=standard.tolerance_at(observed[k]),
            shortage=lacking[k],
            verdict=verdict,
            direction=direction(predicted[k], observed[k], confidence)
            if is_biased
            else None,
        )

    return list(map(judgement, range(len(n_rows))))


def direction(predicted: float, observed: float, confidence: str) -> str:
    """Return the word for a gap, in the terms of a risk or of a confidence."""
    way = "over" if predicted > observed else "under"
    return f"{way}-predicts" if confidence == "positive" else f"{way}confident"


def _holm(pvalues: Floats) -> Floats:
    """Adjust p-values for their number, by Holm's method."""
    order = np.argsort(pvalues)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        pvalues[order] * np.arange(len(order), 0, -1)
    )
    return adjusted
