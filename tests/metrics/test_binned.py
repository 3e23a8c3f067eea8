import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from sklearn_calib import (
    classwise_calibration_error,
    expected_calibration_error,
    reliability_curve,
)
from sklearn_calib._metrics import binned
from tests import naive
from tests.synthetic import make_proba

NORMS = st.sampled_from(["l1", "l2", "max"])


@pytest.mark.parametrize(
    ("p", "y", "options", "expected"),
    [
        ([0.8, 0.8, 1], [1, 1, 0], {"n_bins": 2}, 0.2),
        ([0, 0, 0.2, 0.2], [1, 0, 0, 0], {"n_bins": 2}, 0.15),
        ([0.2, 0.2, 0.8, 0.8], [1, 0, 1, 1], {"n_bins": 5}, 0.25),
        (
            [0.2, 0.2, 0.8, 0.8],
            [1, 0, 1, 1],
            {"n_bins": 5, "confidence": "top_label"},
            0.05,
        ),
        ([0.7, 0.75], [1, 0], {"n_bins": 10}, 0.225),
        ([0.7, 0.75], [1, 0], {"n_bins": [0.5, 0.7, 0.8]}, 0.225),
        ([1 - 0.9, 0.15], [1, 0], {"n_bins": 10}, 0.375),
        ([0.9] * 4, [1, 0, 0, 0], {"n_bins": 2, "strategy": "quantile"}, 0.65),
        (
            [0.9] * 4,
            [1, 0, 0, 0],
            {"n_bins": 2, "strategy": "quantile", "norm": "l2", "debias": True},
            0.6,
        ),
        ([0.5], [0], {"confidence": "top_label", "norm": "max"}, 0.5),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_by_hand(p, y, options, expected, dtype):
    p = np.array(p, dtype)
    for proba in (p, np.column_stack((1 - p, p))):
        result = expected_calibration_error(y, proba, **options)
        assert type(result) is float
        assert result == pytest.approx(expected, abs=1e-7)


@given(naive.predictions(), st.integers(1, 40), NORMS)
def test_against_a_loop(data, n_bins, norm):
    y, proba, _ = data
    options = {"labels": np.arange(proba.shape[1]), "n_bins": n_bins, "norm": norm}
    top = naive.ece(proba.max(axis=1), proba.argmax(axis=1) == y, n_bins, norm)
    each = [naive.ece(p, y == k, n_bins, norm) for k, p in enumerate(proba.T)]
    assert expected_calibration_error(
        y, proba, confidence="top_label", **options
    ) == pytest.approx(top)
    assert expected_calibration_error(
        y, proba, confidence="positive", pos_label=0, **options
    ) == pytest.approx(each[0])
    np.testing.assert_allclose(
        classwise_calibration_error(y, proba, average=None, **options), each, atol=1e-12
    )


@pytest.mark.parametrize("n_bins", [10, 100])
def test_uniform_edges_equal_their_number(n_bins):
    y, proba = make_proba(3000, 5)
    proba = np.random.default_rng(0).multinomial(10, proba).astype(np.float32) / 10
    for metric in (expected_calibration_error, classwise_calibration_error):
        edges = np.linspace(0, 1, n_bins + 1)
        assert metric(y, proba, n_bins=edges) == pytest.approx(
            metric(y, proba, n_bins=n_bins)
        )


@pytest.mark.parametrize(
    ("p", "n_bins", "counts"),
    [
        (np.linspace(0, 1, 12), 4, [3, 3, 3, 3]),
        (np.logspace(-20, -9, 12), 3, [4, 4, 4]),
        ([0.1] * 4 + [0.9] * 6, 2, [4, 6]),
        ([0.1] * 6 + [0.9] * 4, 2, [6, 4]),
        ([0.1 + 0.2, 0.3] * 2, 2, [4]),
        ([0.2, 1.0], 15, [1, 1]),
    ],
)
def test_quantile_bins_hold_equal_mass_and_never_split_ties(p, n_bins, counts):
    curve = reliability_curve(
        np.arange(len(p)) % 2, p, n_bins=n_bins, strategy="quantile"
    )
    assert curve.count.tolist() == counts


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_classwise_is_each_column_on_its_own(strategy, norm):
    y, proba = make_proba(300, 20)
    options = {
        "strategy": strategy,
        "norm": norm,
        "debias": True,
        "sample_weight": y % 3 + 0.5,
    }
    each = [
        expected_calibration_error(y == k, p, **options) for k, p in enumerate(proba.T)
    ]
    np.testing.assert_allclose(
        classwise_calibration_error(y, proba, average=None, **options), each, atol=1e-9
    )


@given(naive.predictions(), st.sampled_from(["l1", "l2"]))
def test_debiasing_only_lowers_and_stops_at_zero(data, norm):
    y, proba, weights = data
    options = {
        "labels": np.arange(proba.shape[1]),
        "norm": norm,
        "sample_weight": weights,
    }
    plain = expected_calibration_error(y, proba, **options)
    assert 0 <= expected_calibration_error(y, proba, debias=True, **options) <= plain


def test_a_bin_of_one_row_is_taken_for_noise():
    debiased = partial(expected_calibration_error, [0, 1], [0.3, 0.7], debias=True)
    assert debiased(norm="l2") == 0
    explained = np.sqrt(2 / np.pi * 0.15 * 0.85)
    assert debiased(norm="l1") == pytest.approx(0.3 - explained)


def test_debiased_l2_agrees_with_uncertainty_calibration():
    peer = pytest.importorskip("calibration")
    y, proba = make_proba(150, 2)
    binned = peer.bin(
        list(zip(proba[:, 1], y, strict=True)), peer.get_equal_prob_bins([], 15)
    )
    ours = expected_calibration_error(y, proba, norm="l2", debias=True)
    assert ours == pytest.approx(peer.unbiased_l2_ce(binned))
    assert ours > 0


@pytest.mark.parametrize(
    "metric", [expected_calibration_error, classwise_calibration_error]
)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_bins": 10_001}, "10,000"),
        ({"n_bins": 0}, "n_bins"),
        ({"n_bins": 2.5}, "n_bins"),
        ({"n_bins": True}, "n_bins"),
        ({"n_bins": [0, 0.6, 0.5, 1]}, "rise strictly"),
        ({"n_bins": [0.5, 1]}, "edges in n_bins"),
        ({"n_bins": [0, 1], "strategy": "quantile"}, "must be a number"),
        ({"strategy": "kmeans"}, "strategy"),
        ({"norm": "l3"}, "norm"),
        ({"norm": "max", "debias": True}, "debias"),
        ({"debias": "no"}, "debias"),
    ],
)
def test_bad_options(metric, options, message):
    with pytest.raises(ValueError, match=message):
        metric([0, 1], [0.2, 0.8], **options)


