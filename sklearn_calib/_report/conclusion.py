"""Put the report's verdict into words."""

from .._displays.text import show_number
from .records import Findings
from .verdicts import NEGLIGIBLE
from .wording import details, has_group_at_fault

VERDICTS = {
    "miscalibrated": "miscalibrated",
    "negligible": "negligible error",
    "calibrated": "calibrated",
    "unknown": "cannot tell",
}


def sentences(found: Findings) -> list[str]:
    """Return the verdict, and then the other conclusions."""
    return [_verdict(found), *details(found)]


def show_error(value: float) -> str:
    """Write a loss or a calibration error, with three digits if it is small."""
    return show_number(value, 4, digits=3) if value else "0"


def show_pvalue(pvalue: float) -> str:
    """Write a p-value."""
    return "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def _verdict(found: Findings) -> str:
    if found.error_limit is None or found.tolerance is None:
        return _verdict_of_ece(found)
    if found.verdict != found.pooled_verdict:
        how = "miscalibrated" if found.verdict == "miscalibrated" else "negligibly off"
        where = f"in some {'labels' if found.multilabel else 'classes'}"
        where = where if found.worst_classes else "in its second choice"
        return f"The model is {how} {where}, which the overall figures do not show."
    test = f"p={show_pvalue(found.pvalue)}".replace("=<", "<")
    limit, tolerance = (show_number(x, 3) for x in (found.error_limit, found.tolerance))
    negligible = show_number(found.tolerance * NEGLIGIBLE, 3)
    size = f"{limit} on average, and the tolerance is {tolerance}"
    sentence = {
        "miscalibrated": f"the model is miscalibrated ({test}): its probabilities may "
        f"be off by up to {limit} on average, where {negligible} would be negligible.",
        "negligible": f"the miscalibration is real ({test}) but negligible: the "
        f"probabilities are off by at most {size}.",
        "calibrated": f"the model is consistent with calibration ({test}): its "
        f"probabilities are off by at most {size}.",
        "unknown": f"there is not enough data to tell{_shortage(found)}: no fault "
        f"shows ({test}), but the probabilities may be off by up to {size}.",
    }[found.verdict]
    if found.verdict != "miscalibrated" and has_group_at_fault(found):
        return f"Over all rows together, {sentence}"
    return sentence[0].upper() + sentence[1:]


def _shortage(found: Findings) -> str:
    if found.shortage != "events":
        return f", with too few {found.shortage}" if found.shortage else ""
    happened, did_not = "right answers", "mistakes"
    if found.is_of_risk:
        happened, did_not = "events", "rows without the event"
    return f", with too few {happened if (found.observed or 0) < 0.5 else did_not}"


def _verdict_of_ece(found: Findings) -> str:
    """Word the verdict of a stored report that has only the test of the ECE."""
    ece = found.ece
    high = show_error(ece.high)
    versus = (
        f"{show_error(ece.estimate)}, where a calibrated model would score about "
        f"{show_error(ece.noise_floor)}"
    )
    if ece.verdict == "miscalibrated":
        return f"The model is miscalibrated: its ECE is {versus}."
    if ece.verdict == "calibrated":
        return f"ECE is consistent with calibration, and is at most {high}."
    return (
        f"There is not enough data to tell from ECE: it is {versus}, but the true "
        f"value could be as high as {high}."
    )
