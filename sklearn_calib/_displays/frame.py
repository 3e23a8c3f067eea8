"""The scales and the range of a reliability diagram, and its diagonal."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._metrics.curve import ReliabilityCurve
from .canvas import GREY, count_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIAGONAL = "Perfectly calibrated"
# Log axes reach down to this share of the mean prediction or the event rate, at most.
_DEPTH = 1e-3


@dataclass(frozen=True)
class Frame:
    """The range of both axes. On log axes, smaller values are drawn at `low`."""

    low: float = 0.0
    high: float = 1.0

    @property
    def is_log(self) -> bool:
        """Whether the axes are logarithmic."""
        return self.low > 0

    def below(self, share: float) -> float:
        """Return the value that lies below `low` by this share of the range."""
        return self.low * (self.low / self.high) ** share if self.is_log else -share

    def clip(self, curve: ReliabilityCurve) -> ReliabilityCurve:
        """Return a copy of `curve` to draw, with all that is outside at the edge."""
        names = [
            "prob_pred",
            "prob_true",
            "low",
            "high",
            "left_edge",
            "right_edge",
            "band",
        ]
        return replace(
            curve, **{n: getattr(curve, n).clip(self.low, self.high) for n in names}
        )


def set_frame(ax: "Axes", curves: list[ReliabilityCurve]) -> Frame:
    """Make room for `curves`. The first that are drawn on `ax` choose its scales."""
    if not count_curves(ax) and any(curve.is_rare for curve in curves):
        ax.set(xscale="log", yscale="log")
    frame = _log_frame(ax, curves) if ax.get_yscale() == "log" else Frame()
    # Not fixed limits, which would undo the user's own.
    ax.update_datalim([(frame.low, frame.low), (frame.high, frame.high)])
    ax.margins(0.02)
    return frame


def baseline(ax: "Axes") -> float:
    """Return the height at which `ax` draws a frequency of 0."""
    return getattr(ax.yaxis.get_major_locator(), "baseline", 0.0)


def draw_diagonal(ax: "Axes", frame: Frame) -> None:
    """Draw the diagonal, or lengthen the one that is there."""
    ends = [frame.low, frame.high]
    for line in ax.lines:
        if line.get_label() == _DIAGONAL:
            line.set_data(ends, ends)
            return
    ax.plot(ends, ends, "--", color=GREY, linewidth=1, label=_DIAGONAL, zorder=1.5)


def _log_frame(ax: "Axes", curves: list[ReliabilityCurve]) -> Frame:
    from .ticks import LogFrequencyLocator

    lows = list(map(_lowest, curves))
    highs = [1.3 * max(c.prob_pred.max(), c.high.max()) for c in curves]
    if baseline(ax):
        lows.append(baseline(ax))
        highs.append(ax.dataLim.x1)
    low = min(lows)
    if low < baseline(ax):
        _lower_zeros(ax, baseline(ax), low)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogFrequencyLocator(low))
        axis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    # Else the limits would cling to the foot of a bar, and leave no room below it.
    ax.use_sticky_edges = False
    return Frame(low, min(max(*highs, 10 * low), 1.0))


def _lower_zeros(ax: "Axes", old: float, new: float) -> None:
    """Move what earlier curves drew on the lower edge down to the new edge."""
    from matplotlib.collections import LineCollection, PathCollection

    def lowered(points: Any) -> Any:
        points = np.array(points)
        points[points[:, 1] == old, 1] = new
        return points

    for line in ax.lines:
        if line.get_label() != _DIAGONAL:
            line.set_data(*lowered(line.get_xydata()).T)
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            collection.set_offsets(lowered(collection.get_offsets()))
        elif isinstance(collection, LineCollection):
            collection.set_segments([*map(lowered, collection.get_segments())])


def _lowest(curve: ReliabilityCurve) -> float:
    """Return a value below the curve's points, unless one is nearly 0."""
    points = np.vstack((curve.prob_pred, curve.prob_true))
    means = np.average(points, axis=1, weights=curve.count)
    one_row = 1 / curve.effective_count.sum()
    if not means.any():
        return one_row / 3
    return max(points[points > 0].min() / 3, _DEPTH * means[means > 0].min(), 1e-12)
