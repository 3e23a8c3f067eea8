"""The reliability diagram."""

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import pop_layout
from .._inputs.options import check_choice, check_count
from .._metrics.answers import check_rows_or_answers
from .._metrics.curve import ReliabilityCurve, curve_of, worst_class_curves
from .._metrics.rows import Rows
from . import marks
from .base import Display
from .canvas import count_curves, curve_style, finish, get_axes, legend_label
from .counts import ROOM, draw_counts, find_strip, make_room
from .frame import draw_diagonal, set_frame
from .text import show_name, show_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MIXED = "Predicted probability", "Observed frequency"
_AXIS_LABELS = {
    "top_label": ("Confidence in the top label", "Accuracy of the top label"),
    "answer": ("Confidence in the answer", "Accuracy of the answers"),
}
_ERROR_NAMES = {"smooth": "smooth ECE", "isotonic": "isotonic ECE"}
_DEFAULT_CLASSES, _MAX_CLASSES = 3, 20


class ReliabilityDisplay(Display):
    """A reliability diagram: how often predictions came true, against their confidence.

    Make one with `from_estimator`, `from_predictions` or `from_cv_results`. They take
    the arguments of `reliability_curve` and of `plot`, and ``classwise=True`` (or a
    number) to draw the three (or that many) worst classes, each against the rest and
    by default in five bins.

    The default is ``strategy="auto"``, which draws a rare positive class on log axes.
    The first curve on some axes chooses their scales. In the legend, O/E is observed
    over expected: the number of events over the sum of the probabilities.

    Parameters
    ----------
    curve : ReliabilityCurve or list of ReliabilityCurve
        What `reliability_curve` or an accumulator returned; a list holds one curve for
        each of several classes.
    name : str, default=None
        The name in the legend.

    Attributes
    ----------
    curves : list of ReliabilityCurve
        All curves. `curve`, `prob_pred`, `prob_true` and `ece` are those of the first.
    ax_, figure_, line_ : matplotlib objects
        The axes, the figure, and the line of the first curve.
    count_ax_ : matplotlib Axes or None
        The strip of counts, which is inside `ax_`.

    See Also
    --------
    reliability_curve : The same figures, without drawing.
    calibration_report : Whether what the diagram shows is more than noise.

    Examples
    --------
    Two models on the same axes:

    >>> from sklearn_calib import ReliabilityDisplay
    >>> y = [0, 0, 1, 1]
    >>> bold = ReliabilityDisplay.from_predictions(y, [0, 1, 1, 1], name="bold")
    >>> shy = ReliabilityDisplay.from_predictions(y, [0.5] * 4, name="shy", ax=bold.ax_)
    >>> bold.ece, shy.ece
    (0.25, 0.0)
    """

    _curve_options: ClassVar = {"classwise", *inspect.signature(curve_of).parameters}

    def __init__(
        self,
        curve: ReliabilityCurve | Sequence[ReliabilityCurve],
        *,
        name: str | None = None,
    ) -> None:
        self.curves = [curve] if isinstance(curve, ReliabilityCurve) else list(curve)
        super().__init__(self.curves[0], name=name)
        self.prob_pred: Floats = self.curve.prob_pred
        self.prob_true: Floats = self.curve.prob_true
        self.ece: float = self.curve.ece

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_proba: ArrayLike = None,
        *,
        confidence_score: ArrayLike = None,
        labels: ArrayLike = None,
        pos_label: Any = None,
        sample_weight: ArrayLike = None,
        clusters: ArrayLike = None,
        name: str | None = None,
        **options: Any,
    ) -> Self:
        """Draw the diagram of some probabilities, or of answers with a confidence.

        Parameters
        ----------
        y_true, y_proba, labels, pos_label, sample_weight
            As in `expected_calibration_error`.
        confidence_score : array-like of shape (n_samples,), default=None
            In place of `y_proba`, the probability that each answer is right. `y_true`
            then says which were.
        clusters : array-like of shape (n_samples,), default=None
            As in `reliability_curve`.
        name : str, default=None
            The name in the legend.
        **options : dict
            `classwise`, the arguments of `reliability_curve` and of `plot`, and the
            keywords for layouts of `expected_calibration_error`.

        Returns
        -------
        ReliabilityDisplay
            The display, drawn.
        """
        rows = check_rows_or_answers(
            y_true,
            y_proba,
            confidence_score,
            labels,
            pos_label,
            sample_weight,
            clusters,
            pop_layout(options),
        )
        return cls._draw(rows, name, options)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        name: str | None = None,
        kind: Literal["line", "bar"] = "line",
        show_counts: bool = True,
        show_band: bool | None = None,
        ref_line: bool = True,
        curve_kwargs: dict[str, Any] | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the diagram. Bins with few rows are drawn fainter.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default, a new figure.
        name : str, default=None
            The name in the legend, in place of the display's own.
        kind : {"line", "bar"}, default="line"
            A line through the bins, or bars with their gaps to the diagonal.
        show_counts : bool, default=True
            Whether to show how many rows each bin holds, on a log scale. The strip lies
            below the diagram, so zooming in hides it. It has bars for one curve, and
            lines for several.
        show_band : bool, default=None
            Whether to shade where a calibrated model's curve would fall, point by
            point. By default, only for a single smooth or isotonic curve.
        ref_line : bool, default=True
            Whether to draw the diagonal.
        curve_kwargs : dict, default=None
            Properties of the line, such as `color`.
        despine : bool, default=False
            Whether to remove the top and right spines.

        Returns
        -------
        self
            The display, drawn.
        """
        check_choice("kind", kind, ("line", "bar"))
        name = self.name if name is None else name
        ax = get_axes(ax, (4.9, 5.4 if show_counts else 4.6))
        labels = self._axis_labels()
        if count_curves(ax) and (ax.get_xlabel(), ax.get_ylabel()) != labels:
            labels = _MIXED
        frame = set_frame(ax, self.curves)
        if ref_line:
            draw_diagonal(ax, frame)
        lines = []
        for curve in self.curves:
            is_binned = curve.strategy not in _ERROR_NAMES
            label, drawn = self._label(curve, name), frame.clip(curve)
            style = curve_style(ax, label, curve_kwargs, markers=is_binned)
            is_lone_fit = not is_binned and len(self.curves) == 1
            if is_lone_fit if show_band is None else show_band:
                marks.draw_band(ax, drawn)
            draw = marks.draw_points if is_binned else marks.draw_fit
            lines.append((marks.draw_bars if kind == "bar" else draw)(ax, drawn, style))
            if show_counts:
                draw_counts(ax, drawn, style)

        self.ax_, self.figure_, self.line_ = ax, ax.figure, lines[0]
        self.count_ax_ = find_strip(ax)
        if self.count_ax_:
            make_room(ax, frame)
        finish(ax, *labels, despine)
        marks.place_legend(ax, ROOM if self.count_ax_ else 0)
        return self

    @staticmethod
    def _compute(
        rows: Rows, *, classwise: bool | int = False, **options: Any
    ) -> ReliabilityCurve | list[ReliabilityCurve]:
        options.setdefault("strategy", "auto")
        if classwise is False:
            return curve_of(rows, **options)
        # Each class has only its share of the rows to fill bins with.
        options.setdefault("n_bins", 5)
        wanted = _DEFAULT_CLASSES if classwise is True else classwise
        return worst_class_curves(
            rows, check_count("classwise", wanted, _MAX_CLASSES), **options
        )

    def _label(self, curve: ReliabilityCurve, name: str | None) -> str:
        error = f"{_ERROR_NAMES.get(curve.strategy, 'ECE')} {show_number(curve.ece, 3)}"
        if len(self.curves) > 1:
            prefix = "" if name is None else f"{name}, "
            name = f"{prefix}class {show_name(curve.pos_label)}"
        if curve.confidence != "positive":
            return legend_label(name, f"{error}, accuracy {curve.accuracy:.3f}")
        if not np.isfinite(curve.oe_ratio):
            return legend_label(name, error)
        return legend_label(name, f"{error}, O/E {show_number(curve.oe_ratio, 2)}")

    def _axis_labels(self) -> tuple[str, str]:
        if self.curve.confidence in _AXIS_LABELS:
            return _AXIS_LABELS[self.curve.confidence]
        of = f"the positive class ({show_name(self.curve.pos_label)})"
        if len(self.curves) > 1 or self.curve.pos_label is None:
            of = "each class"
        return f"Predicted probability of {of}", "Observed frequency"
