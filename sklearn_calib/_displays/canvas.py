"""What the displays share: axes, styles, legends, and users' text that stays text."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GREY = "0.45"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX"
_CURVE = "calibration-curve"


def get_axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib, which is the 'plot' extra of sklearn_calib: "
            'run pip install ".[plot]" in its folder, or pip install matplotlib.'
        ) from error
    # Margins in proportion to the fonts cost half the drawing time of a layout engine.
    fonts: Any = "font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"
    scale = max(*(points(plt.rcParams[font]) / 10 for font in fonts), 1)
    figure = plt.figure(figsize=(size[0] * scale, size[1] * scale))
    figure.subplotpars.update(0.85 / size[0], 0.55 / size[1], 0.97, 0.93)
    return figure.add_subplot()


def count_curves(ax: "Axes") -> int:
    """Return how many curves displays have drawn on `ax`."""
    return sum((line.get_gid() or "").startswith(_CURVE) for line in ax.lines)


def curve_style(
    ax: "Axes",
    label: str,
    curve_kwargs: dict[str, Any] | None,
    *,
    markers: bool = False,
) -> dict[str, Any]:
    """Return the style of the next curve on `ax`, with the user's choices on top."""
    from matplotlib import rcParams, rcParamsDefault
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    index, cycle = count_curves(ax), rcParams["axes.prop_cycle"]
    is_styled = cycle != rcParamsDefault["axes.prop_cycle"]
    colours = cycle.by_key().get("color", _COLOURS) if is_styled else _COLOURS
    style = {"color": colours[index % len(colours)], "linewidth": 1.5, "label": label}
    if markers:
        style["marker"] = _MARKERS[index % len(_MARKERS)]
    style |= normalize_kwargs(curve_kwargs or {}, Line2D)
    if str(style["label"]).startswith("_"):
        # A legend skips such labels, unless something invisible comes first.
        style["label"] = f"\N{ZERO WIDTH SPACE}{style['label']}"
    return style | {"gid": f"{_CURVE}-{index}"}


def is_labelled(ax: "Axes", label: str) -> bool:
    """Tell whether `ax` already has a legend entry with this label."""
    return label in ax.get_legend_handles_labels()[1]


def legend_label(name: Any, figures: str) -> str:
    """Return a legend entry of a model's name and its figures."""
    return figures if name is None else f"{name} ({figures})"


def finish(ax: "Axes", xlabel: str, ylabel: str, despine: bool) -> None:
    """Label the axes and draw the legend, taking no `$` for mathematics."""
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ours = {
        line.get_label()
        for line in ax.lines
        if (line.get_gid() or "").startswith(_CURVE)
    }
    # Large fonts in a small subplot would spread the legend over the curves.
    longest = max(map(len, ax.get_legend_handles_labels()[1]), default=0)
    fitting = 0.9 * ax.bbox.width * 72 / ax.figure.dpi / (0.55 * longest + 3)
    size = min(points("small"), max(fitting, 6))
    legend = ax.legend(
        loc="upper left",
        fontsize=size,
        framealpha=0.85,
        edgecolor="none",
        handlelength=1.6,
    )
    # Long names must not squeeze the axes of a small subplot.
    legend.set_in_layout(False)
    for text in legend.get_texts():
        if text.get_text() in ours:
            text.set_parse_math(False)
    if despine:
        ax.spines[["top", "right"]].set_visible(False)


def points(font_size: float | str) -> float:
    """Return a font size, such as "small", in points."""
    from matplotlib.font_manager import FontProperties

    return FontProperties(size=font_size).get_size_in_points()
