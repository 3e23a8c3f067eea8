"""The report's findings. The names of the fields are the keys of `to_dict`.

A report is stored as plain data, so these classes may move or change their names. A
field that may be None without a comment is None in a report stored by release 0.1.0.
"""

import math
from dataclasses import dataclass, is_dataclass
from typing import Any, Literal, TypeAlias, cast, get_args, get_type_hints

Name: TypeAlias = str | int | float
Verdict: TypeAlias = Literal["miscalibrated", "negligible", "calibrated", "unknown"]

#: From this confidence up, a row counts as confident.
CONFIDENT = 0.9
#: A bin with fewer rows than this is thin.
THIN = 10
MAX_CLASSES_NAMED = 5


@dataclass(frozen=True)
class Estimate:
    """A figure with its confidence interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class RiskEstimate:
    """The same for a figure that can be undefined or infinite, and is then None."""

    estimate: float | None
    low: float | None
    high: float | None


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
    verdict: Verdict | None


@dataclass(frozen=True)
class SubgroupFinding:
    """A miscalibrated group that a search of the features found."""

    rule: str
    n_rows: int
    observed: float
    predicted: float
    pvalue: float
    direction: str


@dataclass(frozen=True)
class Judgement:
    """The verdict on some rows, and what it rests on."""

    verdict: Verdict
    n_rows: int
    n_events: int | None
    observed: float | None
    predicted: float | None
    pvalue: float
    error_limit: float | None
    tolerance: float | None
    #: "events" or "clusters", if there are too few of them.
    shortage: str | None
    #: Which way the mean probability is off, if it is.
    direction: str | None

    def ratio(self) -> float | None:
        """Return observed over expected, if it is defined."""
        if self.observed is None or not self.predicted:
            return None
        return finite(self.observed / self.predicted)


@dataclass(frozen=True)
class GroupFinding(Judgement):
    """One of the user's groups, judged against its own noise."""

    group: Name
    oe_ratio: float | None
    accuracy: float
    brier: float
    nll: float
    ece: JudgedError

    def rank(self) -> tuple[bool, float, float]:
        """Return a key that sorts the worst group first."""
        excess = self.ece.estimate - self.ece.noise_floor
        return self.verdict != "miscalibrated", self.pvalue, -excess


@dataclass(frozen=True)
class RiskFigures:
    """What the validation of a risk model reports."""

    oe_ratio: RiskEstimate | None
    slope: RiskEstimate | None
    intercept: RiskEstimate | None
    #: What is wrong with the slope, if anything.
    spread: str | None
    auc: float | None


@dataclass(frozen=True)
class BinnedFigures:
    """The errors on the user's bins, and what those bins are."""

    n_bins: int
    strategy: str
    debias: bool
    ece: JudgedError
    classwise_ece: float
    thin_bins: list[ThinBin]


@dataclass(frozen=True)
class Findings(BinnedFigures, RiskFigures, Judgement):
    """Everything that a report says."""

    #: The verdict on all rows together, before the classes have their say.
    pooled_verdict: Verdict
    effective_rows: float
    #: None if the rows are independent.
    n_clusters: int | None
    n_classes: int
    multilabel: bool
    confidence: str
    #: None unless the confidence is that of one class.
    pos_label: Name | None
    confidence_level: float
    accuracy: Estimate
    brier: Estimate
    nll: Estimate
    base_rate_brier: float
    aurc: float
    excess_aurc: float
    top_label: TopLabel
    confident: TopLabel
    #: The class that each column seems to belong to, if that is not its own.
    column_order: list[Name] | None
    #: On the second most probable class; None for two classes.
    runner_up: Judgement | None
    worst_classes: list[ClassFinding]
    groups: list[GroupFinding]
    #: None if no features were searched.
    subgroups: list[SubgroupFinding] | None

    @property
    def is_of_risk(self) -> bool:
        """Whether to speak of the risk of an event, rather than of confidence."""
        return self.confidence == "positive" and self.oe_ratio is not None

    @property
    def shows_classes(self) -> bool:
        """Whether the classes have anything to add to the overall figures."""
        if self.multilabel:
            return True
        is_one_risk = self.is_of_risk and self.n_classes == 2
        return not is_one_risk and self.confidence != "answer"


def finite(value: float) -> float | None:
    """Return a number that JSON can hold, or None."""
    return float(value) if math.isfinite(value) else None


def from_plain(kind: Any, value: Any) -> Any:
    """Undo `dataclasses.asdict`, for a value whose annotation is `kind`."""
    if isinstance(value, list):
        return [from_plain(kind, item) for item in value]
    if not isinstance(value, dict):
        return value
    while not is_dataclass(kind):
        # From `list[Record] | None` to the record.
        kind = get_args(kind)[0]
    kinds = get_type_hints(kind)
    fields = {key: from_plain(kinds[key], item) for key, item in value.items()}
    return cast(type, kind)(**fields)
