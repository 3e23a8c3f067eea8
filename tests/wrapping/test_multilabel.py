"""Each label of a multilabel classifier gets a two-class map of its own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sklearn_calib as sc
from tests.estimators.test_scalers import SCALERS

pytestmark = pytest.mark.filterwarnings("ignore:Stochastic Optimizer")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 3))
TRUE = 1.5 * X - [0, 0.5, 1]
Y = (RNG.random((900, 3)) < expit(TRUE)).astype(int)
SAVED = sc.PrecomputedClassifier("logits", multilabel=True)
MODELS = [
    OneVsRestClassifier(LogisticRegression()),
    OneVsRestClassifier(LinearSVC()),
    MLPClassifier(8, max_iter=40, learning_rate_init=0.05, random_state=0),
    MultiOutputClassifier(LogisticRegression()),
    ClassifierChain(LogisticRegression()),
    RandomForestClassifier(10, random_state=0),
    make_pipeline(KNeighborsClassifier(9)),
]


@pytest.fixture(params=SCALERS)
def scaler(request):
    return request.param


def two_class_fits(scaler, scores, y, kind="logits", **options):
    saved = sc.PrecomputedClassifier(kind)
    return np.column_stack(
        [
            scaler(saved, **options).fit(own, labels).predict_proba(own)[:, 1]
            for own, labels in zip(scores.T, y.T, strict=True)
        ]
    )


@pytest.mark.parametrize("scaler", SCALERS[:4])
def test_saved_outputs(scaler):
    scores = TRUE * [1, 2, 3]
    fitted = pickle.loads(pickle.dumps(scaler(SAVED).fit(scores, Y)))
    proba = fitted.predict_proba(scores)
    assert_allclose(proba, two_class_fits(scaler, scores, Y))
    assert_allclose(np.exp(fitted.predict_log_proba(scores)), proba)
    assert_array_equal(fitted.predict(scores), proba > 0.5)
    assert fitted.temperature_ == pytest.approx([1, 2, 3], rel=0.2)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_kind_of_multilabel_classifier(model):
    model = clone(model).fit(X[:300], Y[:300])
    fitted = sc.VectorScaler(model).fit(X[300:], sparse.csr_matrix(Y[300:]))
    output = getattr(model, fitted.response_method_)(X[300:])
    output = np.array(output)[..., 1].T if isinstance(output, list) else output
    kind = "proba" if fitted.response_method_ == "predict_proba" else "logits"
    expected = two_class_fits(sc.VectorScaler, output, Y[300:], kind)
    assert_allclose(fitted.predict_proba(X[300:]), expected)
    if kind == "proba":
        assert sc.brier_scorer(model, X[300:], Y[300:]) == pytest.approx(
            -np.mean((output - Y[300:]) ** 2)
        )
    kept = sc.TemperatureScaler(model).fit(X[300:], Y[300:])
    assert_array_equal(kept.predict(X), model.predict(X))


@pytest.mark.parametrize("model", [MODELS[0], MODELS[-1]])
def test_an_unfitted_classifier_is_cross_validated(scaler, model):
    fitted = scaler(model).fit(X, pd.DataFrame(Y))
    assert fitted.multilabel_
    assert np.abs(fitted.predict_proba(X) - expit(TRUE)).mean() < 0.12


def test_folds_are_pooled_for_a_display():
    results = cross_validate(
        MODELS[0], X, Y, cv=KFold(3), return_estimator=True, return_indices=True
    )
    proba = cross_val_predict(MODELS[0], X, Y, cv=KFold(3), method="predict_proba")
    display = sc.ReliabilityDisplay.from_cv_results(results, X, Y, strategy="uniform")
    assert display.ece == pytest.approx(
        sc.expected_calibration_error(Y, proba, multilabel=True)
    )


@pytest.mark.parametrize("n_cases", [0, 1, 3])
def test_a_label_with_few_cases_borrows_from_the_others(scaler, n_cases):
    rng = np.random.default_rng(n_cases)
    true = rng.normal([-1, -2, -3, -8], 1.5, (1000, 4))
    y = rng.random(true.shape) < expit(true)
    # The rare label's cases are its surest rows, which alone would make a step of it.
    y[:, 3] = true[:, 3] > np.sort(true[:, 3])[-1 - n_cases]
    fitted = scaler(SAVED).fit(2 * true, y)
    new = np.tile([[-6.0], [-2.0], [2.0]], 4)
    proba = fitted.predict_proba(2 * new)[:, 3]
    assert (np.abs(np.log(proba / (1 - proba)) - new[:, 3]) < 2).all()


def test_a_label_that_the_classifier_never_saw():
    y = np.column_stack((Y, np.zeros(900, int)))
    model = KNeighborsClassifier(15).fit(X[:300], y[:300])
    proba = sc.VectorScaler(model).fit(X[300:], y[300:]).predict_proba(X)
    assert 0 < proba[:, 3].min() <= proba[:, 3].max() < 0.02


def test_tags_of_tokens_with_padding_and_named_labels():
    scores, y = (2 * TRUE).reshape(30, 30, 3).copy(), Y.reshape(30, 30, 3).copy()
    scores[:, 20:], y[:, 20:] = np.nan, -1
    saved = clone(SAVED).set_params(ignore_label=-1, classes=["z", "a", "m"])
    fitted = sc.VectorScaler(saved).fit(scores, y, np.ones(30))
    rows, labels = scores[:, :20].reshape(-1, 3), y[:, :20].reshape(-1, 3)
    expected = two_class_fits(sc.VectorScaler, rows, labels)
    assert_allclose(fitted.predict_proba(scores)[:, :20].reshape(-1, 3), expected, 1e-5)
    assert fitted.classes_.tolist() == ["z", "a", "m"]
    assert fitted.score(scores, y) == ((expected > 0.5) == labels).all(axis=1).mean()
    assert sc.brier_scorer(fitted, scores, y) == pytest.approx(
        -np.mean((expected - labels) ** 2)
    )
    assert_array_equal(fitted.estimator_.predict(scores)[:, :20], scores[:, :20] > 0)


@pytest.mark.filterwarnings("ignore:The classifier makes no mistake|After scaling")
@pytest.mark.parametrize("scaler", SCALERS[:4])
def test_borrowing_helps_real_diagnoses_with_few_cases_each(real, scaler):
    y, proba = (real("ecg_multilabel")[name] for name in ("y", "proba"))
    saved = sc.PrecomputedClassifier("proba")
    together = clone(saved).set_params(multilabel=True)
    gain = 0
    for fit, test in KFold(2, shuffle=True, random_state=0).split(y):
        gain += sc.nll_scorer(
            scaler(together).fit(proba[fit], y[fit]), proba[test], y[test]
        )
        for p, own in zip(proba.T, y.T, strict=True):
            gain -= (
                sc.nll_scorer(scaler(saved).fit(p[fit], own[fit]), p[test], own[test])
                / 6
            )
    assert gain > 0


def test_each_label_has_its_own_prior():
    prior = {0: 0.1, 1: 0.2, 2: 0.6}
    proba = sc.VectorScaler(SAVED, prior=prior).fit(TRUE, Y).predict_proba(TRUE)
    for k, share in prior.items():
        own = two_class_fits(sc.VectorScaler, TRUE[:, [k]], Y[:, [k]], prior=share)
        assert_allclose(proba[:, [k]], own)
    with pytest.raises(ValueError, match="each label's share"):
        sc.VectorScaler(SAVED, prior=0.1).fit(TRUE, Y)


def test_a_binary_mask_with_an_axis_of_one_label_gets_one_map():
    scores, mask = 2 * TRUE.reshape(9, 20, 15, 1), Y.reshape(9, 20, 15)
    proba = sc.VectorScaler(SAVED).fit(scores, mask).predict_proba(scores[:2, :, :7])
    expected = two_class_fits(sc.VectorScaler, scores.reshape(-1, 1), Y.reshape(-1, 1))
    assert_allclose(proba, expected.reshape(scores.shape)[:2, :, :7])


def test_refusals():
    single = LogisticRegression().fit(X, Y.sum(axis=1) % 3)
    for wrapper, y, message in [
        (sc.SelectiveClassifier(MODELS[0], coverage=0.5), Y, "multilabel"),
        (sc.TemperatureScaler(single), Y, "sum to 1"),
        (sc.TemperatureScaler(MODELS[-1]), Y * 2, "only 0 and 1"),
        (sc.TemperatureScaler(clone(MODELS[0]).fit(X, Y)), Y[:, :2], "2 labels"),
        (
            sc.TemperatureScaler(sc.PrecomputedClassifier("logits")),
            Y,
            "multilabel=True",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            wrapper.fit(X, y)


def test_labels_on_another_axis():
    proba = expit(2 * TRUE)
    moved = (a.reshape(9, 10, 10, 3).transpose(0, 3, 1, 2) for a in (Y, proba))
    options = {"multilabel": True, "average": None}
    assert_allclose(
        sc.classwise_calibration_error(*moved, class_axis=1, **options),
        sc.classwise_calibration_error(Y, proba, **options),
    )


def test_frames_of_labels_go_by_name():
    scores, y = (pd.DataFrame(a, columns=list("abc")) for a in (TRUE, Y))
    fitted = sc.VectorScaler(SAVED).fit(scores, y[["c", "a", "b"]])
    assert sc.brier_scorer(fitted, scores, y[["b", "c", "a"]]) == pytest.approx(
        -np.mean((fitted.predict_proba(scores) - Y) ** 2)
    )
