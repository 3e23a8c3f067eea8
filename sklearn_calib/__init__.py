"""Measure, show and fix the calibration of scikit-learn classifiers."""

from ._displays.reliability import ReliabilityDisplay
from ._displays.risk_coverage import RiskCoverageDisplay
from ._estimators.linear import MatrixScaler, VectorScaler
from ._estimators.precomputed import PrecomputedClassifier
from ._estimators.scorers import (
    brier_scorer,
    classwise_ece_scorer,
    ece_scorer,
    make_calibration_scorer,
    nll_scorer,
)
from ._estimators.selective import SelectiveClassifier
from ._estimators.spline import SplineScaler
from ._estimators.subgroup import SubgroupScaler
from ._estimators.temperature import TemperatureScaler
from ._maps.prior import adjust_prior
from ._metrics.accumulator import CalibrationAccumulator
from ._metrics.binned import classwise_calibration_error, expected_calibration_error
from ._metrics.curve import ReliabilityCurve, reliability_curve
from ._metrics.decomposition import ScoreDecomposition, decompose_score
from ._metrics.proper import brier_loss, negative_log_likelihood
from ._metrics.risk import (
    calibration_intercept,
    calibration_slope,
    observed_expected_ratio,
)
from ._metrics.selective import (
    RiskCoverageCurve,
    augrc,
    aurc,
    excess_aurc,
    risk_coverage_curve,
)
from ._metrics.smooth import smooth_calibration_error
from ._report.report import CalibrationReport, calibration_report
from ._uncertainty.comparison import CalibrationComparison, compare_calibration
from ._uncertainty.interval import CalibrationInterval, calibration_interval
from ._uncertainty.significance import CalibrationTest, calibration_test
from ._uncertainty.subgroups import Subgroup, find_subgroups
from ._uncertainty.threshold import CertifiedThreshold, certify_threshold

__version__ = "0.2.0"

__all__ = [
    "CalibrationAccumulator",
    "CalibrationComparison",
    "CalibrationInterval",
    "CalibrationReport",
    "CalibrationTest",
    "CertifiedThreshold",
    "MatrixScaler",
    "PrecomputedClassifier",
    "ReliabilityCurve",
    "ReliabilityDisplay",
    "RiskCoverageCurve",
    "RiskCoverageDisplay",
    "ScoreDecomposition",
    "SelectiveClassifier",
    "SplineScaler",
    "Subgroup",
    "SubgroupScaler",
    "TemperatureScaler",
    "VectorScaler",
    "adjust_prior",
    "augrc",
    "aurc",
    "brier_loss",
    "brier_scorer",
    "calibration_intercept",
    "calibration_interval",
    "calibration_report",
    "calibration_slope",
    "calibration_test",
    "certify_threshold",
    "classwise_calibration_error",
    "classwise_ece_scorer",
    "compare_calibration",
    "decompose_score",
    "ece_scorer",
    "excess_aurc",
    "expected_calibration_error",
    "find_subgroups",
    "make_calibration_scorer",
    "negative_log_likelihood",
    "nll_scorer",
    "observed_expected_ratio",
    "reliability_curve",
    "risk_coverage_curve",
    "smooth_calibration_error",
]
