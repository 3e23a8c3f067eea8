import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.isotonic import IsotonicRegression

from sklearn_calib import (
    expected_calibration_error,
    reliability_curve,
    smooth_calibration_error,
)
from tests.naive import case_a
from tests.report.populations import clustered, rare, risks, sampled
from tests.synthetic import make_proba


def share_in_band(curve):
    x, low, high = curve.band
    height = curve.prob_true
    if curve.strategy == "isotonic":
        height = height[np.searchsorted(curve.left_edge[1:], x, "right")]
    return np.mean((low - 1e-9 <= height) & (height <= high + 1e-9))


def test_one_entry_for_each_filled_bin():
    curve = reliability_curve(*case_a(), n_bins=5, sample_weight=np.full(40, 3))
    assert_allclose([curve.prob_pred, curve.prob_true], [[0.1, 0.9], [0.2, 0.8]])
    assert_allclose([curve.left_edge, curve.right_edge], [[0, 0.8], [0.2, 1]])
    assert_allclose([curve.count, curve.effective_count], [[60, 60], [20, 20]])
    assert (curve.ece, curve.accuracy) == pytest.approx((0.1, 0.8))


def test_intervals():
    wilson = reliability_curve(*case_a(), confidence_level=0.9)
    assert (wilson.low[0], wilson.high[0]) == pytest.approx(
        binomtest(4, 20).proportion_ci(0.9, "wilson")
    )
    wald = reliability_curve(*case_a(), interval="wald")
    assert wald.high[0] == pytest.approx(0.2 + 1.959964 * np.sqrt(0.16 / 20))


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_ece_is_the_metric(strategy):
    y, proba = make_proba(500, 4)
    curve = reliability_curve(y, proba, strategy=strategy)
    assert curve.ece == pytest.approx(
        expected_calibration_error(y, proba, strategy=strategy)
    )
    assert (curve.confidence, curve.pos_label) == ("top_label", None)


def test_isotonic_steps_are_the_regression():
    y, proba = make_proba(500, 2)
    p, weights = proba[:, 1].round(2), np.random.default_rng(0).random(500)
    curve = reliability_curve(y, p, strategy="isotonic", sample_weight=weights)
    steps = np.searchsorted(curve.left_edge, p, "right") - 1
    assert_allclose(
        curve.prob_true[steps],
        IsotonicRegression().fit(p, y, weights).predict(p),
        atol=1e-12,
    )


def test_a_smooth_curve_follows_the_truth():
    rng = np.random.default_rng(0)
    p = rng.random(100_000)
    y = rng.random(100_000) < p**1.2
    curve = reliability_curve(y, p, strategy="smooth")
    assert_allclose(curve.prob_true, curve.prob_pred**1.2, atol=0.012)
    assert curve.count.sum() == 100_000
    assert curve.ece == smooth_calibration_error(y, p)


@pytest.mark.parametrize("strategy", ["uniform", "quantile", "isotonic", "smooth"])
def test_the_band_holds_a_calibrated_curve_about_as_often_as_it_says(strategy):
    inside = []
    for seed in range(40):
        curve = reliability_curve(
            *make_proba(1000, 2, temperature=1, seed=seed),
            strategy=strategy,
            confidence_level=0.8,
        )
        inside.append(share_in_band(curve))
    assert 0.75 < np.mean(inside) < 0.9


@pytest.mark.parametrize("strategy", ["auto", "isotonic", "smooth"])
@pytest.mark.parametrize(
    "draw",
    [clustered(200, 8, 1), sampled(risks(10_000, rare(0.02)), False, 20)],
    ids=["clusters", "case-control"],
)
def test_intervals_and_band_allow_for_the_sampling(draw, strategy):
    in_band, covered = [], []
    for seed in range(15):
        curve = reliability_curve(
            **draw(np.random.default_rng(seed)), strategy=strategy
        )
        in_band.append(share_in_band(curve))
        covered.extend((curve.low <= curve.prob_pred) & (curve.prob_pred <= curve.high))
    assert 0.9 < np.mean(in_band) < 0.995
    assert np.mean(covered) > 0.9


@pytest.mark.parametrize(
    "options", [{"interval": "exact"}, {"confidence_level": 95}, {"strategy": "x"}]
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        reliability_curve(*case_a(), **options)
