from dataclasses import astuple
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binom, binomtest

import sklearn_calib as sc
from tests import naive
from tests.simulation import COMPARISONS, INTERVALS, TESTS
from tests.synthetic import make_proba

Y, PROBA = make_proba(300, 4, temperature=1.2)


@pytest.mark.parametrize("metric", INTERVALS)
@given(data=naive.predictions(classes=(2, 5)))
def test_an_interval_holds_its_estimate_which_is_the_metric(metric, data):
    y, proba, weights = data
    labels = np.arange(proba.shape[1])
    result = sc.calibration_interval(
        y, proba, metric=metric, labels=labels, sample_weight=weights
    )
    saved = sc.PrecomputedClassifier("proba", classes=labels).fit(proba, y)
    assert result.estimate == pytest.approx(
        abs(sc.make_calibration_scorer(metric)(saved, proba, y, sample_weight=weights))
    )
    assert 0 <= result.low <= result.estimate <= result.high


def test_accuracy_has_the_exact_interval():
    result = sc.calibration_interval(
        *naive.case_a(), metric="accuracy", confidence_level=0.9
    )
    assert (result.low, result.high) == pytest.approx(
        binomtest(32, 40).proportion_ci(0.9)
    )


@pytest.mark.parametrize("metric", TESTS)
def test_one_confidence_is_the_binomial_test(metric):
    result = sc.calibration_test(
        [1] * 26 + [0] * 14, [0.5] * 40, metric=metric, n_resamples=20_000
    )
    hits = np.arange(41)
    assert result.statistic == pytest.approx(0.15)
    assert result.pvalue == pytest.approx(binomtest(26, 40).pvalue, abs=0.007)
    assert result.noise_floor == pytest.approx(
        binom.pmf(hits, 40, 0.5) @ abs(hits / 40 - 0.5), rel=0.02
    )


@pytest.mark.parametrize("k", [4, 80])
@pytest.mark.parametrize("metric", TESTS)
def test_the_noise_floor_is_the_mean_for_drawn_labels(metric, k):
    _, proba = make_proba(300, k)
    rng, labels = np.random.default_rng(0), np.arange(k)
    test = partial(
        sc.calibration_test,
        metric=metric,
        labels=labels,
        sample_weight=rng.exponential(size=300),
    )
    drawn = [
        test(rng.multinomial(1, proba).argmax(axis=1), proba, n_resamples=1).statistic
        for _ in range(300)
    ]
    assert test(Y, proba).noise_floor == pytest.approx(np.mean(drawn), rel=0.05)


@pytest.mark.parametrize("metric", TESTS)
def test_a_test_depends_on_its_seed_but_not_on_row_order_or_weight_scale(metric):
    test, weights = partial(sc.calibration_test, metric=metric, n_resamples=99), Y + 0.5
    expected = test(Y, PROBA, sample_weight=weights)
    assert astuple(
        test(Y[::-1], PROBA[::-1], sample_weight=weights[::-1] / 7)
    ) == pytest.approx(astuple(expected))
    assert (
        test(
            Y, PROBA, sample_weight=weights, random_state=np.random.RandomState(1)
        ).noise_floor
        != expected.noise_floor
    )


@pytest.mark.parametrize("metric", COMPARISONS)
def test_a_comparison_is_antisymmetric_and_its_pvalue_matches_its_interval(metric):
    y, bad = make_proba(400, 4, temperature=3)
    _, good = make_proba(400, 4, temperature=1)
    result = sc.compare_calibration(y, bad, good, metric=metric)
    mirror = sc.compare_calibration(y, good, bad, metric=metric)
    assert astuple(mirror) == pytest.approx(
        (-result.difference, -result.high, -result.low, result.pvalue)
    )
    assert result.high < 0
    assert sc.compare_calibration(
        y, bad, good, metric=metric, confidence_level=1 - result.pvalue
    ).high == pytest.approx(0, abs=1e-4)
    same = sc.compare_calibration(y, bad, bad, metric=metric)
    assert (same.difference, same.pvalue) == (0, 1)


def test_one_row_shows_nothing():
    assert sc.compare_calibration([1], [0.2], [0.9]).pvalue == 1


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (sc.calibration_interval, {"metric": "smooth_ece"}, "smooth_ece"),
        (sc.calibration_interval, {"norm": "max"}, "norm='max'"),
        (sc.calibration_interval, {"metric": "nll", "n_bins": 3}, "n_bins"),
        (sc.calibration_interval, {"confidence_level": 95}, "confidence_level"),
        (sc.calibration_test, {"metric": "brier"}, "brier"),
        (sc.calibration_test, {"n_resamples": 1_000_001}, "1,000,000"),
        (partial(sc.compare_calibration, y_proba_b=PROBA), {"metric": "aurc"}, "aurc"),
        (partial(sc.compare_calibration, y_proba_b=PROBA[1:]), {}, "inconsistent"),
    ],
)
def test_refusals(call, options, message):
    with pytest.raises(ValueError, match=message):
        call(Y, PROBA, **options)


def test_a_few_heavy_rows_are_too_few_to_tell():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        p, weights = rng.random(100), 0.5 ** rng.uniform(0, 750, 100)
        test = sc.calibration_test(
            rng.random(100) < p, p, metric="combined", sample_weight=weights
        )
        alarms += test.pvalue <= 0.05
    assert alarms <= 5
