"""What vector, matrix and spline scaling share: shrinkage that follows the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit, softmax

import sklearn_calib as sc
from tests.synthetic import draw_labels, make_logits

pytestmark = pytest.mark.filterwarnings("ignore:After scaling")


@pytest.fixture(params=[sc.VectorScaler, sc.MatrixScaler, sc.SplineScaler])
def scaler(request):
    return request.param


def fit(scaler, X, y, weights=None, kind="logits"):
    classes = range(X.shape[1] if X.ndim == 2 else 2)
    return scaler(sc.PrecomputedClassifier(kind, classes=classes)).fit(X, y, weights)


def nll(fitted, X, y):
    return -sc.nll_scorer(fitted, X, y)


def undersampled(n_events, n_others, seed):
    """Return labels, and the margins of a model that was trained on balanced rows."""
    y = np.repeat([1, 0], [n_events, n_others])
    return y, np.random.default_rng(seed).normal(4 * y - 2, 2)


@pytest.mark.parametrize("seed", range(3))
def test_ten_events_are_expected_after_undersampling(scaler, seed):
    y, margin = undersampled(10, 1990, seed)
    expected = fit(scaler, margin, y).predict_proba(margin)[:, 1].sum()
    assert expected == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("k", [3, 10])
def test_one_undersampled_class_among_several(scaler, k):
    rng = np.random.default_rng(0)
    y = np.append(np.zeros(10, int), rng.integers(1, k, 1990))
    logits = 2 * (rng.normal(size=(2000, k)) + 2 * np.eye(k)[y])
    expected = fit(scaler, logits, y).predict_proba(logits)[:, 0].sum()
    assert expected == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("rescaled", [False, True])
def test_case_control_weights(scaler, rescaled):
    y, margin = undersampled(300, 300, 0)
    weights = np.where(y, 1.0, 200.0)
    weights /= weights.mean() if rescaled else 1
    proba = fit(scaler, margin, y, weights).predict_proba(margin)[:, 1]
    assert (weights @ y) / (weights @ proba) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "scores"),
    [("proba", [0.9, 0.92]), ("logits", [600, 680]), ("logits", [6000, 6080])],
)
def test_scores_that_hardly_vary(scaler, kind, scores):
    y = np.repeat([0, 1, 0, 1], [450, 50, 50, 450])
    fitted = fit(scaler, np.repeat(scores, 500), y, kind=kind)
    assert_allclose(fitted.predict_proba(scores)[:, 1], [0.1, 0.9], atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_mistakes_only_towards_an_absent_class(scaler, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=6000)
    logits = 3.5 * (rng.normal(size=(6000, 3)) + 3.5 * np.eye(3)[y])
    top = logits.argmax(axis=1)
    rows = np.flatnonzero((y < 2) & ((top == y) | (top == 2)))[:600]
    ours, plain = (
        nll(fit(s, logits[rows], y[rows]), logits, y)
        for s in (scaler, sc.TemperatureScaler)
    )
    assert ours < 1.1 * plain


@pytest.mark.parametrize("seed", range(3))
def test_more_classes_than_rows(scaler, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(100, size=2000)
    logits = 5 * (rng.normal(size=(2000, 100)) + 3.6 * np.eye(100)[y])
    ours, plain = (
        nll(fit(s, logits[:50], y[:50]), logits[50:], y[50:])
        for s in (scaler, sc.TemperatureScaler)
    )
    assert ours < 1.1 * plain


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("weight", [1e-50, 0.37, 1e36])
def test_equal_weights_that_are_not_counts_change_nothing(scaler, k, weight):
    y, logits = make_logits(400, k, dtype=np.float32)
    logits[:, 0] += 2
    weighted = fit(scaler, logits, y, np.full(400, weight)).predict_proba(logits)
    assert_allclose(weighted, fit(scaler, logits, y).predict_proba(logits), atol=2e-3)


@pytest.mark.parametrize("k", [2, 5])
def test_whole_weights_are_copies(scaler, k):
    y, logits = make_logits(400, k)
    weights = np.random.default_rng(0).integers(4, size=400)
    rows = np.random.default_rng(1).permutation(np.repeat(np.arange(400), weights))
    assert_allclose(
        fit(scaler, logits, y, weights).predict_proba(logits),
        fit(scaler, logits[rows], y[rows]).predict_proba(logits),
        atol=1e-7,
    )


@pytest.mark.parametrize("k", [2, 5])
def test_a_calibrated_model_is_left_nearly_alone(scaler, k):
    y, logits = make_logits(5000, k, temperature=1)
    ours, plain = (
        nll(fit(s, logits[:300], y[:300]), logits[300:], y[300:])
        for s in (scaler, sc.TemperatureScaler)
    )
    assert ours < 1.015 * plain


def test_classes_that_only_a_shift_separates(scaler):
    y = np.repeat([0, 1], 50)
    margin = 3 + np.where(y, 1, -1) * np.linspace(0.2, 2, 100)
    proba = fit(scaler, margin, y).predict_proba([2.9, 3.1, 5])[:, 1]
    assert 0.01 < proba[0] < proba[1] < 0.99
    assert proba[2] > 0.95


def test_a_class_that_is_never_mistaken(scaler):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3)) - 5 * np.eye(3)[2]
    logits[::3, 2] += 10
    y = draw_labels(softmax(logits, axis=1), rng)
    rows = np.flatnonzero((y == 2) == (logits.argmax(axis=1) == 2))[:150]
    ours, plain = (
        nll(fit(s, logits[rows], y[rows]), logits, y)
        for s in (scaler, sc.TemperatureScaler)
    )
    assert ours < 1.1 * plain


@pytest.mark.parametrize("k", [2, 3])
def test_scores_without_a_signal_give_each_class_its_share(scaler, k):
    y = np.repeat(np.arange(k), [190, *[10] * (k - 1)])
    logits = -np.eye(k)[y] + 3 * np.eye(k)[0]
    with pytest.warns(UserWarning, match="no better than chance"):
        proba = fit(scaler, logits, y).predict_proba(logits)
    assert_allclose(proba[[0, -1]], [np.bincount(y) / len(y)] * 2, atol=1e-3)


@pytest.mark.parametrize("k", [2, 4])
def test_finite_masks_are_as_good_as_infinite_ones(scaler, k):
    y, logits = make_logits(400, k)
    masked = np.random.default_rng(0).random((400, k)) < 0.1
    masked[np.arange(400), y] = False
    finite, infinite = (np.where(masked, mask, logits) for mask in (-1e9, -np.inf))
    proba = fit(scaler, finite, y).predict_proba(finite)
    assert_allclose(proba, fit(scaler, infinite, y).predict_proba(infinite), atol=1e-7)
    assert not proba[masked].any()


def test_a_small_shift_is_found_with_enough_rows(scaler):
    rng = np.random.default_rng(0)
    p = rng.beta(2, 5, 40_000)
    y, given = rng.random(40_000) < p, expit(logit(p) + 0.3)
    proba = fit(scaler, given, y.astype(int), kind="proba").predict_proba(given)
    assert np.abs(proba[:, 1] - p).mean() < 0.006