def test_the_positive_class_of_three_must_be_named():
    with pytest.raises(ValueError, match="pos_label"):
        expected_calibration_error([0, 1, 2], np.eye(3), confidence="positive")


def test_published_figures(real):
    vgg, gpt = real("cifar100_vgg19"), real("sst2_gpt2")
    dense, flares = real("cifar100_densenet40"), real("solar_flares_c1")
    ece = expected_calibration_error
    assert round(ece(vgg["y"], softmax(vgg["logits"], axis=1)), 3) == 0.197
    proba = softmax(gpt["logits"], axis=1)
    assert round(ece(gpt["y"], proba, confidence="top_label"), 3) == 0.200
    assert round(ece(gpt["y"], proba), 3) == 0.273
    assert round(ece(dense["correct"], dense["confidence"]), 7) == 0.2115629
    assert round(ece(dense["correct"], dense["confidence"], norm="max"), 7) == 0.4540033
    assert round(ece(flares["y_731"], flares["proba_731_DAFFS"]), 3) == 0.075


@given(naive.predictions(), st.sampled_from(["uniform", "quantile"]), st.booleans())
def test_each_class_gets_the_error_of_its_own_column(data, strategy, weighted):
    y, proba, weights = data
    options = {"strategy": strategy, "n_bins": 7, "norm": "l2"}
    options["sample_weight"] = weights if weighted else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binned, "_MANY_BINS", 0)
        found = classwise_calibration_error(
            y, proba, labels=range(proba.shape[1]), average=None, **options
        )
    for k, column in enumerate(proba.T[:4]):
        expected = expected_calibration_error(y == k, column, **options)
        assert found[k] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("pos_label", [0, 1])
def test_classwise_error_of_one_column_on_the_edges(pos_label):
    rng = np.random.default_rng(0)
    y, p = rng.integers(2, size=200), rng.integers(21, size=200) / 20
    found = classwise_calibration_error(
        y, p, n_bins=10, pos_label=pos_label, average=None
    )
    assert found[pos_label] == pytest.approx(naive.ece(p, y == pos_label, 10))
    assert found[1 - pos_label] == pytest.approx(naive.ece(1 - p, y != pos_label, 10))


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_classwise_memory_follows_the_input(strategy):
    y, proba = make_proba(20, 50_000)
    options = {"n_bins": 10_000, "strategy": strategy}
    tracemalloc.start()
    try:
        found = classwise_calibration_error(y, proba, average=None, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5 * proba.nbytes
    expected = expected_calibration_error(y == 0, proba[:, 0], **options)
    assert found[0] == pytest.approx(expected)


def test_pos_label_chooses_that_class_among_many():
    y, proba = make_proba(200, 4)
    found = expected_calibration_error(y, proba, pos_label=0)
    assert found == pytest.approx(naive.ece(proba[:, 0], y == 0))
