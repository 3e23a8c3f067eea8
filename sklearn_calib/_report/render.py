"""Lay the report out for a terminal, and as HTML."""

import html
import textwrap

from . import wording
from .records import Findings
from .wording import Table

_WIDTH = 80


def as_text(found: Findings) -> str:
    """Return the report as plain text."""
    sentences = [
        textwrap.fill(
            sentence,
            _WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_on_hyphens=False,
            break_long_words=False,
        )
        for sentence in wording.verdicts(found)
    ]
    heading = f"{wording.title(found)}\n{wording.method(found)}"
    return "\n\n".join(
        [heading, *map(_text_table, wording.tables(found)), "\n".join(sentences)]
    )


def as_html(found: Findings) -> str:
    """Return the report as an HTML fragment, in the page's own colours."""
    sentences = "".join(
        f"<li>{_escape(sentence)}</li>" for sentence in wording.verdicts(found)
    )
    # These classes tell notebooks' MathJax that a `$` in a name starts no formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:52em">'
        f"<p><strong>{_escape(wording.title(found))}</strong><br>{_escape(wording.method(found))}</p>"
        f"<ul>{sentences}</ul>{''.join(map(_html_table, wording.tables(found)))}</div>"
    )


def _text_table(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if i in table.text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    return "\n".join([f"{table.caption}:", *lines] if table.caption else lines)


def _html_table(table: Table) -> str:
    def cell(tag: str, column: int, text: str) -> str:
        align = "left" if column in table.text_columns else "right"
        style = f"padding:0.2em 0.7em;text-align:{align}"
        return f'<{tag} style="{style}">{_escape(text)}</{tag}>'

    def row(tag: str, cells: list[str]) -> str:
        return f"<tr>{''.join(cell(tag, *each) for each in enumerate(cells))}</tr>"

    caption = f"<p>{_escape(table.caption)}:</p>" if table.caption else ""
    style = "border-collapse:collapse;font-variant-numeric:tabular-nums"
    return (
        f'{caption}<table style="{style}">'
        f'<thead style="border-bottom:1px solid">{row("th", table.header)}</thead>'
        f"<tbody>{''.join(row('td', cells) for cells in table.rows)}</tbody></table>"
    )


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
