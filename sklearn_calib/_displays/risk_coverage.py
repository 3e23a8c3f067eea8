"""The risk-coverage plot."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.layout import pop_layout
from .._metrics.rows import Rows
from .._metrics.selective import (
    RiskCoverageCurve,
    curve_of_errors,
    errors_of,
    risk_coverage_curve,
)
from .base import Display
from .canvas import curve_style, finish, get_axes, is_labelled, legend_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RiskCoverageDisplay(Display):
    """The error rate among accepted rows, against the share that is accepted.

    Make one with `from_estimator`, `from_predictions` or `from_cv_results`. They take
    the arguments of `risk_coverage_curve` and of `plot`.

    Parameters
    ----------
    curve : RiskCoverageCurve
        What `risk_coverage_curve` returned.
    name : str, default=None
        The name in the legend.

    Attributes
    ----------
    coverage, risk, aurc, excess_aurc
        Those of `curve`.
    ax_, figure_, line_ : matplotlib objects
        The axes, the figure and the model's line.

    See Also
    --------
    risk_coverage_curve : The same figures, without drawing.
    SelectiveClassifier : Abstain below a threshold.

    Examples
    --------
    Mark what accepting confidences of 0.8 and more would do:

    >>> from sklearn_calib import RiskCoverageDisplay
    >>> y, proba = [1, 1, 0, 0], [0.9, 0.9, 0.2, 0.6]
    >>> draw = RiskCoverageDisplay.from_predictions
    >>> draw(y, proba, pos_label=1, threshold=0.8).aurc
    0.0625
    """

    _ranks_rows = True
    _curve_options: ClassVar = {"confidence_score"}

    def __init__(self, curve: RiskCoverageCurve, *, name: str | None = None) -> None:
        super().__init__(curve, name=name)
        self.coverage: Floats = curve.coverage
        self.risk: Floats = curve.risk
        self.aurc, self.excess_aurc = curve.aurc, curve.excess_aurc

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_proba: ArrayLike = None,
        *,
        labels: ArrayLike = None,
        pos_label: Any = None,
        sample_weight: ArrayLike = None,
        confidence_score: ArrayLike = None,
        name: str | None = None,
        **options: Any,
    ) -> Self:
        """Draw the curve of some probabilities, or of a confidence score.

        Parameters
        ----------
        y_true, y_proba, confidence_score
            As in `risk_coverage_curve`.
        labels, pos_label, sample_weight
            As in `expected_calibration_error`.
        name : str, default=None
            The name in the legend.
        **options : dict
            The arguments of `plot`, and the keywords for layouts of
            `expected_calibration_error`.

        Returns
        -------
        display
            The display, drawn.
        """
        curve = risk_coverage_curve(
            y_true,
            y_proba,
            labels=labels,
            pos_label=pos_label,
            sample_weight=sample_weight,
            confidence_score=confidence_score,
            **pop_layout(options),
        )
        return cls(curve, name=name).plot(**options)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        name: str | None = None,
        threshold: float | None = None,
        ref_line: bool = True,
        curve_kwargs: dict[str, Any] | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax, name, curve_kwargs, despine
            As in `ReliabilityDisplay.plot`.
        threshold : float, default=None
            Mark this operating point, such as a `SelectiveClassifier`'s `threshold_`.
        ref_line : bool, default=True
            Whether to draw the best possible curve, and the risk without abstention.

        Returns
        -------
        self
            The display, drawn.
        """
        ax = get_axes(ax, (5.6, 4.2))
        figures = f"AURC {self.aurc:.4f}, E-AURC {self.excess_aurc:.4f}"
        style = curve_style(
            ax, legend_label(self.name if name is None else name, figures), curve_kwargs
        )
        # Ties can put the first point far to the right, or make it the only one.
        first: dict[str, Any] = (
            {"marker": "o", "markersize": 4, "markevery": [0]}
            if self.coverage[0] > 0.01
            else {}
        )
        (self.line_,) = ax.plot(self.coverage, self.risk, **first | style)
        if ref_line:
            coverage = np.union1d(
                np.linspace(0, 1, 201)[1:], max(1 - self.risk[-1], 1e-9)
            )
            _reference(
                ax,
                coverage,
                self.curve.best_risk(coverage),
                ":",
                "Best possible ranking",
                style["color"],
            )
            _reference(
                ax, [0, 1], [self.risk[-1]] * 2, "--", "No abstention", style["color"]
            )
        if threshold is not None:
            self._mark(ax, threshold, style["color"])
        self.ax_, self.figure_ = ax, ax.figure
        ax.set_xlim(0, 1.02)
        # Room for the legend above the curves, but not for a spike in the first rows.
        top = max(1.5 * self.risk[self.coverage >= 0.02].max(), 0.01)
        top = top if ax.get_autoscaley_on() else max(top, ax.get_ylim()[1])
        ax.set_ylim(-0.02 * min(top, 1), min(top, 1.02))
        finish(
            ax,
            "Coverage (share of rows accepted)",
            "Risk (error rate among accepted rows)",
            despine,
        )
        return self

    @staticmethod
    def _compute(
        rows: Rows, *, confidence_score: ArrayLike = None
    ) -> RiskCoverageCurve:
        return curve_of_errors(errors_of(rows, confidence_score))

    def _mark(self, ax: "Axes", threshold: float, colour: Any) -> None:
        last = np.count_nonzero(self.curve.thresholds >= threshold) - 1
        coverage, risk = (self.coverage[last], self.risk[last]) if last >= 0 else (0, 0)
        label = (
            f"{coverage:.1%} accepted at {risk:.1%} error"
            if last >= 0
            else "Nothing accepted"
        )
        ax.plot(
            coverage,
            risk,
            "D",
            color=colour,
            markeredgecolor="black",
            label=f"Threshold {threshold:.4g}: {label}",
            zorder=3,
        )


def _reference(
    ax: "Axes", x: ArrayLike, y: ArrayLike, dashes: str, label: str, colour: Any
) -> None:
    """Draw a model's reference line in its colour; the legend explains it once."""
    ax.plot(
        x,
        y,
        dashes,
        color=colour,
        linewidth=1,
        alpha=0.8,
        label=None if is_labelled(ax, label) else label,
    )
