"""The report's findings. The names of the fields are the keys of `to_dict`.

A report is stored as plain data, so these classes may move or change their names.
"""

from dataclasses import dataclass, is_dataclass
from typing import Any, Literal, TypeAlias, get_args, get_type_hints

Name: TypeAlias = str | int | float
Verdict: TypeAlias = Literal["miscalibrated", "calibrated", "unknown"]


@dataclass(frozen=True)
class Estimate:
    """A figure with its confidence interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class JudgedError(Estimate):
    """The ECE on the user's bins, with what noise alone would make of it."""

    noise_floor: float
    pvalue: float
    verdict: Verdict


@dataclass(frozen=True)
class TopLabel:
    """Confidence in the top label against its accuracy, in a share of the rows."""

    share: float
    confidence: float
    accuracy: float
    direction: str | None


@dataclass(frozen=True)
class ThinBin:
    """A bin with too few rows to mean anything."""

    left_edge: float
    right_edge: float
    count: float


@dataclass(frozen=True)
class ClassFinding:
    """A class whose probabilities are off by more than noise."""

    label: Name
    prevalence: float
    predicted: float
    ece: float
    noise_floor: float
    excess: float
    pvalue: float
    bias_pvalue: float


@dataclass(frozen=True)
class GroupFinding:
    """One of the user's groups, judged against its own noise."""

    group: Name
    n_rows: int
    accuracy: float
    brier: float
    nll: float
    ece: JudgedError
    direction: str | None


@dataclass(frozen=True)
class Findings:
    """Everything that a report says."""

    n_rows: int
    effective_rows: float
    n_classes: int
    confidence: str
    pos_label: Name | None
    n_bins: int
    strategy: str
    debias: bool
    confidence_level: float
    accuracy: Estimate
    brier: Estimate
    nll: Estimate
    base_rate_brier: float
    ece: JudgedError
    classwise_ece: float
    aurc: float
    excess_aurc: float
    top_label: TopLabel
    confident: TopLabel
    thin_bins: list[ThinBin]
    worst_classes: list[ClassFinding]
    groups: list[GroupFinding]


def from_plain(kind: Any, value: Any) -> Any:
    """Undo `dataclasses.asdict`, for a value whose annotation is `kind`."""
    if isinstance(value, list):
        return [from_plain(get_args(kind)[0], item) for item in value]
    if not isinstance(value, dict):
        return value
    record: Any = next(filter(is_dataclass, (kind, *get_args(kind))))
    kinds = get_type_hints(record)
    return record(**{key: from_plain(kinds[key], item) for key, item in value.items()})
