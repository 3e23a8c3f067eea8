"""Write numbers and users' names, for a plot, a terminal or a page."""

import math
import re
from typing import Any

# Control characters, line separators, marks that turn the direction of the text, and
# what UTF-8 or XML cannot hold.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def show_number(value: float, decimals: int, digits: int = 2) -> str:
    """Write `value` with `decimals`, or with more if it would show under `digits`."""
    if not (value and math.isfinite(value)):
        return f"{value:.{decimals}f}"
    needed = digits - 1 - math.floor(math.log10(abs(value)))
    if needed > 6 or abs(value) >= 1e6:
        return f"{value:.{digits - 1}e}"
    return f"{value:.{max(decimals, needed)}f}"


def show_name(name: Any) -> str:
    """Write a name, with its control characters as the escapes that Python shows."""
    return _UNSAFE.sub(lambda found: repr(found[0])[1:-1], str(name))
