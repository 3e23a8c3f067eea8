"""Say what the findings mean, in sentences."""

import math
from collections.abc import Iterable, Iterator

from .._displays.text import show_name
from .._metrics.curve_bins import RARE
from .records import CONFIDENT, MAX_CLASSES_NAMED, THIN, Findings, GroupFinding

_BINS = {
    "uniform": "equal-width bins",
    "quantile": "equal-mass bins",
    "given": "bins with given edges",
}
_SPREADS = {
    "too extreme": "they lie further apart than the true rates",
    "too timid": "they lie closer together than the true rates",
}


def title(found: Findings) -> str:
    """Return the report's first line."""
    return f"Calibration report: {describe_sample(found)}"


def describe_sample(found: Findings) -> str:
    """Say how many rows, events and classes there are."""
    is_answers = found.confidence == "answer"
    unit = "answers" if is_answers else "entries" if found.multilabel else "rows"
    rows = f"{found.n_rows:,} {unit}"
    if found.n_clusters is not None:
        rows += f" in {found.n_clusters:,} clusters"
    if round(found.effective_rows) != found.n_rows:
        rows += f" (weighted: effectively {found.effective_rows:,.0f})"
    parts = [rows]
    if found.is_of_risk:
        parts.append(f"{found.n_events:,} events ({percent(found.observed)})")
    if found.shows_classes:
        parts.append(
            f"{found.n_classes:,} {'labels' if found.multilabel else 'classes'}"
        )
    return ", ".join(parts)


def method(found: Findings) -> str:
    """Say which confidence and which bins were used."""
    confidence = "the top label's probability"
    if found.confidence == "answer":
        confidence = "the confidence in each answer"
    elif found.confidence == "positive":
        confidence = f"the positive class's probability ({show_name(found.pos_label)})"
        confidence = "all labels' probabilities" if found.multilabel else confidence
    ece = "Debiased ECE" if found.debias else "ECE"
    return f"{ece} is of {confidence}, in {found.n_bins} {_BINS[found.strategy]}."


def details(found: Findings) -> Iterator[str]:
    """Yield what there is to say after the verdict, the most important first."""
    yield from _column_order(found)
    yield from _risk(found) if found.is_of_risk else _top_label(found)
    for part in (
        _informative,
        _classes,
        _runner_up,
        _groups,
        _subgroups,
        _repair,
        _thin_bins,
    ):
        yield from part(found)


def groups_at_fault(found: Findings) -> list[GroupFinding]:
    """Return the miscalibrated groups, the most surely so first."""
    at_fault = [group for group in found.groups if group.verdict == "miscalibrated"]
    return sorted(at_fault, key=GroupFinding.rank)


def has_group_at_fault(found: Findings) -> bool:
    """Tell whether a group or a subgroup is miscalibrated."""
    return bool(found.subgroups or groups_at_fault(found))


def percent(rate: float | None) -> str:
    """Write a rate with three digits, or with more if they would round it to 100%."""
    if rate is None:
        return ""
    nines = int(-math.log10(1 - rate)) if 0.99 < rate < 1 else 0
    return f"{100 * rate:.{max(3, nines + 2)}g}%"


def _column_order(found: Findings) -> Iterator[str]:
    if found.column_order is None:
        return
    remedy = "pass labels= in the order of the columns"
    if found.n_classes == 2:
        remedy += ", or pos_label= for a single column"
    yield (
        "It does worse than chance, but would not with the columns of y_proba in "
        f"another order: {_listed(map(show_name, found.column_order), 10)}. If the "
        f"columns belong to those classes, {remedy}."
    )


def _risk(found: Findings) -> Iterator[str]:
    if found.direction:
        of = "" if found.multilabel else f" class {show_name(found.pos_label)}"
        yield f"It {found.direction}{of}: {_against(found.predicted, found.observed)}."
    if found.spread == "backwards":
        yield "It ranks backwards: higher probabilities go with fewer events."
    elif found.spread:
        yield f"Its probabilities are {found.spread}: {_SPREADS[found.spread]}."
    if (found.observed or 0) > 1 - RARE and not found.shows_classes:
        yield "The other class is rare: pass it as pos_label to see its risk."


