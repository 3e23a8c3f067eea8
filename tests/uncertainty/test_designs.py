"""Weights, clusters, layouts and odd input, in every interval, test and comparison."""

from dataclasses import astuple
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binomtest

import sklearn_calib as sc
from tests import naive
from tests.populations import RISK_METRICS
from tests.simulation import COMPARISONS, INTERVALS, TESTS
from tests.synthetic import make_logits, make_proba


def compare(y, proba, **options):
    return sc.compare_calibration(y, proba, np.flip(proba, axis=0), **options)


CALLS = {
    f"{name} of {metric}": partial(call, metric=metric)
    for name, call, metrics in [
        ("interval", sc.calibration_interval, [*INTERVALS, *RISK_METRICS]),
        ("test", partial(sc.calibration_test, n_resamples=49), [*TESTS, "combined"]),
        ("comparison", compare, [*COMPARISONS, "miscalibration"]),
    ]
    for metric in metrics
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
Y, PROBA = make_proba(240, 3, temperature=1.5)


@settings(max_examples=25)
@given(data=naive.predictions(classes=(2, 3)), n_clusters=st.integers(0, 9))
def test_any_input_gives_ordered_limits_and_a_pvalue(data, n_clusters):
    y, proba, weights = data
    clusters = np.arange(len(y)) % n_clusters if n_clusters else None
    labels = np.arange(proba.shape[1])
    for call in CALLS.values():
        result = call(y, proba, labels=labels, sample_weight=weights, clusters=clusters)
        first, *_ = astuple(result)
        assert 0 <= getattr(result, "pvalue", 0) <= 1
        if hasattr(result, "low"):
            assert result.low <= result.high
            assert np.isnan(first) or result.low <= first <= result.high


@every_call
def test_a_cluster_for_each_row_changes_nothing(call):
    assert astuple(call(Y, PROBA, clusters=np.arange(240))) == pytest.approx(
        astuple(call(Y, PROBA)), rel=0.02
    )


@every_call
def test_the_scale_of_weights_and_the_names_of_clusters_are_moot(call):
    weights, clusters = np.array([1, 1, 4.0])[Y], np.arange(240) // 4
    names = [f"patient {code:02}" for code in clusters]
    assert astuple(
        call(Y, PROBA, sample_weight=weights * 1e-30, clusters=names)
    ) == pytest.approx(
        astuple(call(Y, PROBA, sample_weight=weights, clusters=clusters))
    )


@every_call
def test_three_clusters_tell_little(call):
    y, proba = make_proba(600, 3, temperature=4)
    few, many = (call(y, proba, clusters=np.arange(600) % n) for n in (3, 200))
    assert getattr(few, "pvalue", 1) == 1
    if hasattr(few, "low"):
        assert few.high - few.low > 4 * (many.high - many.low)


@pytest.mark.parametrize("name", [name for name in CALLS if "comparison" not in name])
def test_tokens_are_rows_in_the_clusters_of_their_sequences(name):
    y, logits = make_logits(240, 3, temperature=1.5)
    y[::7], call = -100, CALLS[name]
    layout = {"from_logits": True, "ignore_label": -100, "class_axis": 1}
    found = call(y.reshape(20, 12), logits.reshape(20, 12, 3).swapaxes(1, 2), **layout)
    kept = y >= 0
    expected = call(y[kept], PROBA[kept], clusters=(np.arange(240) // 12)[kept])
    assert astuple(found) == pytest.approx(astuple(expected))


@every_call
def test_multilabel_input_finds_a_fault(call):
    rng = np.random.default_rng(0)
    q = expit(rng.normal(size=(300, 4)))
    y, p = rng.random(q.shape) < q, expit(logit(q) + 1)
    found = call(y, p, multilabel=True)
    if call.keywords["metric"] == "classwise_ece":
        errors = [sc.expected_calibration_error(y[:, k], p[:, k]) for k in range(4)]
        assert astuple(found)[0] == pytest.approx(np.mean(errors))
        assert found.pvalue <= 0.02 if hasattr(found, "pvalue") else found.low > 0
    elif call.func is not compare:
        pooled = call(y.ravel(), p.ravel(), clusters=np.arange(1200) // 4)
        assert astuple(found) == pytest.approx(astuple(pooled))
    else:
        assert found.low < found.difference < found.high


def test_the_ratio_and_the_intercept_have_exact_limits_for_one_probability():
    for hits in (0, 3):
        y, p = np.arange(200) < hits, np.full(200, 0.01)
        limits = np.array(binomtest(hits, 200).proportion_ci())
        for metric, expected in [
            ("oe_ratio", limits / 0.01),
            ("intercept", logit(limits) - logit(0.01)),
        ]:
            result = sc.calibration_interval(y, p, metric=metric)
            assert [result.low, result.high] == pytest.approx(expected)


def test_the_slope_has_the_wider_of_statsmodels_intervals():
    sm = pytest.importorskip("statsmodels.api")
    y, p = Y == 0, PROBA[:, 0]
    model = sm.Logit(y, sm.add_constant(logit(p)))
    fits = [model.fit(disp=0, cov_type=kind) for kind in ("nonrobust", "HC0")]
    result = sc.calibration_interval(y, p, metric="slope")
    assert [result.low, result.high] == pytest.approx(
        max(fits, key=lambda fit: fit.bse[1]).conf_int()[1]
    )


def test_miscalibration_ignores_how_well_the_classes_are_separated():
    y, proba = make_proba(4000, 2, temperature=1)
    blunt = np.full(4000, 0.5)
    assert sc.compare_calibration(y, proba, blunt).pvalue < 1e-9
    result = sc.compare_calibration(y, proba, blunt, metric="miscalibration")
    assert result.pvalue > 0.3
    assert abs(result.difference) < 0.001


def test_frames_are_compared_by_the_names_of_their_columns():
    pd = pytest.importorskip("pandas")
    a = pd.DataFrame(PROBA, columns=["cat", "dog", "emu"])
    b, names = a[["emu", "cat", "dog"]], a.columns.to_numpy()[Y]
    for metric in ("nll", "ece"):
        assert sc.compare_calibration(names, a, b, metric=metric).difference == 0
    with pytest.raises(ValueError, match="contradicts"):
        sc.compare_calibration(names, a, b, labels=list(a))
    with pytest.raises(ValueError, match="different orders"):
        sc.compare_calibration(Y, a, b)
    with pytest.raises(ValueError, match="different orders"):
        sc.compare_calibration(np.eye(3)[Y], a, b, multilabel=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "quantile", "n_resamples": 10}, "20 rows cannot fill them"),
        ({"n_bins": 10_000, "n_resamples": 1}, "Lower n_bins"),
        ({"n_resamples": 9999}, "at most 2,666"),
    ],
)
def test_a_classwise_test_out_of_proportion_is_refused(options, message):
    proba = np.broadcast_to(1 / 50_000, (20, 50_000))
    with pytest.raises(ValueError, match=message):
        sc.calibration_test(
            range(20), proba, labels=range(50_000), metric="classwise_ece", **options
        )


def test_edges_need_only_hold_the_stated_confidences():
    y, p = Y == 0, 0.3 + PROBA[:, 0] / 5
    options = {"n_bins": [0.3, 0.4, 0.5], "sample_weight": np.where(y, 1, 20)}
    assert sc.calibration_test(y, p, **options).pvalue == 0.001
