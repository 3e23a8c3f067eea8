import numpy as np
import pytest
from scipy.special import expit, logit

import sklearn_calib as sc
from tests.synthetic import make_proba

METRICS = (sc.observed_expected_ratio, sc.calibration_intercept, sc.calibration_slope)


def test_published_figures(real):
    flares = real("solar_flares_c1")
    found = [metric(flares["y"], flares["proba_NOAA"]) for metric in METRICS]
    assert found == pytest.approx([0.9287, -0.1451, 1.2176], abs=5e-5)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (4, -2), (0.01, -5), (-1, 0)])
def test_statsmodels_agrees(slope, shift, weighted):
    sm = pytest.importorskip("statsmodels.api")
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    y, p = rng.random(3000) < expit(z - 3), expit(slope * z + shift)
    weights = rng.integers(4, size=3000) if weighted else None
    glm = {"family": sm.families.Binomial(), "freq_weights": weights}
    a = sm.GLM(y, np.ones(3000), offset=logit(p), **glm).fit(tol=1e-12).params[0]
    b = sm.GLM(y, sm.add_constant(logit(p)), **glm).fit(tol=1e-12).params[1]
    found = [metric(y, p, sample_weight=weights) for metric in METRICS[1:]]
    assert found == pytest.approx([a, b], abs=1e-6)


def test_two_probabilities_by_hand():
    y, p = [1, 0, 0, 0, 0, 1, 1, 1, 0], [0.1] * 5 + [0.6] * 4
    assert sc.observed_expected_ratio(y, p) == pytest.approx(4 / 2.9)
    assert sc.calibration_slope(y, p) == pytest.approx(np.log(12) / np.log(13.5))
    assert expit(logit(p) + sc.calibration_intercept(y, p)).sum() == pytest.approx(4)


@pytest.mark.parametrize("metric", METRICS)
def test_more_classes_use_the_top_label_or_one_class(metric):
    y, proba = make_proba(300, 4)
    assert metric(y, proba) == pytest.approx(
        metric(proba.argmax(axis=1) == y, proba.max(axis=1))
    )
    assert metric(y, proba, confidence="positive", pos_label=2) == pytest.approx(
        metric(y == 2, proba[:, 2])
    )


def test_probabilities_of_0_and_1():
    y, p = [0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4
    assert sc.calibration_slope([*y, 0, 1], [*p, 0, 1]) == pytest.approx(0.5, abs=1e-5)
    assert sc.calibration_slope([*y, 1, 0], [*p, 0, 1]) < 0
    # One event at 0 counts as one more event that the other rows must account for.
    assert sc.calibration_intercept([1, 0, 1, 0, 1], [0.5] * 4 + [0]) == pytest.approx(
        np.log(3)
    )
    assert sc.observed_expected_ratio([1, 0], [0.0, 0.0]) == np.inf


@pytest.mark.parametrize("p", [[0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0.2, 0.4]])
def test_separation_gives_an_infinite_slope(p):
    assert sc.calibration_slope([0, 0, 1, 1], p) == np.inf
    assert sc.calibration_slope([1, 1, 0, 0], p) == -np.inf
    result = sc.calibration_interval([0, 0, 1, 1], p, metric="slope")
    assert (result.low, result.high) == (-np.inf, np.inf)


def test_one_outcome_gives_an_infinite_intercept():
    assert sc.calibration_intercept([0, 0], [0.1, 0.2]) == -np.inf
    assert sc.calibration_intercept([1, 0], [0.1, 0.2], sample_weight=[1, 0]) == np.inf


@pytest.mark.parametrize(
    ("metric", "y", "p"),
    [
        (sc.calibration_slope, [0, 0], [0.1, 0.2]),
        (sc.calibration_slope, [0, 1], [0.3, 0.1 + 0.2]),
        (sc.observed_expected_ratio, [0, 0], [0.0, 0.0]),
    ],
)
def test_an_undefined_value_says_why(metric, y, p):
    with pytest.warns(UserWarning, match="undefined"):
        assert np.isnan(metric(y, p))