def _top_label(found: Findings) -> Iterator[str]:
    significance = 1 - found.confidence_level
    biased = (c for c in found.worst_classes if c.bias_pvalue <= significance)
    if worst := next(biased, None):
        way = "over" if worst.predicted > worst.prevalence else "under"
        yield (
            f"It {way}-predicts class {show_name(worst.label)}: "
            f"{_against(worst.predicted, worst.prevalence)}."
        )

    top, high = found.top_label, found.confident
    what = "answer" if found.confidence == "answer" else "top label"
    figures = f"{top.confidence:.1%} sure on average, and {top.accuracy:.1%} right"
    if top.direction:
        yield f"It is {top.direction} in its {what}: {figures}."
    else:
        yield f"Its {what} leans neither way by more than noise: {figures}."

    if high.share == 0:
        yield f"It is never {CONFIDENT:.0%} sure."
        return
    points = f"{100 * abs(high.confidence - high.accuracy):.1f} points"
    gap = f"{high.direction} by {points}"
    yield (
        f"Where it is at least {CONFIDENT:.0%} sure ({high.share:.1%} of rows), it "
        f"says {high.confidence:.1%} and is {high.accuracy:.1%} right: "
        f"{gap if high.direction else f'a gap of {points}, within noise'}."
    )


def _informative(found: Findings) -> Iterator[str]:
    chance = found.base_rate_brier
    # For a rare event, even a good model's gain is only about the square of the rate.
    if chance and chance - found.brier.estimate <= 0.004 * chance**2:
        how = "worse" if found.brier.low > chance else "no better"
        yield f"Its Brier score is {how} than that of always predicting the base rates."


def _classes(found: Findings) -> Iterator[str]:
    one, many = ("label", "Labels") if found.multilabel else ("class", "Classes")
    names = ", ".join(show_name(entry.label) for entry in found.worst_classes)
    if len(found.worst_classes) == MAX_CLASSES_NAMED:
        names += ", and perhaps more"
    if found.shows_classes and names:
        yield f"{many} that are off by more than noise, the worst first: {names}."
    elif found.shows_classes:
        yield f"No single {one} is off by more than noise."


def _runner_up(found: Findings) -> Iterator[str]:
    second = found.runner_up
    if second and second.verdict == "miscalibrated":
        how = second.direction or "is miscalibrated in"
        figures = _against(second.predicted, second.observed)
        yield f"It {how} each row's second most probable class: {figures}."


def _groups(found: Findings) -> Iterator[str]:
    names = [
        show_name(group.group)
        + (f" (it {group.direction})" if found.is_of_risk and group.direction else "")
        for group in groups_at_fault(found)
    ]
    if names:
        yield f"Groups that are off by more than their own noise: {_listed(names, 5)}."
    elif any(group.verdict == "negligible" for group in found.groups):
        yield "No group is off by more than is negligible."
    elif found.groups:
        yield "No group is off by more than its own noise."


def _subgroups(found: Findings) -> Iterator[str]:
    if found.subgroups == []:
        yield "A search of the features found no miscalibrated subgroup."
    for subgroup in (found.subgroups or [])[:3]:
        verb = "it" if found.is_of_risk else "it is"
        yield (
            f"Where {show_name(subgroup.rule)} ({subgroup.n_rows:,} rows), {verb} "
            f"{subgroup.direction}: {_against(subgroup.predicted, subgroup.observed)} "
            "in the rows that the search held out."
        )


def _repair(found: Findings) -> Iterator[str]:
    # No scaler undoes a wrong order, of rows or of columns.
    if found.slope is None or found.spread == "backwards" or found.column_order:
        return
    is_off = found.verdict == "miscalibrated"
    if has_group_at_fault(found):
        shared = (
            "SplineScaler repairs a fault that all rows share, and " if is_off else ""
        )
        yield f"{shared}SubgroupScaler repairs a fault that depends on the features."
    elif is_off:
        yield "To repair it, fit SplineScaler on rows that the model has not seen."


def _thin_bins(found: Findings) -> Iterator[str]:
    spans = [f"{b.left_edge:.3g}-{b.right_edge:.3g}" for b in found.thin_bins]
    # A rare event always leaves a few rows in the upper bins, and they do not matter.
    if spans and sum(b.count for b in found.thin_bins) > 0.01 * found.n_rows:
        listed = _listed(spans, 4)
        yield f"Bins too thin to mean anything (under {THIN} rows): {listed}."


def _against(predicted: float | None, observed: float | None) -> str:
    return f"{percent(predicted)} on average, against a true {percent(observed)}"


def _listed(items: Iterable[str], limit: int) -> str:
    items = list(items)
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
