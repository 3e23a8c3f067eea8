import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax, logit, softmax
from sklearn.metrics import roc_auc_score

import sklearn_calib as sc
from tests.synthetic import draw_labels, make_logits

quick = settings(max_examples=30, deadline=None, derandomize=True)


def fit(X, y, kind="logits", scaler=sc.SplineScaler, **options):
    classes = range(X.shape[1] if X.ndim == 2 else 2)
    return scaler(sc.PrecomputedClassifier(kind, classes=classes), **options).fit(X, y)


@st.composite
def predictions(draw, n_classes):
    """Draw scores that may be biased, tied, misleading, or worse than chance."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n, k = draw(st.sampled_from([8, 60, 600])), draw(n_classes)
    logits = rng.normal(size=(2 * n, k)) * draw(st.sampled_from([0.05, 1, 4]))
    bend = draw(st.sampled_from([np.positive, np.negative, np.sin, np.tanh]))
    y = draw_labels(softmax(2 * bend(logits) + rng.normal(size=k), axis=1), rng)
    y[n : n + 2] = 0, 1
    kind = draw(st.sampled_from(["logits", "proba", "votes"]))
    scores = logits if kind == "logits" else softmax(logits, axis=1)
    if kind == "votes":
        kind, scores = "proba", rng.multinomial(16, scores) / 16
    return kind, (scores[:n], y[:n]), (scores[n:], y[n:])


@quick
@given(predictions(st.just(2)), st.booleans())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_two_classes_keep_their_auc(drawn, keep):
    kind, calibration, (X, y) = drawn
    fitted = fit(*calibration, kind, keep_predictions=keep)
    before, after = (np.diff(s)[:, 0] for s in (X, fitted.predict_log_proba(X)))
    assert (np.diff(fitted.knots_) > 0).all()
    assert (np.diff(fitted.values_) > 0).all()
    assert roc_auc_score(y, after) == pytest.approx(roc_auc_score(y, before), abs=1e-12)


@quick
@given(predictions(st.integers(2, 6)), st.booleans())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_kept_predictions_keep_the_order_of_classes(drawn, with_prior):
    kind, calibration, (X, _) = drawn
    prior = softmax(np.arange(X.shape[1])) if with_prior else None
    fitted = fit(*calibration, kind, keep_predictions=True, prior=prior)
    order = np.argsort(-fitted.predict_log_proba(X), kind="stable")
    assert_array_equal(order, np.argsort(-X, kind="stable"))
    assert_array_equal(fitted.predict(X), fitted.estimator_.predict(X))


def test_a_bent_curve_is_recovered():
    rng = np.random.default_rng(0)
    margin = rng.normal(0, 3, 30_000)
    p = 0.1 + 0.7 * expit(2 * margin)
    y = (rng.random(30_000) < p).astype(int)
    errors = [
        np.abs(fit(margin, y, scaler=s).predict_proba(margin)[:, 1] - p).mean()
        for s in (sc.SplineScaler, sc.VectorScaler)
    ]
    assert errors[0] < 0.008
    assert errors[1] > 0.04


@pytest.mark.parametrize("keep", [False, True])
def test_a_temperature_that_depends_on_the_row_is_recovered(keep):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(6000, 8)) * rng.uniform(0.5, 5, (6000, 1))
    truth = softmax(2 * logits / logits.std(axis=1, keepdims=True), axis=1)
    y = draw_labels(truth, rng)
    ours = fit(logits, y, keep_predictions=keep).predict_proba(logits)
    linear = fit(logits, y, scaler=sc.MatrixScaler).predict_proba(logits)
    assert np.abs(ours - truth).mean() < np.abs(linear - truth).mean() / 3


@pytest.mark.parametrize("kind", ["logits", "proba"])
def test_knots_and_values_are_the_map(kind):
    y, logits = make_logits(500, 2)
    x = np.diff(logits)[:, 0] + 1
    X = x if kind == "logits" else expit(x).round(2)
    fitted = fit(X, y, kind)
    if kind == "proba":
        x = np.log(X + fitted.floor_) - np.log(1 - X + fitted.floor_)
    expected = np.interp(x, fitted.knots_, fitted.values_)
    assert_allclose(logit(fitted.predict_proba(X)[:, 1]), expected, atol=1e-9)


def test_the_outer_lines_go_on():
    y, logits = make_logits(500, 2)
    fitted = fit(np.diff(logits)[:, 0], y)
    knots, values = (
        2 * a[[0, -1]] - a[[1, -2]] for a in (fitted.knots_, fitted.values_)
    )
    assert_allclose(np.diff(fitted.predict_log_proba(knots))[:, 0], values)
    assert_array_equal(fitted.predict_proba([-np.inf, np.inf]), np.eye(2))


def test_tiny_probabilities_keep_their_order():
    y, logits = make_logits(500, 2, temperature=30)
    p = expit(np.diff(logits)[:, 0].clip(None, 20))
    fitted = fit(p, y, "proba")
    assert p.min() < 1e-50
    assert (np.diff(fitted.predict_proba(np.unique(p))[:, 1]) > 0).all()


def test_an_unseen_zero_is_not_taken_at_its_word():
    y, logits = make_logits(200, 2, temperature=1)
    fitted = fit(softmax(logits / 2, axis=1)[:, 1], y, "proba")
    assert fitted.predict_proba([0.0, 1.0]).min() > 1e-7


def test_tiny_probabilities_of_many_classes_are_used():
    y, logits = make_logits(2000, 5, temperature=60)
    proba = softmax(logits, axis=1)
    fitted = fit(proba[::2], y[::2], "proba")
    best = sc.nll_scorer(fit(logits[::2], y[::2]), logits[1::2], y[1::2])
    assert sc.nll_scorer(fitted, proba[1::2], y[1::2]) == pytest.approx(best, rel=0.01)
    single = fitted.predict_log_proba(proba.astype(np.float32))
    assert single.dtype == np.float32
    assert np.isfinite(single).all()


def test_past_a_thousand_classes_there_are_no_terms_between_them():
    y, logits = make_logits(400, 1001, dtype=np.float32)
    fitted = fit(logits[:200], y[:200])
    best = -log_softmax(logits[200:] / 2, axis=1)[np.arange(200), y[200:]].mean()
    assert fitted.coef_ is None
    assert -sc.nll_scorer(fitted, logits[200:], y[200:]) < 1.02 * best


def test_a_refit_may_change_the_number_of_classes():
    scaler = sc.SplineScaler(sc.PrecomputedClassifier("logits"))
    for k in (2, 3, 2):
        y, logits = make_logits(100, k)
        expected = fit(logits, y).predict_proba(logits)
        assert_array_equal(scaler.fit(logits, y).predict_proba(logits), expected)


def test_keep_predictions_must_be_a_flag():
    with pytest.raises(ValueError, match="keep_predictions must be True or False"):
        fit(*make_logits(20, 2)[::-1], keep_predictions="no")


def test_votes_without_a_signal_get_the_base_rate():
    votes, y = np.repeat([0, 0.2, 0, 0.2], [45, 46, 5, 4]), np.repeat([0, 1], [91, 9])
    with pytest.warns(UserWarning, match="no better than chance"):
        proba = fit(votes, y, "proba").predict_proba([0, 0.1, 0.2, 1])
    assert_allclose(proba[:3, 1], 0.09, atol=0.001)
    assert 0.09 < proba[3, 1] < 0.11


@pytest.mark.parametrize(
    ("name", "free", "kept"),
    [
        ("cifar100_repvgg", 0.818, 0.821),
        ("cifar100_vgg19", 1.085, 1.088),
        ("cifar10_vgg16", 0.177, 0.179),
        ("news20", 0.304, 0.310),
    ],
)
def test_held_out_nll_on_real_predictions(real, name, free, kept):
    data = real(name)
    kind = "logits" if "logits" in data else "proba"
    X, y = data[kind], data["y"]
    for keep, target in [(False, free), (True, kept)]:
        fitted = fit(X[::2], y[::2], kind, keep_predictions=keep)
        assert -sc.nll_scorer(fitted, X[1::2], y[1::2]) <= 1.005 * target


def test_kept_predictions_of_a_biased_model_keep_its_ranking():
    rng = np.random.default_rng(0)
    true = rng.normal(-3, 1, 3000)
    y, p = rng.logistic(size=3000) < true, 1 / (1 + np.exp(-4 * true - 16))
    saved = sc.PrecomputedClassifier("proba")
    risk = (
        sc.SplineScaler(saved, keep_predictions=True).fit(p, y).predict_proba(p)[:, 1]
    )
    assert (np.diff(risk[np.argsort(p)]) > 0).all()
    assert risk[p < 0.4].mean() < 0.05
