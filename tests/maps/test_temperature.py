import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax
from scipy.stats import entropy
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import sklearn_calib as sc
from tests import naive
from tests.synthetic import make_logits, make_proba


def fit(X, y, kind="logits", **options):
    return sc.TemperatureScaler(sc.PrecomputedClassifier(kind)).fit(X, y, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_form_of_scores_gives_the_same_temperature(dtype):
    y, p = naive.case_a()
    pair = np.column_stack((1 - p, p))
    for X, kind in [
        (p, "proba"),
        (pair, "proba"),
        (logit(p), "logits"),
        (np.log(pair) + 3, "logits"),
    ]:
        scaler = fit(X.astype(dtype), y, kind)
        assert scaler.temperature_ == pytest.approx(np.log(9) / np.log(4), rel=1e-6)
        assert_allclose(scaler.predict_proba(X)[[0, -1], 1], [0.2, 0.8], rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1e-20, 1e-6, 1e6, 1e20])
def test_logits_of_any_scale(scale, dtype):
    y, p = naive.case_a()
    X = (logit(p) * scale).astype(dtype)
    assert_allclose(fit(X, y).predict_proba(X)[[0, -1], 1], [0.2, 0.8], rtol=1e-5)


@given(
    st.sampled_from([100, 3000]),
    st.sampled_from([2, 3, 10, 60]),
    st.floats(0.05, 30),
    st.integers(0, 999),
    st.booleans(),
)
def test_against_brute_force(n, k, temperature, seed, weighted):
    y, logits = make_logits(n, k, temperature=temperature, seed=seed)
    weights = np.random.default_rng(seed).exponential(size=n) if weighted else None
    expected = naive.temperature(logits, y, weights)
    assert fit(logits, y, sample_weight=weights).temperature_ == pytest.approx(
        expected, rel=1e-6
    )
    assert fit(
        logits.astype(np.float32), y, sample_weight=weights
    ).temperature_ == pytest.approx(expected, rel=1e-4)


def test_heavy_tails_and_a_misleading_subsample():
    y, logits = make_logits(4000, 3)
    logits *= np.exp(np.random.default_rng(0).normal(0, 2, (4000, 1)))
    logits[::8] = 0
    assert fit(logits, y).temperature_ == pytest.approx(
        naive.temperature(logits, y), rel=1e-6
    )


@pytest.mark.parametrize("mask", [-np.inf, -1e9, np.finfo(np.float32).min])
def test_masked_classes_do_not_move_the_temperature(mask):
    y, logits = make_logits(300, 4, dtype=np.float32, temperature=0.3)
    masked = np.insert(logits, 1, mask, axis=1)
    assert fit(masked, y + (y > 0)).temperature_ == pytest.approx(
        fit(logits, y).temperature_, rel=1e-5
    )


def test_infinite_margins_are_certainty():
    y, p = naive.case_a()
    scaler = fit(np.append(logit(p), [np.inf, -np.inf]), np.append(y, [1, 0]))
    assert scaler.temperature_ == pytest.approx(1.58496, rel=1e-5)
    assert scaler.predict_proba([np.inf]).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("margin", "confidence"), [(30.0, 21 / 22), (1.0, 1 / (1 + np.exp(-1)))]
)
def test_without_mistakes_confidence_is_laplaces_or_less(margin, confidence):
    X = np.repeat([-margin, margin], 10)
    with pytest.warns(UserWarning, match="training rows"):
        scaler = fit(X, X > 0)
    assert scaler.predict_proba(X).max(axis=1).mean() == pytest.approx(confidence)


def test_without_mistakes_hard_votes_are_not_flattened_by_their_floor():
    y = np.arange(98) % 10
    with pytest.warns(UserWarning, match="no mistake"):
        scaler = fit(np.eye(10)[y], y, "proba")
    assert scaler.predict_proba(np.eye(10)).max() == pytest.approx(0.99)


def test_scores_that_are_all_tied():
    with pytest.warns(UserWarning, match="no better than chance"):
        scaler = fit(np.full((6, 3), 1 / 3), np.arange(6) % 3, "proba")
    assert 0 < scaler.temperature_ < np.inf


@pytest.mark.parametrize(
    ("last_row", "weight", "floor"),
    [([0.5, 0.5], 1, 1e-12), ([0.0, 1.0], 1, 0.05), ([1.0, 0.0], 0, 1e-12)],
)
def test_the_floor_follows_the_zeros(last_row, weight, floor):
    y, p = naive.case_a()
    X = np.vstack((np.column_stack((1 - p, p)), last_row))
    assert fit(
        X, np.append(y, 1), "proba", sample_weight=[1] * 40 + [weight]
    ).floor_ == pytest.approx(floor)


