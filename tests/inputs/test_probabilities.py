import numpy as np
import pandas as pd
import polars as pl
import pytest

import sklearn_calib as sc
from tests.synthetic import make_proba

METRICS = [
    sc.expected_calibration_error,
    sc.classwise_calibration_error,
    sc.brier_loss,
    sc.negative_log_likelihood,
    sc.smooth_calibration_error,
    sc.aurc,
]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "list": np.ndarray.tolist,
    "Fortran": np.asfortranarray,
    "strided": lambda p: np.repeat(p, 2, axis=1)[:, ::2],
    "reversed": lambda p: p[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda p: p.astype(">f8"),
    "long double": lambda p: p.astype(np.longdouble),
    "float32": lambda p: p.astype(np.float32),
    "pandas": pd.DataFrame,
    "nullable": lambda p: pd.DataFrame(p, dtype="Float64"),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("k", [2, 7, 90])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(form, k):
    y, proba = make_proba(200, k)
    proba = proba.astype(np.float32).astype(float)
    tolerance = 1e-7 if form == "float32" and k == 90 else 1e-12
    for metric in METRICS:
        assert metric(y, FORMS[form](proba)) == pytest.approx(
            metric(y, proba), abs=tolerance
        )


def test_values_just_outside_are_clipped_in_a_copy():
    proba = np.array([[1.001, -0.001], [-0.0, 1 + 1e-9]])
    before = proba.copy()
    assert sc.expected_calibration_error([0, 1], [0, 1 + 1e-9]) == 0
    assert sc.brier_loss([0, 1], proba) == 0
    assert sc.classwise_calibration_error([0, 1], proba, strategy="quantile") == 0
    np.testing.assert_array_equal(proba, before)


def test_negative_zero_is_zero():
    proba = np.full((2, 30), -0.0)
    proba[[0, 1], [29, 0]] = 1
    assert sc.expected_calibration_error([29, 0], proba) == 0


def test_rounded_rows_are_used_as_they_are():
    loss = sc.negative_log_likelihood([0, 2], [[0.33, 0.33, 0.32], [0.34] * 3])
    assert loss == pytest.approx(-np.log(0.33 * 0.34) / 2)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([np.nan, 0.5, 0.5], "NaN"),
        ([2.0, -1.0, 0.0], "logits"),
        ([np.inf, 0, 0], "logits"),
        ([0.3, 0.3, 0.3], "rounding"),
        ([0.9123, 0.8, 0.7], "multilabel"),
    ],
)
@pytest.mark.usefixtures("small_blocks")
def test_the_first_bad_row_is_named_with_its_cause(metric, row, cause):
    y, proba = make_proba(400, 3)
    proba[[131, 133, 390]] = row
    with pytest.raises(ValueError, match=f"row 131 .*{cause}"):
        metric(y, proba)


@pytest.mark.parametrize(
    ("proba", "message"),
    [
        ([[10, 90], [60, 40]], "percentages"),
        ([0.5, 60], "row 1 .*percentages"),
        ([], "empty"),
        (np.zeros((2, 2, 2)), "Multi-output"),
        ([0.5, None], "row 1 holds NaN"),
        (np.ma.masked_array([0.5, 0.5], [0, 1]), "row 1 holds NaN"),
        ([[0.5, 0.5], [1.0]], "rectangular"),
        ([0.5j, 0.5], "real numbers"),
    ],
)
def test_other_refusals(proba, message):
    with pytest.raises(ValueError, match=message):
        sc.brier_loss([0, 1], proba)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "row 1"),
        ([np.nan, 1], "row 0"),
        ([1, np.inf], "row 1"),
        ([0, 0], "zero"),
        ([1e200, 1], "Divide"),
        ([1e-200, 0], "Divide"),
        ([1], "2 rows"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        sc.brier_loss([0, 1], [0.5, 0.5], sample_weight=weights)


@pytest.mark.parametrize("column", [np.log([0.2, 0.9]), [-0.1, 0.0]])
def test_one_column_of_log_probabilities_is_not_sent_to_the_sigmoid(column):
    with pytest.raises(ValueError, match="apply exp") as error:
        sc.brier_loss([0, 1], column)
    assert "sigmoid" not in str(error.value)
