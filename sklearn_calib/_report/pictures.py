"""Choose the report's diagrams, and draw them as pictures that a page can hold."""

import base64
import io
import warnings
from typing import Any, TypeAlias

from .._displays.reliability import ReliabilityDisplay
from .._displays.text import show_name
from .._inputs.groups import plain_names
from .._metrics.curve import ReliabilityCurve, class_curve, curve_of
from .._metrics.rows import Confidence, Rows
from .groups import Groups
from .records import Findings
from .wording import groups_at_fault

# More curves than this on one diagram hide each other.
_CURVES = 3
# Each class or group has only its share of the rows to fill bins with.
_BINS_OF_A_PART = 5
# Text stays text, so that the browser can show names in any script. A fixed salt gives
# the same file each time.
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "sklearn_calib"}


#: The curves of one diagram, by their names in the legend.
Panel: TypeAlias = dict[str | None, ReliabilityCurve]


def choose_panels(
    rows: Rows, groups: Groups | None, found: Findings
) -> dict[str, Panel]:
    """Return the diagrams of all rows and of the worst classes and groups, by title."""
    confidence: Confidence = "positive" if found.is_of_risk else "top_label"
    options: dict[str, Any] = {
        "strategy": "auto",
        "confidence_level": found.confidence_level,
    }
    panels: dict[str, Panel] = {
        "Reliability diagram": {None: curve_of(rows, confidence=confidence, **options)}
    }
    options["n_bins"] = _BINS_OF_A_PART
    if found.shows_classes and found.worst_classes:
        names = plain_names(rows.predictions.class_names)
        panels[f"The worst {'labels' if found.multilabel else 'classes'}"] = {
            show_name(entry.label): class_curve(
                rows, names.index(entry.label), **options
            )
            for entry in found.worst_classes[:_CURVES]
        }
    if groups is not None and (at_fault := groups_at_fault(found)):
        panels["The worst groups"] = {
            show_name(entry.group): curve_of(
                Rows(rows.predictions.take(groups.members(entry.group))),
                confidence=confidence,
                **options,
            )
            for entry in at_fault[:_CURVES]
        }
    return panels


def draw_panel(panel: Panel) -> str | None:
    """Return the diagram as a data URL, or None without matplotlib."""
    try:
        import matplotlib.style
        from matplotlib.figure import Figure
    except ImportError:
        return None
    picture = io.BytesIO()
    with matplotlib.style.context(["default", _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does")
        # A figure of its own, since one from pyplot would also show up in a notebook.
        figure = Figure(figsize=(4.9, 5), layout="constrained")
        ax = figure.add_subplot()
        for name, curve in panel.items():
            ReliabilityDisplay(curve, name=name).plot(ax)
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
