"""Write numbers and users' names, for a plot, a terminal or a page."""

import math
from typing import Any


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
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))
