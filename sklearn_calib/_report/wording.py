"""Say what the findings mean, as sentences and as tables of strings."""

from dataclasses import dataclass

from .findings import CONFIDENT, THIN
from .records import Estimate, Findings

_BINS = {
    "uniform": "equal-width bins",
    "quantile": "equal-mass bins",
    "given": "bins with given edges",
}
_VERDICTS = {
    "miscalibrated": "miscalibrated",
    "calibrated": "consistent with calibration",
    "unknown": "not enough data to tell",
}
_THIN_BINS_LISTED = 4


@dataclass(frozen=True)
class Table:
    """Cells of text. Columns in `text_columns` are aligned left, the rest right."""

    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = (0,)
    caption: str = ""


def title(found: Findings) -> str:
    """Return the report's first line."""
    rows = f"{found.n_rows:,} rows"
    if round(found.effective_rows) != found.n_rows:
        rows += f" (weighted: effectively {found.effective_rows:,.0f})"
    return f"Calibration report: {rows}, {found.n_classes:,} classes"


def method(found: Findings) -> str:
    """Say which confidence and which bins were used."""
    confidence = "the top label's probability"
    if found.confidence == "positive":
        confidence = f"the positive class's probability ({found.pos_label})"
    ece = "Debiased ECE" if found.debias else "ECE"
    return f"{ece} is of {confidence}, in {found.n_bins} {_BINS[found.strategy]}."


def verdicts(found: Findings) -> list[str]:
    """Return the conclusions, the most important first."""
    parts = (
        _overall,
        _bias,
        _direction,
        _confident,
        _informative,
        _classes,
        _groups,
        _thin_bins,
    )
    return [sentence for part in parts if (sentence := part(found))]


def tables(found: Findings) -> list[Table]:
    """Return the scores, and the classes and groups if there are any."""
    result = [_score_table(found), _class_table(found), _group_table(found)]
    return [table for table in result if table.rows]


def _overall(found: Findings) -> str:
    ece = found.ece
    high = _number(ece.high)
    versus = (
        f"{_number(ece.estimate)}, where a calibrated model would score about "
        f"{_number(ece.noise_floor)}"
    )
    if ece.verdict == "miscalibrated":
        return f"The model is miscalibrated: its ECE is {versus}."
    if ece.verdict == "calibrated":
        return f"ECE is consistent with calibration, and is at most {high}."
    return (
        f"There is not enough data to tell from ECE: it is {versus}, but the true "
        f"value could be as high as {high}."
    )


def _bias(found: Findings) -> str:
    level = 1 - found.confidence_level
    entry = next((c for c in found.worst_classes if c.bias_pvalue <= level), None)
    if entry is None:
        return ""
    way = "over" if entry.predicted > entry.prevalence else "under"
    return (
        f"It {way}-predicts class {entry.label}: {100 * entry.predicted:.3g}% on "
        f"average, against a true {100 * entry.prevalence:.3g}%. If a temperature "
        "leaves that, use VectorScaler."
    )


def _direction(found: Findings) -> str:
    top = found.top_label
    figures = f"{top.confidence:.1%} sure on average, and {top.accuracy:.1%} right"
    if top.direction:
        return f"It is {top.direction} in its top label: {figures}."
    return f"Its top label leans neither way by more than noise: {figures}."


def _confident(found: Findings) -> str:
    high = found.confident
    if high.share == 0:
        return f"It is never {CONFIDENT:.0%} sure."
    points = 100 * abs(high.confidence - high.accuracy)
    gap = (
        f"{high.direction} by {points:.1f} points"
        if high.direction
        else f"a gap of {points:.1f} points, within noise"
    )
    return (
        f"Where it is at least {CONFIDENT:.0%} sure ({high.share:.1%} of rows), it "
        f"says {high.confidence:.1%} and is {high.accuracy:.1%} right: {gap}."
    )


def _informative(found: Findings) -> str:
    if (
        found.brier.estimate < found.base_rate_brier * (1 - 1e-3)
        or not found.base_rate_brier
    ):
        return ""
    how = "worse" if found.brier.low > found.base_rate_brier else "no better"
    return f"Its Brier score is {how} than that of always predicting the base rates."


def _classes(found: Findings) -> str:
    names = [str(entry.label) for entry in found.worst_classes]
    if not names:
        return "No single class is off by more than noise."
    return (
        f"Classes that are off by more than noise, the worst first: {', '.join(names)}."
    )


def _groups(found: Findings) -> str:
    if not found.groups:
        return ""
    names = [str(g.group) for g in found.groups if g.ece.verdict == "miscalibrated"]
    if not names:
        return "No group is off by more than its own noise."
    listed = ", ".join(names[:10]) + (
        f" and {len(names) - 10} more" if len(names) > 10 else ""
    )
    return f"Groups that are off by more than their own noise: {listed}."


def _thin_bins(found: Findings) -> str:
    thin = found.thin_bins
    if not thin:
        return ""
    spans = [f"{b.left_edge:.3g}-{b.right_edge:.3g}" for b in thin[:_THIN_BINS_LISTED]]
    more = f" and {len(thin) - len(spans)} more" if len(thin) > len(spans) else ""
    return (
        f"Bins too thin to mean anything (under {THIN} rows): {', '.join(spans)}{more}."
    )


def _score_table(found: Findings) -> Table:
    ece = found.ece
    names = {"accuracy": "Accuracy", "brier": "Brier", "nll": "NLL"}
    rows = [
        [name, *_estimate(getattr(found, key)), "", ""] for key, name in names.items()
    ]
    rows.append(["ECE", *_estimate(ece), _number(ece.noise_floor), _pvalue(ece.pvalue)])
    names = {"classwise_ece": "Classwise ECE", "aurc": "AURC", "excess_aurc": "E-AURC"}
    rows += [
        [name, _number(getattr(found, key)), "", "", ""] for key, name in names.items()
    ]
    interval = f"{100 * found.confidence_level:g}% interval"
    return Table(["", "value", interval, "noise floor", "p-value"], rows)


def _class_table(found: Findings) -> Table:
    columns = ("prevalence", "predicted", "ece", "noise_floor")
    rows = [
        [
            str(entry.label),
            *(_number(getattr(entry, key)) for key in columns),
            _pvalue(entry.pvalue),
        ]
        for entry in found.worst_classes
    ]
    caption = (
        "Worst classes for their size, on equal-mass bins; p allows for their number"
    )
    return Table(
        ["class", "prevalence", "predicted", "ECE", "noise floor", "p-value"],
        rows,
        caption=caption,
    )


def _group_table(found: Findings) -> Table:
    rows = []
    for group in found.groups:
        ece = group.ece
        verdict = _VERDICTS[ece.verdict]
        if ece.verdict == "miscalibrated":
            verdict = group.direction or verdict
        figures = group.accuracy, group.nll, ece.estimate, ece.noise_floor
        rows.append(
            [
                str(group.group),
                f"{group.n_rows:,}",
                *(f"{x:.3f}" for x in figures),
                _pvalue(ece.pvalue),
                verdict,
            ]
        )
    header = ["group", "rows", "accuracy", "NLL", "ECE", "floor", "p", "verdict"]
    return Table(
        header,
        rows,
        (0, 7),
        "Groups, each against its own noise floor; p allows for their number",
    )


def _estimate(entry: Estimate) -> list[str]:
    return [
        _number(entry.estimate),
        f"{_number(entry.low)} to {_number(entry.high)}",
    ]


def _number(value: float) -> str:
    return f"{value:.1e}" if 0 < value < 0.0001 else f"{value:.4f}"


def _pvalue(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
