"""Lay the report out for a terminal."""

import textwrap

from . import wording
from .conclusion import sentences
from .records import Findings
from .tables import Table, class_table, group_table, score_table

_WIDTH, _HEIGHT = 80, 40
_FEWEST_ROWS, _SHORTEST_NAME = 3, 10


def as_text(found: Findings) -> str:
    """Return the report as plain text, leaving out table rows to fit one screen."""
    heading = f"{_fill(wording.title(found))}\n{_fill(wording.method(found))}"
    conclusions = "\n".join(_fill(sentence, "- ") for sentence in sentences(found))
    tables = score_table(found), class_table(found), group_table(found)
    for n_rows in range(_HEIGHT, _FEWEST_ROWS - 1, -1):
        shown = (_lay_out(table.worst(n_rows)) for table in tables if table.rows)
        text = "\n\n".join([heading, *shown, conclusions])
        if text.count("\n") < _HEIGHT:
            break
    return text


def _fill(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent="  ",
        break_on_hyphens=False,
    )


def _lay_out(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    room = _WIDTH - sum(width + 2 for width in widths[1:])
    widths[0] = min(widths[0], max(room, _SHORTEST_NAME))
    lines = [
        "  ".join(
            _shorten(cell, width).ljust(width)
            if table.is_words(i)
            else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    return "\n".join([f"{table.caption}:", *lines] if table.caption else lines)


def _shorten(name: str, width: int) -> str:
    """Cut the middle out of a long name, since names often differ only at the end."""
    tail = (width - 2) // 2
    return name if len(name) <= width else f"{name[: width - 2 - tail]}..{name[-tail:]}"
