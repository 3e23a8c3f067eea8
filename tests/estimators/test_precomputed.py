import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer

import sklearn_calib as sc
from tests.synthetic import make_logits, make_proba


def test_unsorted_classes_suit_scikit_learns_scorers():
    y, proba = make_proba(100, 3)
    classes = np.array(["z", "a", "m"])
    saved = sc.PrecomputedClassifier("proba", classes=classes).fit(proba, classes[y])
    expected = -sc.negative_log_likelihood(y, proba)
    assert saved.classes_.tolist() == ["a", "m", "z"]
    assert get_scorer("neg_log_loss")(saved, proba, classes[y]) == pytest.approx(
        expected
    )
    assert sc.nll_scorer(saved, proba, classes[y]) == pytest.approx(expected)
    assert (saved.predict(proba) == classes[proba.argmax(axis=1)]).all()
    assert not hasattr(saved, "decision_function")


@pytest.mark.parametrize("kind", ["logits", "proba"])
def test_one_column_is_the_last_class_given(kind):
    X = [np.log(9), -np.log(4)] if kind == "logits" else [0.9, 0.2]
    saved = sc.PrecomputedClassifier(kind, classes=["ok", "fraud"]).fit(
        X, ["fraud", "ok"]
    )
    assert_allclose(saved.predict_proba(X), [[0.9, 0.1], [0.2, 0.8]])
    assert saved.predict(X).tolist() == ["fraud", "ok"]


def test_two_logits_are_one_margin():
    y, logits = make_logits(50, 2)
    saved = sc.PrecomputedClassifier("logits").fit(logits, y)
    assert_allclose(saved.decision_function(logits), logits[:, 1] - logits[:, 0])
    assert_allclose(saved.predict_proba(logits), softmax(logits, axis=1))


def test_it_is_never_cross_validated_and_keeps_its_classes_in_a_clone():
    y, logits = make_logits(100, 3)
    fitted = sc.PrecomputedClassifier("logits").fit(logits, y)
    expected = sc.TemperatureScaler(fitted).fit(logits, y).temperature_
    unfitted = sc.PrecomputedClassifier("logits")
    assert (
        sc.TemperatureScaler(unfitted, cv=1000).fit(logits, y).temperature_ == expected
    )
    assert not hasattr(unfitted, "classes_")
    assert (
        len(clone(sc.TemperatureScaler(fitted)).fit(logits[y < 2], y[y < 2]).classes_)
        == 3
    )


@pytest.mark.parametrize("wrap", [lambda saved: saved, sc.TemperatureScaler])
@pytest.mark.parametrize(
    ("kind", "X", "y", "message"),
    [
        ("logits", [[0.2, 0.8], [0.6, 0.4]], [0, 1], "probabilities, not logits"),
        ("logits", [0.2, 0.8], [0, 1], "probabilities, not logits"),
        ("logits", [-1, np.nan], [0, 1], "row 1"),
        ("logits", [[-1, 1, 2], [np.inf, 1, 2]], [0, 2], "row 1"),
        ("proba", [[-1, 2], [0, 1]], [0, 1], "logits"),
        ("proba", [0.2, 0.8], ["fraud", "ok"], "classes="),
        ("proba", np.eye(3)[:2], [0, 1], r"classes=\[0, 1, 2\]"),
        ("scores", [0.2, 0.8], [0, 1], "kind"),
    ],
)
def test_refusals(wrap, kind, X, y, message):
    with pytest.raises(ValueError, match=message):
        wrap(sc.PrecomputedClassifier(kind)).fit(X, y)


def test_predicting_needs_a_fit_of_the_same_width():
    with pytest.raises(NotFittedError):
        sc.PrecomputedClassifier("proba").predict(np.eye(2))
    with pytest.raises(ValueError, match="3 features"):
        sc.PrecomputedClassifier("proba").fit(np.eye(2), [0, 1]).predict(np.eye(3))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("name", ["{}", "p_{}", "{}_score"])
def test_columns_go_by_name_in_fit_and_in_predictions(frame, name):
    ok, fraud = name.format("ok"), name.format("fraud")
    y, proba = ["ok", "fraud"], frame({ok: [0.9, 0.2], fraud: [0.1, 0.8]})
    saved = sc.PrecomputedClassifier("proba").fit(proba, y)
    for X in (proba, proba[[fraud, ok]], np.asarray(proba)):
        assert saved.predict(X).tolist() == y
        assert sc.brier_scorer(saved, X, y) == pytest.approx(-0.025)
    with pytest.raises(ValueError, match="contradicts"):
        sc.PrecomputedClassifier("proba", classes=["fraud", "ok"]).fit(proba, y)


@pytest.mark.parametrize("X", [[[np.nan, 5]], [[0.5, 0.1]], [[-3, 4]]])
def test_predictions_are_checked_too(X):
    saved = sc.PrecomputedClassifier("proba").fit(np.eye(2), [0, 1])
    with pytest.raises(ValueError, match="row 0"):
        saved.predict_proba(X)


@pytest.mark.parametrize("wrap", [lambda saved: saved, sc.TemperatureScaler])
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_column_of_log_probabilities_is_no_margin(wrap, shape):
    rng = np.random.default_rng(0)
    p, saved = rng.random(500), sc.PrecomputedClassifier("logits")
    with pytest.raises(ValueError, match=r"log-probabilities.*exp"):
        wrap(saved).fit(np.log(p).reshape(shape), rng.random(500) < p)
    rare = rng.normal(-4, 1, 5000).clip(max=-0.01)
    assert wrap(saved).fit(rare, rng.random(5000) < expit(rare)).classes_.size == 2
