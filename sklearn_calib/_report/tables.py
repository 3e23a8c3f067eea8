"""Set the findings out as tables of strings."""

from dataclasses import dataclass, field, replace
from typing import Self

from .._displays.text import show_name, show_number
from .conclusion import VERDICTS, show_error, show_pvalue
from .records import Estimate, Findings, GroupFinding, RiskEstimate


@dataclass(frozen=True)
class Table:
    """Cells of text. The first column and the last hold words, the others figures."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    #: The positions of the rows, the worst first, if the others may be left out.
    ranking: list[int] = field(default_factory=list)

    def worst(self, n_rows: int) -> Self:
        """Return the table with at most this many rows, if it may be cut."""
        if len(self.ranking) <= n_rows:
            return self
        return replace(
            self,
            caption=f"{self.caption}, the worst {n_rows} of {len(self.rows):,}",
            rows=[self.rows[i] for i in self.ranking[:n_rows]],
        )

    def is_words(self, column: int) -> bool:
        """Tell whether a column is aligned to the left."""
        return column in (0, len(self.header) - 1)


def score_table(found: Findings) -> Table:
    """Return the figures of all rows together."""
    ece, rows = found.ece, []
    if found.is_of_risk:
        rows += [
            ["Observed / expected", *_risk_estimate(found.oe_ratio), "1"],
            ["Slope", *_risk_estimate(found.slope), "1"],
            ["Intercept", *_risk_estimate(found.intercept), "0"],
            ["AUC", _ratio(found.auc, 4), "", ""],
        ]
    rows += [
        ["Brier", *_estimate(found.brier), ""],
        ["NLL", *_estimate(found.nll), ""],
        ["ECE", *_estimate(ece), f"{show_error(ece.noise_floor)} (noise floor)"],
    ]
    if found.shows_classes:
        rows.append(["Classwise ECE", show_error(found.classwise_ece), "", ""])
    accuracy = _estimate(found.accuracy)
    if found.is_of_risk:
        has_cut_off = found.multilabel or found.n_classes == 2
        name = "Accuracy (0.5 cut-off)" if has_cut_off else "Accuracy"
        rows.append([name, *accuracy, ""])
    else:
        rows.insert(0, ["Accuracy", *accuracy, ""])
        rows.append(["AURC", show_error(found.aurc), "", ""])
        rows.append(["E-AURC", show_error(found.excess_aurc), "", ""])
    interval = f"{100 * found.confidence_level:g}% interval"
    return Table("", ["", "value", interval, "if calibrated"], rows)


def class_table(found: Findings) -> Table:
    """Return the classes that are off by more than noise."""
    rows = [
        [
            show_name(entry.label),
            *map(_percent, (entry.prevalence, entry.predicted)),
            *map(show_error, (entry.ece, entry.noise_floor)),
            show_pvalue(entry.pvalue),
            entry.verdict or "",
        ]
        for entry in found.worst_classes
        if found.shows_classes
    ]
    one, many = ("label", "Labels") if found.multilabel else ("class", "Classes")
    header = [one, "true", "predicted", "ECE", "noise floor", "p", "verdict"]
    return Table(f"{many} that are off", header, rows, list(range(len(rows))))


def group_table(found: Findings) -> Table:
    """Return the groups, in the order of their names."""
    groups = found.groups
    header, figures = ["accuracy", "NLL", "ECE", "noise floor"], _top_label_figures
    if found.is_of_risk:
        header, figures = ["events", "predicted", "O/E"], _risk_figures
    rows = [
        [
            show_name(group.group),
            f"{group.n_rows:,}",
            *figures(group),
            show_pvalue(group.pvalue),
            (group.verdict == "miscalibrated" and group.direction)
            or VERDICTS[group.verdict],
        ]
        for group in groups
    ]
    ranking = sorted(range(len(groups)), key=lambda i: groups[i].rank())
    return Table("Groups", ["group", "rows", *header, "p", "verdict"], rows, ranking)


def subgroup_table(found: Findings) -> Table:
    """Return what the search of the features found."""
    rows = [
        [
            show_name(subgroup.rule),
            f"{subgroup.n_rows:,}",
            *map(_percent, (subgroup.observed, subgroup.predicted)),
            show_pvalue(subgroup.pvalue),
            subgroup.direction,
        ]
        for subgroup in found.subgroups or []
    ]
    header = ["rule", "rows", "true", "predicted", "p", "verdict"]
    return Table("Subgroups found in the features", header, rows)


def _risk_figures(group: GroupFinding) -> list[str]:
    return [f"{group.n_events:,}", _percent(group.predicted), _ratio(group.oe_ratio)]


def _top_label_figures(group: GroupFinding) -> list[str]:
    figures = group.accuracy, group.nll, group.ece.estimate, group.ece.noise_floor
    return [show_number(figure, 3) for figure in figures]


def _estimate(entry: Estimate) -> list[str]:
    interval = f"{show_error(entry.low)} to {show_error(entry.high)}"
    return [show_error(entry.estimate), interval]


def _risk_estimate(entry: RiskEstimate | None) -> list[str]:
    entry = entry or RiskEstimate(None, None, None)
    if entry.low is None and entry.high is None:
        return [_ratio(entry.estimate), ""]
    low, high = _ratio(entry.low), _ratio(entry.high)
    interval = f"{low} to {high}"
    if entry.low is None or entry.high is None:
        interval = f"at most {high}" if entry.low is None else f"at least {low}"
    return [_ratio(entry.estimate), interval]


def _ratio(value: float | None, decimals: int = 2) -> str:
    return "undefined" if value is None else show_number(value, decimals, digits=1)


def _percent(rate: float | None) -> str:
    return "" if rate is None else f"{show_number(100 * rate, 1, digits=3)}%"