@pytest.mark.parametrize(
    ("n", "votes", "temperature"),
    [(400, 5, 3), (400, 100, 4), (5000, 10, 2), (400, 1, 1)],
)
def test_floor_and_temperature_against_brute_force(n, votes, temperature):
    y, proba = make_proba(n, 6, temperature=temperature)
    X = np.random.default_rng(0).multinomial(votes, proba) / votes
    lowest = min(0.5 / votes, 0.1)

    def loss(point):
        return -log_softmax(np.log(X + np.exp(point[0])) / np.exp(point[1]), axis=1)[
            np.arange(n), y
        ].mean()

    bounds = [(np.log(lowest), 10), (-15, 5)]
    best = min(
        minimize(loss, [start, 0], bounds=bounds, tol=1e-12).fun for start in (-2, 0, 3)
    )
    scaler = fit(X, y, "proba")
    assert scaler.floor_ >= lowest
    assert -sc.nll_scorer(scaler, X, y) <= best + 1e-6
    assert scaler.temperature_ == pytest.approx(
        naive.temperature(np.log(X + scaler.floor_), y), rel=1e-6
    )


def test_exact_zeros_in_real_predictions(real):
    data = real("news20")
    scaler = fit(data["proba"][::2], data["y"][::2], "proba")
    assert -sc.nll_scorer(scaler, data["proba"][1::2], data["y"][1::2]) <= 0.32


@pytest.mark.parametrize(
    ("name", "eces", "nll"),
    [
        ("cifar100_vgg19", {"top_label": 0.046}, 0.247),
        ("sst2_gpt2", {"top_label": 0.189, "positive": 0.269}, 0.858),
    ],
)
def test_published_figures_after_scaling(real, name, eces, nll):
    y, logits = real(name)["y"], real(name)["logits"]
    scaler = sc.TemperatureScaler(sc.PrecomputedClassifier("logits"))
    proba = cross_val_predict(
        scaler,
        logits,
        y,
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        method="predict_proba",
    )
    for confidence, expected in eces.items():
        assert (
            round(sc.expected_calibration_error(y, proba, confidence=confidence), 3)
            == expected
        )
    assert (
        round(sc.negative_log_likelihood(y, proba) / entropy(np.bincount(y)), 3) == nll
    )
    assert (proba.argmax(axis=1) == softmax(logits, axis=1).argmax(axis=1)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("temperature", [1, 4])
def test_padded_options_stay_nearly_impossible(temperature, dtype):
    y, five = make_proba(1000, 5, temperature=temperature)
    y[::2], two = make_proba(500, 2, temperature=temperature, seed=1)
    five[::2] = np.pad(two, ((0, 0), (0, 3)))
    X = five.round(12).astype(dtype) if temperature > 1 else (five + 0.1 * (five > 0))
    X /= X.sum(axis=1, keepdims=True)
    proba = fit(X, y, "proba").predict_proba(X)
    assert 0 < proba[::2, 2:].sum() / 1000 <= 1 / 1000


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("mask", [-1e4, -1e9, np.finfo(np.float32).min])
@pytest.mark.parametrize("added", [False, True])
def test_a_masked_true_class_is_left_out(mask, added, k):
    y, logits = make_logits(4000, k, temperature=1, dtype=np.float32)
    expected = naive.temperature(logits[1:], y[1:])
    logits[0, y[0]] = mask + added * logits[0, y[0]]
    with pytest.warns(UserWarning, match="1 row.* left out"):
        assert fit(logits, y).temperature_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [2, 8])
def test_many_rows_of_votes_give_what_their_distinct_rows_give(k, dtype):
    y, proba = make_proba(300, k)
    X = (np.random.default_rng(0).multinomial(16, proba) / 16).astype(dtype)
    counts = np.random.default_rng(0).integers(20, 40, 300)
    few = fit(X, y, "proba", sample_weight=counts)
    many = fit(X.repeat(counts, axis=0), y.repeat(counts), "proba")
    assert (many.temperature_, many.floor_) == pytest.approx(
        (few.temperature_, few.floor_), rel=1e-5
    )


@pytest.mark.parametrize("n", [1500, 40_000])
@pytest.mark.parametrize("weight", [None, 20])
def test_a_bias_that_is_left_names_the_scaler_to_use(n, weight):
    rng = np.random.default_rng(0)
    margin = rng.normal(-4, 1.5, n)
    y = np.where(rng.random(n) < expit(margin), "fraud", "ok")
    weights, kept = None, np.full(n, True)
    if weight:
        kept = (y == "fraud") | (rng.random(n) < 1 / weight)
        weights = np.where(y == "fraud", 1, weight)[kept]
    saved = sc.PrecomputedClassifier("logits", classes=["ok", "fraud"])
    sc.TemperatureScaler(saved).fit(margin[kept], y[kept], weights)
    with pytest.warns(UserWarning, match="class 'fraud' is still .*SplineScaler"):
        sc.TemperatureScaler(saved).fit(margin[kept] + 3.5, y[kept], weights)


def test_noise_in_many_small_classes_is_no_bias():
    for seed in range(20):
        assert fit(*make_logits(300, 40, seed=seed)[::-1]).temperature_ > 1


def test_margins_of_one_sign_are_no_silent_ceiling():
    rng = np.random.default_rng(0)
    score = -rng.uniform(1, 9, 3000)
    y = rng.random(3000) < expit(score + 3)
    with pytest.warns(UserWarning, match="above 0.5.*SplineScaler"):
        fit(score, y)
