"""The strip under a reliability diagram that shows how many rows each bin holds."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays.libraries import Floats
from .._metrics.curve import ReliabilityCurve
from .canvas import points
from .frame import Frame, baseline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABEL = "calibration-counts"
_HEIGHT = 0.15
#: The share of the axes' height that lies below a frequency of 0.
ROOM = 0.2
# Bars start from a count of 10 to this power, which is below any real one.
_BOTTOM = -400


def find_strip(ax: "Axes") -> "Axes | None":
    """Return the strip of `ax`, if it has one."""
    children: list[Any] = ax.get_children()
    return next((child for child in children if child.get_label() == _LABEL), None)


def make_room(ax: "Axes", frame: Frame) -> None:
    """Extend `ax` below the diagram, so that the user's layout can stay as it is."""
    ax.update_datalim([(frame.low, frame.below(ROOM / (1 - ROOM) - 0.025))])
    ax.autoscale_view()
    follow_zoom(ax)


def follow_zoom(ax: "Axes") -> None:
    """Hide the strip while the limits of `ax` would put the diagram over it."""
    low, high, zero = ax.yaxis.get_transform().transform([*ax.get_ylim(), baseline(ax)])
    if strip := find_strip(ax):
        strip.set_visible(low + _HEIGHT * (high - low) <= zero)


def draw_counts(ax: "Axes", curve: ReliabilityCurve, style: dict[str, Any]) -> None:
    """Draw the counts of `curve` as bars, or as a line if there are several curves."""
    strip = find_strip(ax) or _new_strip(ax)
    # On a log scale: a confident model has nearly all rows in one bin. The axis itself
    # is linear in the logs, which draws several times faster.
    heights = np.log10(curve.count)
    shared = {key: style[key] for key in ("color", "marker") if key in style}
    strip.plot(
        curve.prob_pred, heights, linewidth=1, markersize=3, scalex=False, **shared
    )
    are_several = len(strip.lines) > 1
    for line in strip.lines:
        line.set_visible(are_several)
    if are_several:
        # Bars would hide each other.
        for bars in list(strip.collections):
            bars.remove()
        heights = np.concatenate([np.asarray(line.get_ydata()) for line in strip.lines])
    else:
        _draw_bars(strip, curve, heights, style["color"])
    lowest = heights.min() if are_several else min(heights.min(), 0)
    _fit_range(strip, lowest, heights.max())


def _draw_bars(
    strip: "Axes", curve: ReliabilityCurve, heights: Floats, colour: Any
) -> None:
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba

    left, right = curve.left_edge, curve.right_edge
    bottom = np.full_like(left, _BOTTOM)
    corners = [(left, bottom), (left, heights), (right, heights), (right, bottom)]
    bars = PolyCollection(
        list(np.transpose(corners, (2, 0, 1))),
        facecolors=to_rgba(colour, 0.22),
        edgecolors=colour,
        linewidths=0.8,
    )
    strip.add_collection(bars, autolim=False)


def _new_strip(ax: "Axes") -> "Axes":
    from matplotlib.ticker import AutoLocator
    from matplotlib.transforms import ScaledTranslation

    from .ticks import FrequencyLocator

    strip = ax.inset_axes((0, 0, 1, _HEIGHT), sharex=ax, label=_LABEL, frameon=False)
    strip.xaxis.set_visible(False)
    strip.grid(False)
    strip.tick_params(axis="y", labelsize="x-small", length=2)
    strip.set_ylabel("Rows", fontsize="small")
    # Left to itself, the label would measure all ticks to find its place.
    inches = 3.2 * points("x-small") / 72
    beside = strip.transAxes + ScaledTranslation(-inches, 0, ax.figure.dpi_scale_trans)
    strip.yaxis.set_label_coords(0, 0.5, beside)
    for axis in (ax.xaxis, ax.yaxis):
        # Log axes have their own ticks, and so may the user.
        if type(axis.get_major_locator()) is AutoLocator:
            axis.set_major_locator(FrequencyLocator())
    ax.yaxis.label.set_y((1 + ROOM) / 2)
    ax.callbacks.connect("ylim_changed", follow_zoom)
    return strip


def _fit_range(strip: "Axes", lowest: float, highest: float) -> None:
    """Show these logarithms of counts, with ticks at a few powers of ten."""
    from matplotlib.ticker import FixedFormatter, FixedLocator

    high = highest + 0.2
    low = min(lowest - 0.4, np.floor(high) - 1.2)
    strip.set_ylim(low, high)
    powers = np.arange(np.floor(high), low, -max(np.ceil((high - low) / 3), 1))
    strip.yaxis.set_major_locator(FixedLocator(list(powers)))
    strip.yaxis.set_major_formatter(FixedFormatter([_short(power) for power in powers]))


def _short(power: float) -> str:
    if 3 <= power < 12:
        return f"{10 ** (power % 3):.0f}{'kMG'[int(power // 3) - 1]}"
    return f"{10**power:g}"
