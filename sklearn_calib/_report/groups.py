"""Judge each of the user's groups against its own noise."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._arrays.libraries import ArrayLike, Floats, Integers
from .._metrics.bins import check_binning
from .._metrics.proper import row_losses
from .._metrics.rows import Rows
from .._metrics.tally import sum_by
from .._uncertainty.binned import binned_errors
from .records import GroupFinding, JudgedError, Name
from .verdicts import Standard, judge

_MAX_GROUPS = 1000


@dataclass(frozen=True)
class Groups:
    """The groups that have any weight, and the rows that are in them."""

    names: list[Name]
    #: The rows whose weight is not zero, and the position in `names` of each.
    indices: Integers
    codes: Integers

    @classmethod
    def check(cls, groups: ArrayLike, rows: Rows) -> Self:
        """Start from the user's argument."""
        names, codes = rows.predictions.groups(groups, "groups")
        if len(names) > _MAX_GROUPS:
            raise ValueError(
                f"groups has {len(names):,} distinct values, and the limit is "
                f"{_MAX_GROUPS:,}. Cut a continuous column into ranges first."
            )
        if rows.weights is None:
            return cls(names, np.arange(len(rows)), codes)
        indices = np.flatnonzero(rows.weights)
        present, codes = np.unique(codes[indices], return_inverse=True)
        return cls([names[k] for k in present], indices, codes)

    def members(self, name: Name) -> Integers:
        """Return the rows of one group."""
        return self.indices[self.codes == self.names.index(name)]


def judge_groups(
    rows: Rows, groups: Groups, standard: Standard, options: dict[str, Any]
) -> list[GroupFinding]:
    """Return the findings on each group. `options` are those of the ECE."""
    confidence, codes = rows.resolve(options["confidence"]), groups.codes
    event, n_groups = rows.event(confidence).take(groups.indices), len(groups.names)
    binning = check_binning(options["n_bins"], options["strategy"])
    ece = binned_errors(
        event, binning, standard.confidence_level, options["debias"], codes
    )
    weights = 1.0 if event.weights is None else event.weights
    mass = sum_by(codes, event.weights, n_groups)

    def means(values: Any) -> Floats:
        return sum_by(codes, values[groups.indices] * weights, n_groups) / mass

    accuracy = means(rows.event("top_label").happened)
    brier, nll = (means(row_losses(rows, metric)) for metric in ("brier", "nll"))
    return [
        GroupFinding(
            **vars(judged),
            group=groups.names[k],
            oe_ratio=judged.ratio(),
            accuracy=float(accuracy[k]),
            brier=float(brier[k]),
            nll=float(nll[k]),
            ece=JudgedError(
                float(ece.estimate[k]),
                float(ece.low[k]),
                float(ece.high[k]),
                float(ece.noise_floor[k]),
                judged.pvalue,
                judged.verdict,
            ),
        )
        for k, judged in enumerate(judge(event, confidence, standard, codes))
    ]
