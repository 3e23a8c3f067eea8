import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    KFold,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sklearn_calib as sc

X, Y = make_classification(1500, random_state=0, class_sep=1.5)
P, LABELS = np.array([0.95, 0.1, 0.8, 0.8, 0.4]), np.array([1, 0, 1, 0, 1])


def fit(y=LABELS, weights=None, classes=(0, 1), **options):
    return sc.SelectiveClassifier(
        sc.PrecomputedClassifier("proba", classes=classes), **options
    ).fit(P, y, weights)


@pytest.mark.parametrize(
    ("options", "threshold", "coverage", "risk"),
    [
        ({"threshold": 0.8}, 0.8, 0.8, 0.25),
        ({"coverage": 0.4}, 0.9, 0.4, 0),
        ({"coverage": 0.5}, 0.8, 0.8, 0.25),
        ({"coverage": 1}, 0.6, 1, 0.4),
        ({"coverage": 0.5, "weights": [4, 1, 1, 1, 1]}, 0.95, 0.5, 0),
    ],
)
def test_by_hand(options, threshold, coverage, risk):
    fitted = fit(**options)
    assert (fitted.threshold_, fitted.coverage_, fitted.risk_) == pytest.approx(
        (threshold, coverage, risk)
    )
    assert fitted.predict(P).tolist() == [1, 0, 1, 1, 0]


def test_abstaining_keeps_labels_and_markers_as_they_are():
    numbers = fit(threshold=0.85)
    assert numbers.accepts(P).tolist() == [True, True, False, False, False]
    assert numbers.predict_or_abstain(P, -1).dtype.kind == "i"
    for marker in (None, -1, "ask a person", pd.NA):
        assert numbers.predict_or_abstain(P[:3], marker).tolist() == [1, 0, marker]
    words = fit(np.array(["n", "y"])[LABELS], classes=["n", "y"], threshold=0.85)
    assert words.predict_or_abstain(P[:3], "unsure").tolist() == ["y", "n", "unsure"]
    for marker in (0, np.int64(1)):
        with pytest.raises(ValueError, match="one of the classes"):
            numbers.predict_or_abstain(P, marker)


def test_too_few_rows_accept_nothing():
    with pytest.warns(UserWarning, match="at least 149 "):
        fitted = fit(max_risk=0.02)
    assert (fitted.threshold_, fitted.coverage_) == (np.inf, 0)
    assert not fitted.accepts([0.0, 1.0]).any()


def test_weights_count_by_their_effective_size():
    selective = sc.SelectiveClassifier(
        LogisticRegression().fit(X[:500], Y[:500]), max_risk=0.03
    )
    thresholds = {
        selective.fit(X[500:], Y[500:], w).threshold_
        for w in (None, np.full(1000, 1e-3), np.full(1000, 50))
    }
    assert len(thresholds) == 1
    assert thresholds != {np.inf}


@pytest.mark.parametrize("params", [{}, {"groups": np.arange(1500) % 30}])
def test_a_certified_model_is_not_refitted(params):
    fitted = sc.SelectiveClassifier(KNeighborsClassifier(15), max_risk=0.1).fit(
        X, Y, **params
    )
    assert fitted.estimator_.n_samples_fit_ == pytest.approx(1000, abs=2)
    assert fitted.coverage_ > 0.5


def test_other_thresholds_come_from_folds_and_the_model_from_all_rows():
    fitted = sc.SelectiveClassifier(
        KNeighborsClassifier(), threshold=0.9, cv=KFold(3)
    ).fit(X, Y)
    held_out = cross_val_predict(
        KNeighborsClassifier(), X, Y, cv=KFold(3), method="predict_proba"
    )
    assert fitted.coverage_ == pytest.approx((held_out.max(axis=1) >= 0.9).mean())
    assert fitted.estimator_.n_samples_fit_ == 1500


def test_risk_is_that_of_the_answers_given():
    eager = FixedThresholdClassifier(LogisticRegression(), threshold=0.01).fit(X, Y)
    fitted = sc.SelectiveClassifier(eager, threshold=0.5).fit(X, Y)
    assert fitted.risk_ == pytest.approx(1 - eager.score(X, Y))


def test_it_composes():
    pipeline = make_pipeline(
        StandardScaler(),
        sc.SelectiveClassifier(sc.TemperatureScaler(SVC()), max_risk=0.1),
    )
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(X, Y)))
    assert fitted[-1].accepts(fitted[0].transform(X)).mean() > 0.5
    assert sc.nll_scorer(fitted, X, Y) > -0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"threshold": 0.5, "coverage": 0.5}, "threshold and coverage"),
        ({"max_risk": 2}, "max_risk"),
        ({"coverage": 0}, "coverage"),
        ({"max_risk": 0.1, "confidence_level": 1}, "confidence_level"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fit(**options)


def test_a_kernel_cannot_be_split_for_certifying():
    with pytest.raises(ValueError, match="precomputed kernel"):
        sc.SelectiveClassifier(
            KNeighborsClassifier(metric="precomputed"), max_risk=0.1
        ).fit(np.ones((9, 9)), Y[:9])


@pytest.mark.filterwarnings(
    "ignore:No threshold|The least populated|The number of uniq"
)
@pytest.mark.parametrize("cv", [None, 3, StratifiedKFold(3)])
def test_the_guarantee_holds_on_long_tailed_classes(cv):
    # A nearest neighbour is right exactly if it has seen the class.
    shares = np.arange(1, 1001) ** -1.5
    shares, rng, exceeded = shares / shares.sum(), np.random.default_rng(0), 0
    for _ in range(20):
        y = rng.choice(1000, 600, p=shares)
        selective = sc.SelectiveClassifier(
            KNeighborsClassifier(1), max_risk=0.05, cv=cv
        )
        selective.fit(y[:, None], y)
        risk = 1 - shares[selective.classes_].sum()
        exceeded += selective.threshold_ <= 1 and risk > 0.05
    assert exceeded <= 1


def test_a_class_that_the_classifier_never_saw_is_an_error_like_any_other():
    model = LogisticRegression().fit(X[:500], Y[:500])
    y = np.where(np.arange(1500) % 10 == 0, 2, Y)
    with pytest.warns(UserWarning, match="never saw"):
        fitted = sc.SelectiveClassifier(model, coverage=1).fit(X, y)
    assert fitted.risk_ == pytest.approx(1 - model.score(X, y))


def test_rows_of_one_group_count_as_one_if_they_err_together():
    confidence, y = np.linspace(0.6, 1, 40).repeat(5), np.ones(200, int)
    saved = sc.PrecomputedClassifier("proba", classes=[0, 1])
    selective = sc.SelectiveClassifier(saved, max_risk=0.05)
    assert selective.fit(confidence, y).coverage_ == 1
    with pytest.warns(UserWarning, match="the rows count as 40"):
        assert selective.fit(confidence, y, groups=confidence).coverage_ == 0


@pytest.mark.filterwarnings("ignore:The classifier")
@pytest.mark.parametrize("labels", [LABELS, LABELS == 1])
def test_one_column_with_right_and_wrong_is_ambiguous(labels):
    saved = sc.PrecomputedClassifier("proba")
    for model in (saved, sc.TemperatureScaler(saved).fit(P, labels)):
        with pytest.raises(ValueError, match=r"classes=\[0, 1\].*certify_threshold"):
            sc.SelectiveClassifier(model, threshold=0.8).fit(P, labels)
