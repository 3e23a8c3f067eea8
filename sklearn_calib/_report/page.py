"""Lay the report out as HTML that needs nothing but itself."""

from html import escape

from . import wording
from .conclusion import sentences
from .pictures import Panel, draw_panel
from .records import Findings
from .tables import Table, class_table, group_table, score_table, subgroup_table

_HEADLINES = {
    "miscalibrated": ("Miscalibrated", "#D55E00"),
    "negligible": ("Negligible miscalibration", "#009E73"),
    "calibrated": ("Calibrated, within the tolerance", "#009E73"),
    "unknown": ("Not enough data to tell", "#888888"),
}
_GROUP_AT_FAULT = "Miscalibrated in some groups", "#D55E00"
# Text keeps the colour of its surroundings, and greys are translucent, so that the
# report also suits a dark notebook.
_STYLE = """
.sklearn-calib {max-width: 58em; font-family: system-ui, sans-serif; line-height: 1.45;
  overflow-wrap: break-word}
.sklearn-calib h1 {font-size: 1.5em; margin: 0}
.sklearn-calib h2 {font-size: 1.05em; margin: 1.4em 0 0.4em}
.sklearn-calib p {margin: 0.2em 0}
.sklearn-calib ul {margin: 0.8em 0 1.2em; padding-left: 1.3em}
.sklearn-calib .verdict {margin-top: 1em; padding: 0.6em 1em; border-left: 6px solid;
  background: #8881}
.sklearn-calib .verdict strong {font-size: 1.2em}
.sklearn-calib .note {font-size: 0.85em; opacity: 0.75; margin-top: 0.6em}
.sklearn-calib .panels {display: flex; flex-wrap: wrap; gap: 0 2em}
.sklearn-calib .panels > div {flex: 0 1 27em; break-inside: avoid}
.sklearn-calib img {width: 100%}
.sklearn-calib table {border-collapse: collapse; font-variant-numeric: tabular-nums;
  font-size: 0.95em; margin: 0}
.sklearn-calib th, .sklearn-calib td {padding: 0.2em 0.7em; text-align: right;
  border-bottom: 1px solid #8884; white-space: nowrap}
.sklearn-calib th {border-bottom: 1px solid}
.sklearn-calib .words {text-align: left; white-space: normal; overflow-wrap: anywhere}
"""
_DIAGRAM_NOTE = (
    "Each point is a bin of rows, with its {level} interval. Below the diagonal the "
    "model promises too much, and above it too little. A legend's ECE is on the "
    "bins that are drawn, and O/E is observed over expected."
)
_TEST_NOTE = (
    "P-values allow for all of the report's tests together: the chance of any false "
    "alarm is about {significance} or less."
)


def as_page(found: Findings, panels: dict[str, Panel]) -> str:
    """Return a whole HTML document."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{_tag('title', wording.title(found))}\n"
        "<style>body {max-width: 58em; margin: 2em auto; padding: 0 1em}</style>\n"
        f"</head>\n<body>\n{as_fragment(found, panels)}\n</body>\n</html>\n"
    )


def as_fragment(found: Findings, panels: dict[str, Panel]) -> str:
    """Return the report as an element for a page or a notebook."""
    verdict, *details = sentences(found)
    headline, colour = _HEADLINES[found.verdict]
    if found.verdict != "miscalibrated" and wording.has_group_at_fault(found):
        headline, colour = _GROUP_AT_FAULT
    significance = wording.percent(1 - found.confidence_level)
    breakdowns = class_table(found), subgroup_table(found), group_table(found)
    parts = [
        f"<style>{_STYLE}</style>",
        _tag("h1", "Calibration report"),
        _tag("p", wording.describe_sample(found)),
        f'<div class="verdict" style="border-color: {colour}">'
        f"{_tag('strong', headline)}{_tag('p', verdict)}</div>",
        f"<ul>{''.join(_tag('li', sentence) for sentence in details)}</ul>",
        _table(score_table(found)),
        _tag("p", wording.method(found), "note"),
        _diagrams(panels, wording.percent(found.confidence_level)),
        *(_table(table) for table in breakdowns if table.rows),
    ]
    if found.error_limit is not None:
        parts.append(_tag("p", _TEST_NOTE.format(significance=significance), "note"))
    # The last two classes tell notebooks that a `$` in a name starts no formula.
    opening = '<div class="sklearn-calib tex2jax_ignore mathjax_ignore">'
    return "\n".join([opening, *parts, "</div>"])


def _diagrams(panels: dict[str, Panel], level: str) -> str:
    drawn = [
        f'<div>{_tag("h2", title)}<img alt="{escape(title)}" src="{source}"></div>'
        for title, panel in panels.items()
        if (source := draw_panel(panel))
    ]
    note = _tag("p", _DIAGRAM_NOTE.format(level=level), "note")
    return f'<div class="panels">{"".join(drawn)}</div>{note}' if drawn else ""


def _table(table: Table) -> str:
    def row(tag: str, texts: list[str]) -> str:
        cells = (
            _tag(tag, text, "words" if table.is_words(column) else "")
            for column, text in enumerate(texts)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    caption = _tag("h2", table.caption) if table.caption else ""
    return (
        f"{caption}<table><thead>{row('th', table.header)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in table.rows)}</tbody></table>"
    )


def _tag(name: str, text: str, css_class: str = "") -> str:
    """Return an element that holds `text` as text."""
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attribute}>{escape(text, quote=False)}</{name}>"
