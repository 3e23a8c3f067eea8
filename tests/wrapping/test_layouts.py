"""Scalers, scorers and abstention on tokens, pixels and one-hot labels."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import sklearn_calib as sc
from tests.synthetic import make_logits


def padded(k, kind, axis, seed=0):
    """Return rows, and the same as (batch, height, width) with NaN where ignored."""
    y, X = make_logits(240, k, seed=seed)
    X = X if kind == "logits" else softmax(X, axis=1)
    kept = np.random.default_rng(seed).random(240) < 0.8
    kept[:2] = True
    labels = np.where(kept, y, -100).reshape(4, 6, 10)
    scores = np.where(kept[:, None], X, np.nan).reshape(4, 6, 10, k)
    return y[kept], X[kept], labels, np.moveaxis(scores, -1, axis).copy()


@pytest.mark.filterwarnings("ignore:After scaling")
@given(
    st.sampled_from([sc.TemperatureScaler, sc.VectorScaler, sc.SplineScaler]),
    st.sampled_from([2, 3, 7]),
    st.sampled_from(["logits", "proba"]),
    st.sampled_from([-1, 1]),
    st.integers(0, 99),
)
def test_a_layout_equals_its_rows(scaler, k, kind, axis, seed):
    y, X, labels, scores = padded(k, kind, axis, seed)
    weights = np.arange(1, 5)
    flat = np.broadcast_to(weights[:, None, None], labels.shape)[labels != -100]
    plain = scaler(sc.PrecomputedClassifier(kind, classes=range(k))).fit(X, y, flat)
    saved = sc.PrecomputedClassifier(kind, class_axis=axis, ignore_label=-100)
    fitted = pickle.loads(pickle.dumps(scaler(saved).fit(scores, labels, weights)))
    for ours, theirs in [(fitted, plain), (fitted.estimator_, plain.estimator_)]:
        proba = np.moveaxis(ours.predict_proba(scores), axis, -1)
        assert_allclose(proba[labels != -100], theirs.predict_proba(X), atol=1e-5)
        assert np.isnan(proba[labels == -100]).all()
        assert_array_equal(ours.predict(scores) == -100, labels == -100)
        assert ours.score(scores, labels) == np.mean(theirs.predict(X) == y)
        scorer = sc.make_calibration_scorer(["brier", "nll", "accuracy"])
        assert scorer(ours, scores, labels) == pytest.approx(scorer(theirs, X, y), 1e-4)


@pytest.mark.parametrize("axis", [-1, 1])
def test_tensors_keep_their_layout(axis):
    torch = pytest.importorskip("torch")
    _, _, labels, scores = padded(5, "logits", axis)
    saved = sc.PrecomputedClassifier("logits", class_axis=axis, ignore_label=-100)
    expected = sc.TemperatureScaler(saved).fit(scores, labels).predict_proba(scores)
    tensor = torch.tensor(scores, requires_grad=True)
    proba = (
        sc.TemperatureScaler(saved)
        .fit(tensor, torch.tensor(labels))
        .predict_proba(tensor)
    )
    assert isinstance(proba, torch.Tensor)
    assert_allclose(proba.numpy(), expected)


def test_columns_in_the_networks_own_order():
    y, X = make_logits(200, 3)
    classes = np.array(["z", "a", "m"])
    saved = sc.PrecomputedClassifier("logits", classes=classes, class_axis=1)
    scores = X.reshape(20, 10, 3).transpose(0, 2, 1)
    saved.fit(scores, classes[y].reshape(20, 10))
    assert_array_equal(saved.decision_function(scores), scores[:, [1, 2, 0]])
    assert_array_equal(saved.predict(scores).ravel(), classes[X.argmax(axis=1)])


def test_ignored_rows_of_a_named_frame():
    y, X = make_logits(200, 3)
    frame = pd.DataFrame(X, columns=["c", "a", "b"])
    names = np.where(np.arange(200) % 5, frame.columns[y], "skip")
    saved = sc.PrecomputedClassifier("logits", ignore_label="skip").fit(frame, names)
    kept = names != "skip"
    expected = sc.TemperatureScaler(sc.PrecomputedClassifier("logits")).fit(
        X[kept], y[kept]
    )
    fitted = sc.TemperatureScaler(saved).fit(frame[["a", "b", "c"]], names)
    assert_allclose(
        fitted.predict_proba(frame[["b", "c", "a"]]),
        expected.predict_proba(X)[:, [1, 2, 0]],
    )


def test_abstaining_on_tokens():
    y, _, labels, scores = padded(4, "logits", -1)
    saved = sc.PrecomputedClassifier("logits", ignore_label=-100)
    scaler = sc.TemperatureScaler(saved).fit(scores, labels)
    for model in (saved, scaler):
        selective = sc.SelectiveClassifier(model, coverage=0.5).fit(scores, labels)
        accepted = selective.accepts(scores)
        assert accepted.sum() == round(selective.coverage_ * len(y))
        wrong = (selective.predict_or_abstain(scores, -1) != labels)[accepted]
        assert wrong.mean() == pytest.approx(selective.risk_)
        assert selective.predict_proba(scores).shape == scores.shape


def test_one_hot_labels():
    y, X = make_logits(300, 3)
    model = LogisticRegression().fit(X[:100], np.array(["a", "b", "c"])[y[:100]])
    for wrapped, labels in [
        (model, model.classes_[y]),
        (sc.PrecomputedClassifier("logits"), y),
    ]:
        expected = sc.TemperatureScaler(wrapped).fit(X, labels)
        fitted = sc.TemperatureScaler(wrapped).fit(X, np.eye(3)[y])
        assert fitted.temperature_ == expected.temperature_
        assert sc.nll_scorer(fitted, X, np.eye(3)[y]) == sc.nll_scorer(
            fitted, X, labels
        )


class Network:
    classes_ = np.arange(5)

    def decision_function(self, X):
        return X


def test_a_scorer_can_be_told_the_layout():
    y, X, labels, scores = padded(5, "logits", 1)
    layout = {"class_axis": 1, "ignore_label": -100, "from_logits": True}
    expected = -sc.negative_log_likelihood(y, softmax(X, axis=1))
    for metric in ("nll", lambda y, proba: sc.negative_log_likelihood(y, proba)):
        scorer = sc.make_calibration_scorer(metric, **layout)
        assert scorer(Network(), scores, labels) == pytest.approx(expected)


def test_a_wrong_axis_is_named():
    _, _, labels, scores = padded(5, "logits", 1)
    with pytest.raises(ValueError, match="class_axis=1"):
        sc.TemperatureScaler(sc.PrecomputedClassifier("logits")).fit(scores, labels)


@pytest.mark.parametrize(
    ("shape", "axis"), [((8, 200, 64, 64), 1), ((8, 256, 5000), -1)]
)
def test_fitting_makes_no_whole_copy(shape, axis):
    rng = np.random.default_rng(0)
    scores = rng.standard_normal(shape, np.float32)
    labels = np.where(rng.random(np.delete(shape, axis)) < 0.7, scores.argmax(axis), 0)
    labels[:, ::7] = -100
    saved = sc.PrecomputedClassifier("logits", class_axis=axis, ignore_label=-100)
    tracemalloc.start()
    try:
        with pytest.warns(UserWarning, match="class 0 is still"):
            sc.TemperatureScaler(saved).fit(scores, labels)
        assert tracemalloc.get_traced_memory()[1] < scores.nbytes / 2
    finally:
        tracemalloc.stop()


def test_a_scorer_refuses_saved_scores_in_another_order_of_rows():
    y, X = make_logits(50, 3)
    saved = sc.PrecomputedClassifier("logits").fit(X, y)
    with pytest.raises(ValueError, match="another order"):
        sc.brier_scorer(saved, pd.DataFrame(X)[::-1], pd.Series(y))


def test_the_scorers_nll_of_saved_logits_is_exact():
    X, y = [[0.0, 1000, -5], [3, 0, 0]], [0, 2]
    saved = sc.PrecomputedClassifier("logits").fit(X, y)
    assert sc.nll_scorer(saved, X, y) == pytest.approx(
        -(1000 + np.log(np.e**3 + 2)) / 2
    )


def test_a_display_does_not_guess_what_one_saved_column_is():
    confidence, correct = [0.1, 0.9, 0.6], [0, 1, 1]
    saved = sc.PrecomputedClassifier("proba").fit(confidence, correct)
    with pytest.raises(ValueError, match="two ways"):
        sc.RiskCoverageDisplay.from_estimator(saved, confidence, correct)
    told = sc.RiskCoverageDisplay.from_estimator(
        saved, confidence, correct, pos_label=1
    )
    assert told.aurc == 0
