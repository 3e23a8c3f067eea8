"""The calibration report."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.layout import pop_layout
from .._inputs.options import check_count, check_fraction
from .._metrics.answers import check_rows_or_answers
from .._metrics.curve_bins import count_bins
from .._metrics.null import Seed, check_seed
from .._uncertainty.offered import check_offered
from .._uncertainty.significance import MAX_RESAMPLES
from .conclusion import sentences
from .findings import examine
from .groups import Groups
from .page import as_fragment, as_page
from .pictures import Panel, choose_panels
from .records import Findings, from_plain
from .text import as_text
from .verdicts import Standard


class CalibrationReport(Stored):
    """What `calibration_report` returns. Print it, or show it in a notebook.

    See Also
    --------
    calibration_report : Make a report.

    Examples
    --------
    >>> from sklearn_calib import calibration_report
    >>> calibration_report([0, 1], [0.4, 0.6]).to_dict()["verdict"]
    'unknown'
    """

    def __init__(self, findings: Findings, panels: dict[str, Panel]) -> None:
        self._findings, self._panels = findings, panels

    def to_dict(self) -> dict[str, Any]:
        """Return all figures, ready for JSON.

        Returns
        -------
        dict
            The conclusion is under ``"verdict"``, and its sentences are under
            ``"verdicts"``. The manual's page on the report describes every key.
        """
        return asdict(self._findings) | {"verdicts": sentences(self._findings)}

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Make one self-contained page with the verdict, the tables and the diagram.

        Without matplotlib, the page has no diagram.

        Parameters
        ----------
        path : str or path-like, default=None
            The file to write the page to, in UTF-8.

        Returns
        -------
        str
            The page.
        """
        page = as_page(self._findings, self._panels)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_findings": asdict(self._findings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._findings = from_plain(Findings, self._findings)

    def __repr__(self) -> str:
        return as_text(self._findings)

    def _repr_html_(self) -> str:
        return as_fragment(self._findings, self._panels)


def calibration_report(
    y_true: ArrayLike,
    y_proba: ArrayLike = None,
    *,
    confidence_score: ArrayLike = None,
    groups: ArrayLike = None,
    features: ArrayLike = None,
    clusters: ArrayLike = None,
    tolerance: float | Literal["auto"] = "auto",
    confidence_level: float = 0.95,
    n_resamples: int = 999,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    random_state: Seed = 0,
    **options: Any,
) -> CalibrationReport:
    """Say whether a model is miscalibrated, in which direction, and for whom.

    The verdict rests on the combined test of `calibration_test`, and on an upper limit
    of the calibration error:

    - "miscalibrated": the test rejects, and the error may matter.
    - "negligible": it rejects, but the error is at most a quarter of `tolerance`.
    - "calibrated": it does not reject, and the error is at most `tolerance`.
    - "unknown": it does not reject, but the error may be larger.

    With two classes the report speaks of the positive class's risk, and with more, of
    the confidence in the top label. One miscalibrated class makes the model so.

    Parameters
    ----------
    y_true, y_proba
        As in `expected_calibration_error`.
    confidence_score : array-like of shape (n_samples,), default=None
        In place of `y_proba`, the probability that each answer is right. `y_true` then
        says which were.
    groups : array-like of shape (n_samples,) or (n_samples, n_columns), default=None
        A subgroup, month or test set for each row; at most 1,000 distinct ones. Each
        gets a verdict of its own.
    features : data frame or array-like of shape (n_samples, n_features), default=None
        A table to search for miscalibrated groups, as `find_subgroups` does.
    clusters : array-like of shape (n_samples,), default=None
        The patient, image or question that each row belongs to. Tests and intervals
        allow for rows of one cluster being alike. For labels of several dimensions, the
        default is their first axis.
    tolerance : float or "auto", default="auto"
        The acceptable mean gap between probability and true rate. "auto" is a fifth of
        the rarer outcome's rate, and at most 0.05; each class and group has its own.
    confidence_level : float, default=0.95
        The level of each interval. The chance of any false alarm, in all of the
        report's tests together, is at most ``1 - confidence_level``.
    n_resamples : int, default=999
        The number of draws for the noise floor of the ECE.
    labels, pos_label, sample_weight
        As in `expected_calibration_error`. The scale of the weights does not matter.
    random_state : int, Generator or None, default=0
        Seeds those draws, and the search of `features`.
    **options : dict
        `n_bins`, `strategy`, `confidence`, `debias` and the keywords for layouts, as in
        `expected_calibration_error`. The verdict does not depend on the bins.

    Returns
    -------
    CalibrationReport
        An object to print, to show in a notebook, to save with `to_html`, or to read
        with `to_dict`.

    See Also
    --------
    ReliabilityDisplay : Draw the diagram alone.
    SplineScaler : Repair a miscalibrated model.

    Examples
    --------
    A forecast of 6% for an event that comes 2% of the time:

    >>> from sklearn_calib import calibration_report
    >>> found = calibration_report([1] * 20 + [0] * 980, [0.06] * 1000).to_dict()
    >>> found["verdict"], found["verdicts"][1]
    ('miscalibrated', 'It over-predicts class 1: 6% on average, against a true 2%.')

    Answers that claim to be 95% sure, and are 70% right:

    >>> right = [True] * 140 + [False] * 60
    >>> calibration_report(right, confidence_score=[0.95] * 200).to_dict()["direction"]
    'overconfident'
    """
    if not (isinstance(tolerance, str) and tolerance == "auto"):
        tolerance = check_fraction("tolerance", tolerance)
    standard = Standard(check_fraction("confidence_level", confidence_level), tolerance)
    n_draws = check_count("n_resamples", n_resamples, MAX_RESAMPLES)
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
    if "n_bins" in options:
        options["n_bins"] = count_bins(options["n_bins"], len(rows))
    options = check_offered("calibration_report", "ece", ("ece",), options)
    grouping = None if groups is None else Groups.check(groups, rows)
    random = check_seed(random_state)
    found = examine(rows, grouping, features, standard, options, n_draws, random)
    return CalibrationReport(found, choose_panels(rows, grouping, found))
