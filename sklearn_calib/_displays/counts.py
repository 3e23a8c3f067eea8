"""The strip under a reliability diagram that shows how many rows each bin holds."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._metrics.curve import ReliabilityCurve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABEL = "calibration-counts"
_HEIGHT = 0.15
#: The share of the axes' height that lies below a frequency of 0.
ROOM = 0.2


def find_strip(ax: "Axes") -> "Axes | None":
    """Return the strip of `ax`, if it has one."""
    children: list[Any] = ax.get_children()
    return next((child for child in children if child.get_label() == _LABEL), None)


def draw_counts(ax: "Axes", curve: ReliabilityCurve, colour: Any) -> "Axes":
    """Draw the counts of `curve` inside `ax`, leaving the user's layout alone."""
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba
    from matplotlib.ticker import FixedFormatter, FixedLocator

    strip = find_strip(ax) or _new_strip(ax)
    # On a log scale: a confident model has nearly all rows in one bin. The axis itself
    # is linear in the logs, which draws several times faster.
    height = np.log10(curve.count)
    base = min(height.min() - 0.4, -0.4)
    left, right = curve.left_edge, curve.right_edge
    xs = np.column_stack((left, left, right, right))
    ys = np.column_stack(
        (np.full_like(left, -400), height, height, np.full_like(left, -400))
    )
    bars = PolyCollection(
        list(np.stack((xs, ys), axis=2)),
        facecolors=to_rgba(colour, 0.06 if strip.collections else 0.22),
        edgecolors=colour,
        linewidths=0.8,
    )
    low, high = strip.get_ylim() if strip.collections else (np.inf, -np.inf)
    strip.add_collection(bars, autolim=False)
    low, high = min(low, base), max(high, height.max() + 0.1, np.ceil(base) + 0.5)
    strip.set_ylim(low, high)
    powers = np.arange(np.floor(high), low, -max(np.ceil((high - low) / 3), 1))
    strip.yaxis.set_major_locator(FixedLocator(list(powers)))
    strip.yaxis.set_major_formatter(FixedFormatter([_short(power) for power in powers]))
    return strip


def _new_strip(ax: "Axes") -> "Axes":
    from .ticks import FrequencyLocator

    strip = ax.inset_axes((0, 0, 1, _HEIGHT), sharex=ax, label=_LABEL, frameon=False)
    strip.xaxis.set_visible(False)
    strip.grid(False)
    strip.tick_params(axis="y", labelsize="x-small", length=2)
    strip.set_ylabel("Rows", fontsize="small")
    ax.update_datalim([(0, 0.025 - ROOM / (1 - ROOM))])
    ax.yaxis.set_major_locator(FrequencyLocator())
    ax.yaxis.label.set_y((1 + ROOM) / 2)
    ax.callbacks.connect("ylim_changed", follow_zoom)
    return strip


def follow_zoom(ax: "Axes") -> None:
    """Hide the strip while the limits of `ax` would put the diagram over it."""
    low, high = ax.get_ylim()
    if strip := find_strip(ax):
        strip.set_visible(low + _HEIGHT * (high - low) <= 0)


def _short(power: float) -> str:
    if 3 <= power < 12:
        return f"{10 ** (power % 3):.0f}{'kMG'[int(power // 3) - 1]}"
    return f"{10**power:g}"
