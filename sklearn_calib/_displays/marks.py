"""The marks of a reliability diagram: points, bars, fitted lines and the band."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays.libraries import Floats
from .._metrics.curve import ReliabilityCurve
from .canvas import GREY, count_curves, is_labelled
from .frame import baseline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_OFF_SCALE = "No events, or below the scale"


def draw_points(ax: "Axes", curve: ReliabilityCurve, style: dict[str, Any]) -> "Line2D":
    """Draw a point and an interval for each bin, and a light line through them."""
    from matplotlib.markers import MarkerStyle

    strength = _strength(curve)
    size = style.pop("markersize", 6)
    # The line's own markers serve only its legend entry.
    (line,) = ax.plot(
        curve.prob_pred,
        curve.prob_true,
        **{"alpha": 0.6, "markevery": [], "markersize": size * 0.8} | style,
    )
    colours = _fade(style["color"], strength)
    _draw_intervals(ax, curve, _fade(style["color"], 0.7 * strength**1.5), zorder=2)
    if style["marker"]:
        ax.scatter(
            curve.prob_pred,
            curve.prob_true,
            s=size**2 * strength,
            marker=style["marker"],
            color=colours,
            linewidths=0 if MarkerStyle(style["marker"]).is_filled() else 1,
            zorder=3,
        )
    if baseline(ax):
        _mark_off_scale(ax, curve, style["color"])
    return line


def draw_bars(ax: "Axes", curve: ReliabilityCurve, style: dict[str, Any]) -> "Line2D":
    """Draw each bin's frequency as a bar, and its gap to the mean confidence."""
    is_first = count_curves(ax) == 0
    strength, colour = _strength(curve), style["color"]
    left, width = curve.left_edge, curve.right_edge - curve.left_edge
    centre = left + width / 2
    # Further models get outlines, so that the first still shows.
    fill = _fade(colour, strength * (0.55 if is_first else 0))
    ax.bar(
        centre,
        curve.prob_true - baseline(ax),
        width,
        bottom=baseline(ax),
        color=fill,
        edgecolor=_fade(colour, strength),
        linewidth=1 if is_first else 1.5,
    )
    if is_first:
        ax.bar(
            centre,
            curve.prob_pred - curve.prob_true,
            width,
            bottom=curve.prob_true,
            color=_fade(GREY, 0.08 * strength),
            edgecolor=_fade(GREY, strength),
            hatch="///",
            linewidth=0.6,
            label="Gap to mean confidence",
        )
    _draw_intervals(ax, curve, _fade(colour, strength), zorder=3)
    dots: dict[str, Any] = {"linestyle": "none", "markersize": 3}
    return ax.plot(curve.prob_pred, curve.prob_true, **dots | style)[0]


def draw_fit(ax: "Axes", curve: ReliabilityCurve, style: dict[str, Any]) -> "Line2D":
    """Draw isotonic steps, or a smooth line with its interval."""
    if curve.strategy == "isotonic":
        x = np.column_stack((curve.left_edge, curve.right_edge)).ravel()
        y = np.repeat(curve.prob_true, 2)
    else:
        x, y = curve.prob_pred, curve.prob_true
        ax.fill_between(
            x, curve.low, curve.high, color=style["color"], alpha=0.18, linewidth=0
        )
    # Where all rows are at one confidence, the line has no length.
    marker: dict[str, Any] = {"marker": "o"} if np.ptp(x) <= 0.01 * x.max() else {}
    return ax.plot(x, y, **marker | style)[0]


def draw_band(ax: "Axes", curve: ReliabilityCurve) -> None:
    """Shade where a calibrated model's curve would fall."""
    label = f"Range if calibrated ({100 * curve.confidence_level:g}%)"
    x, low, high = curve.band
    ax.fill_between(
        x,
        low,
        high,
        color=GREY,
        alpha=0.2,
        linewidth=1,
        zorder=0.9,
        label=None if is_labelled(ax, label) else label,
    )


def place_legend(ax: "Axes", bottom: float) -> None:
    """Move the legend to the lower right, above `bottom`, if that hides less."""
    points = np.concatenate([np.asarray(line.get_xydata()) for line in ax.lines])
    x, y = (ax.transScale + ax.transLimits).transform(points).T
    y = (y - bottom) / (1 - bottom)
    legend = ax.get_legend()
    if legend and ((x < 0.75) & (y > 0.8)).sum() > ((x > 0.25) & (y < 0.2)).sum():
        legend.set_loc("lower right")
        legend.set_bbox_to_anchor((1, bottom))


def _draw_intervals(
    ax: "Axes", curve: ReliabilityCurve, colours: Any, zorder: float
) -> None:
    from matplotlib.collections import LineCollection

    ends = [(curve.prob_pred, curve.low), (curve.prob_pred, curve.high)]
    segments = list(np.transpose(ends, (2, 0, 1)))
    lines = LineCollection(segments, colors=colours, linewidths=1.1, zorder=zorder)
    ax.add_collection(lines, autolim=False)


def _mark_off_scale(ax: "Axes", curve: ReliabilityCurve, colour: Any) -> None:
    """Mark the bins that are on the baseline because a log axis has no 0."""
    x = curve.prob_pred[curve.prob_true <= baseline(ax)]
    if len(x):
        label = None if is_labelled(ax, _OFF_SCALE) else _OFF_SCALE
        style: dict[str, Any] = {"markersize": 9, "mfc": "white", "zorder": 4}
        ax.plot(x, [baseline(ax)] * len(x), "v", color=colour, label=label, **style)


def _strength(curve: ReliabilityCurve) -> Floats:
    """Return 1 for a bin of many rows, falling to 0.4 for a bin of one."""
    return 0.4 + 0.6 * np.minimum(np.log(curve.effective_count) / np.log(200), 1)


def _fade(colour: Any, alpha: Floats) -> Any:
    from matplotlib.colors import to_rgb

    return np.column_stack((np.tile(to_rgb(colour), (len(alpha), 1)), alpha))
