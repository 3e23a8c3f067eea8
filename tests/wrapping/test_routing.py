"""Weights reach the classifier wherever they can, and searches survive our scorers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sklearn_calib as sc

X, Y = make_classification(200, 5, flip_y=0.2, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(1, 4, 200)
LINEAR = LogisticRegression()
MEMBERS = [("linear", LINEAR), ("bayes", GaussianNB()), ("none", "drop")]


@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (VotingClassifier(MEMBERS, voting="soft"), "sample_weight"),
        (StackingClassifier(MEMBERS, cv=2), "sample_weight"),
        (RFE(LINEAR, step=3), "sample_weight"),
        (HalvingGridSearchCV(LINEAR, {"tol": [1e-4]}, cv=2), "sample_weight"),
        (make_pipeline(RFE(LINEAR, step=3)), "rfe__sample_weight"),
    ],
)
def test_weights_reach_a_meta_estimator(model, keyword):
    inner = sc.TemperatureScaler(model, cv=2).fit(X, Y, WEIGHTS).estimator_
    found = inner.predict_proba(X)
    assert not np.allclose(found, inner.fit(X, Y).predict_proba(X))
    assert_allclose(found, inner.fit(X, Y, **{keyword: WEIGHTS}).predict_proba(X))


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier takes no sample_weight"),
        (make_pipeline(LINEAR), "into a pipeline only with metadata routing"),
    ],
)
def test_a_member_that_takes_no_weights_is_named(member, cause):
    model = VotingClassifier([*MEMBERS, ("other", member)], voting="soft")
    with pytest.warns(UserWarning, match=cause):
        assert sc.TemperatureScaler(model, cv=2).fit(X, Y, WEIGHTS).temperature_ > 0


@pytest.mark.parametrize(
    "wrap", [sc.TemperatureScaler, lambda m: sc.SelectiveClassifier(m, coverage=0.5)]
)
def test_routed_weights_in_a_search_with_the_default_score(wrap):
    with config_context(enable_metadata_routing=True):
        wrapper = wrap(LogisticRegression().set_fit_request(sample_weight=True))
        search = GridSearchCV(wrapper, {}, cv=[(np.arange(100), np.arange(100, 200))])
        found = search.fit(X, Y, sample_weight=WEIGHTS).best_score_
        wrapper.fit(X[:100], Y[:100], WEIGHTS[:100])
    assert found == wrapper.score(X[100:], Y[100:], WEIGHTS[100:])


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
@pytest.mark.parametrize("error_score", [np.nan, -9])
@pytest.mark.parametrize("losses", [["hinge", "log_loss"], ["log_loss", "hinge"]])
def test_a_candidate_that_cannot_be_scored_gets_the_error_score(losses, error_score):
    search = GridSearchCV(
        SGDClassifier(alpha=0.1, random_state=0),
        {"loss": losses},
        scoring=sc.make_calibration_scorer(["ece", "nll"]),
        refit="neg_nll",
        error_score=error_score,
        cv=2,
    )
    with pytest.warns(UserWarning, match="(?s)Scoring failed.*no predict_proba"):
        search.fit(X, Y)
    assert search.best_params_ == {"loss": "log_loss"}
    scores = search.cv_results_["mean_test_neg_ece"]
    assert_allclose(scores[losses.index("hinge")], error_score)


def test_without_an_error_score_it_raises():
    scorer, model = sc.make_calibration_scorer(["ece", "nll"]), SGDClassifier()
    with pytest.raises(AttributeError, match="no predict_proba"):
        cross_validate(model, X, Y, scoring=scorer, error_score="raise")
    with pytest.raises(AttributeError, match="no predict_proba"):
        scorer(model.fit(X, Y), X, Y)


@pytest.mark.parametrize("scorer", [sc.brier_scorer, sc.make_calibration_scorer("ece")])
def test_a_calibration_scorer_cannot_tune_a_threshold(scorer):
    with pytest.raises(ValueError, match="no decision threshold changes"):
        TunedThresholdClassifierCV(LINEAR, scoring=scorer).fit(X, Y)
    assert not hasattr(scorer, "_score_func")
