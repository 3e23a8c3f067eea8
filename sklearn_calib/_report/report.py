"""The calibration report."""

from dataclasses import asdict
from typing import Any

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.options import check_count, check_fraction
from .._metrics.null import Seed, check_seed
from .._metrics.rows import Rows
from .._uncertainty.offered import check_offered
from .._uncertainty.significance import MAX_RESAMPLES
from . import render, wording
from .findings import examine
from .records import Findings, from_plain


class CalibrationReport(Stored):
    """What `calibration_report` returns. Print it, or show it in a notebook.

    Examples
    --------
    >>> from sklearn_calib import calibration_report
    >>> calibration_report([0, 1], [0.4, 0.6]).to_dict()["ece"]["verdict"]
    'unknown'
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def to_dict(self) -> dict[str, Any]:
        """Return all figures, and the sentences as ``"verdicts"``, ready for JSON."""
        return asdict(self._findings) | {"verdicts": wording.verdicts(self._findings)}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_findings": asdict(self._findings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._findings = from_plain(Findings, self._findings)

    def __repr__(self) -> str:
        return render.as_text(self._findings)

    def _repr_html_(self) -> str:
        return render.as_html(self._findings)


def calibration_report(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    groups: ArrayLike = None,
    confidence_level: float = 0.95,
    n_resamples: int = 999,
    labels: ArrayLike = None,
    pos_label: Any = None,
    sample_weight: ArrayLike = None,
    random_state: Seed = 0,
    **options: Any,
) -> CalibrationReport:
    """Say whether a model is miscalibrated, in which direction, and for whom.

    The report has accuracy, the proper scores and ECE with their intervals, ECE's noise
    floor and p-value, the classes and groups that are off by more than noise, and its
    conclusions as sentences.

    Parameters
    ----------
    y_true, y_proba
        As in `expected_calibration_error`.
    groups : array-like of shape (n_samples,), default=None
        A subgroup, month or test set for each row; at most 1,000 distinct ones. Each is
        judged against its own noise floor, allowing for their number.
    confidence_level : float, default=0.95
        The level of the intervals; one less it is the level of the tests.
    n_resamples, labels, pos_label, sample_weight, random_state
        As in `calibration_test`.
    **options : dict
        `n_bins`, `strategy`, `confidence` and `debias`, as for the ECE.

    Returns
    -------
    CalibrationReport
        An object to print, to show in a notebook, or to read with `to_dict`.

    Examples
    --------
    A forecast of 95% that comes true 70% of the time:

    >>> from sklearn_calib import calibration_report
    >>> report = calibration_report([1] * 140 + [0] * 60, [0.95] * 200)
    >>> report.to_dict()["verdicts"][2]
    'It is overconfident in its top label: 95.0% sure on average, and 70.0% right.'
    """
    options = check_offered("calibration_report", "ece", ("ece",), options)
    level = check_fraction("confidence_level", confidence_level)
    n_draws = check_count("n_resamples", n_resamples, MAX_RESAMPLES)
    rows = Rows.check(y_true, y_proba, labels, pos_label, sample_weight)
    return CalibrationReport(
        examine(rows, groups, options, level, n_draws, check_seed(random_state))
    )
