import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

import sklearn_calib as sc
from tests.synthetic import make_logits

both = pytest.mark.parametrize("scaler", [sc.VectorScaler, sc.MatrixScaler])


def fit(scaler, X, y, kind="logits", **options):
    saved = sc.PrecomputedClassifier(
        kind, classes=range(X.shape[1] if X.ndim == 2 else 2)
    )
    return scaler(saved, **options).fit(X, y)


def distorted(n, k):
    y, logits = make_logits(n, k)
    return y, logits * np.linspace(0.8, 1.3, k) + np.linspace(-2, 2, k)


@pytest.mark.parametrize(
    ("scaler", "k"), [(sc.VectorScaler, 2), (sc.MatrixScaler, 2), (sc.MatrixScaler, 4)]
)
def test_unpenalised_maps_are_platt_beta_and_dirichlet(scaler, k):
    y, logits = distorted(3000, k)
    fitted = fit(scaler, logits, y, alpha=0)
    features = (
        np.diff(logits)
        if scaler is sc.VectorScaler
        else log_softmax(logits / fitted.temperature_, axis=1)
    )
    # Huge weights make its penalty negligible.
    expected = (
        LogisticRegression(tol=1e-10, max_iter=5000)
        .fit(features, y, sample_weight=np.full(3000, 1e9))
        .predict_proba(features)
    )
    assert_allclose(fitted.predict_proba(logits), expected, atol=3e-3)


@both
def test_a_fixed_alpha_minimises_the_objective_in_the_manual(scaler):
    (y, logits), alpha, k = distorted(300, 3), 0.01, 3
    fitted = fit(scaler, logits, y, alpha=alpha)
    x = log_softmax(logits / fitted.temperature_, axis=1)
    variances = np.exp(x) * (1 - np.exp(x))
    centres = variances.T @ x / variances.sum(axis=0)[:, None]
    used = np.eye(k) if scaler is sc.VectorScaler else np.ones((k, k))

    def unpack(point):
        return used * point[k:].reshape(k, k), point[:k]

    def objective(point):
        coef, intercept = unpack(point)
        departures = coef - np.eye(k) * np.trace(coef) / k
        biases = intercept + (departures * centres).sum(axis=1)
        ridges = np.where(np.eye(k), 4, 20 + 2 * k)
        nll = -log_softmax(x @ coef.T + intercept, axis=1)[np.arange(300), y].mean()
        return nll + alpha / 2 * (biases @ biases + (ridges * departures**2).sum())

    coef, intercept = unpack(minimize(objective, np.zeros(k + k * k), tol=1e-8).x)
    expected = softmax(x @ coef.T + intercept, axis=1)
    assert_allclose(fitted.predict_proba(logits), expected, atol=1e-3)


@both
def test_the_attributes_are_the_map(scaler):
    y, logits = distorted(500, 4)
    fitted = fit(scaler, logits, y)
    x = log_softmax(logits / fitted.temperature_, axis=1)
    mapped = x * fitted.coef_ if scaler is sc.VectorScaler else x @ fitted.coef_.T
    proba = fitted.predict_proba(logits)
    assert_allclose(proba, softmax(mapped + fitted.intercept_, axis=1))
    assert (fitted.predict(logits) == proba.argmax(axis=1)).all()
    assert (fitted.predict(logits) != logits.argmax(axis=1)).any()


@both
@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.filterwarnings("ignore:After scaling")
def test_a_huge_penalty_is_temperature_scaling(scaler, k):
    y, logits = distorted(500, k)
    expected = fit(sc.TemperatureScaler, logits, y).predict_proba(logits)
    assert_allclose(
        fit(scaler, logits, y, alpha=1e9).predict_proba(logits), expected, atol=1e-6
    )


@both
def test_an_absent_class_keeps_its_probability(scaler):
    y, logits = make_logits(6000, 4)
    seen = y != 1
    ours, plain = (
        fit(s, logits[seen], y[seen]).predict_proba(logits)[:, 1].mean()
        for s in (scaler, sc.TemperatureScaler)
    )
    assert ours == pytest.approx(plain, rel=0.15)


@both
def test_a_bias_that_defeats_one_temperature_is_repaired(scaler):
    y, logits = make_logits(4000, 2)
    keep = (y == 0) | (np.arange(4000) % 3 == 0)
    y, margin = y[keep], np.diff(logits[keep])[:, 0] + 15
    with pytest.warns(UserWarning, match="chance"):
        fit(sc.TemperatureScaler, margin, y)
    best = sc.nll_scorer(
        LogisticRegression().fit(margin[:, None], y), margin[:, None], y
    )
    assert sc.nll_scorer(fit(scaler, margin, y), margin, y) == pytest.approx(
        best, rel=0.03
    )


@both
@pytest.mark.parametrize("alpha", [-1, np.nan, np.inf, "big"])
def test_bad_alpha(scaler, alpha):
    with pytest.raises(ValueError, match="alpha"):
        fit(scaler, *distorted(20, 2)[::-1], alpha=alpha)


def test_the_limit_on_classes_comes_before_any_training():
    y, untrainable = np.arange(3003) % 1001, LogisticRegression(max_iter=-1)
    with pytest.raises(ValueError, match="at most 1,000 classes"):
        sc.MatrixScaler(untrainable).fit(y[:, None], y)


@pytest.mark.parametrize(
    ("name", "vector", "matrix"),
    [
        ("sst2_gpt2", 0.366, 0.359),
        ("cifar10_vgg16", 0.1843, 0.1835),
        ("cifar100_vgg19", 1.1347, 1.1305),
        ("news20", 0.31, 0.305),
    ],
)
def test_held_out_nll_on_real_predictions(real, name, vector, matrix):
    data = real(name)
    kind = "logits" if "logits" in data else "proba"
    X, y = data[kind], data["y"]
    for scaler, target in [(sc.VectorScaler, vector), (sc.MatrixScaler, matrix)]:
        assert (
            -sc.nll_scorer(fit(scaler, X[::2], y[::2], kind), X[1::2], y[1::2])
            <= 1.01 * target
        )


@both
def test_rows_of_one_class_leave_temperature_scaling(scaler):
    X = np.array([[-1.0, 1, 2], [-2, 0, 1]])
    with pytest.warns(UserWarning, match="chance"):
        assert_allclose(fit(scaler, X, [0, 0]).predict_proba(X), 1 / 3, atol=1e-4)
