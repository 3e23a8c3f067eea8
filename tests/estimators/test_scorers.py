import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring, log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_validate, learning_curve
from sklearn.svm import LinearSVC

import sklearn_calib as sc

X, Y = make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
WEIGHTS = np.random.default_rng(0).exponential(size=240)
MODEL = LogisticRegression().fit(X, Y)
READY = {
    "ece": (sc.ece_scorer, sc.expected_calibration_error),
    "classwise_ece": (sc.classwise_ece_scorer, sc.classwise_calibration_error),
    "brier": (sc.brier_scorer, sc.brier_loss),
    "nll": (sc.nll_scorer, sc.negative_log_likelihood),
}
LOSSES = {name: pair[1] for name, pair in READY.items()} | {
    "smooth_ece": sc.smooth_calibration_error,
    "aurc": sc.aurc,
    "excess_aurc": sc.excess_aurc,
    "augrc": sc.augrc,
}


def prior(y):
    return DummyClassifier().fit(np.zeros((len(y), 1)), y)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("y", [Y, Y == 0])
def test_a_score_is_the_negated_loss(name, y):
    model = LogisticRegression().fit(X, y)
    expected = -LOSSES[name](y, model.predict_proba(X), sample_weight=WEIGHTS)
    scorers = [
        sc.make_calibration_scorer(name),
        sc.make_calibration_scorer(LOSSES[name]),
    ]
    scorers += [
        make_scorer(
            LOSSES[name],
            response_method="predict_proba",
            greater_is_better=False,
            labels=model.classes_,
        )
    ]
    for scorer in pickle.loads(pickle.dumps(scorers + list(READY.get(name, ()))[:1])):
        assert scorer(model, X, y, sample_weight=WEIGHTS) == pytest.approx(expected)


def test_a_list_predicts_once_and_shares_out_its_options(monkeypatch):
    calls, predict = [], MODEL.predict_proba
    monkeypatch.setattr(
        LogisticRegression, "predict_proba", lambda _, X: calls.append(1) or predict(X)
    )
    scorer = sc.make_calibration_scorer(["ece", "nll", "accuracy"], n_bins=4)
    assert scorer(MODEL, X, Y) == {
        "neg_ece": -sc.expected_calibration_error(Y, predict(X), n_bins=4),
        "neg_nll": -sc.negative_log_likelihood(Y, predict(X)),
        "accuracy": MODEL.score(X, Y),
    }
    assert len(calls) == 1
    assert (
        repr(scorer) == "make_calibration_scorer(['ece', 'nll', 'accuracy'], n_bins=4)"
    )


def test_a_loss_function_gets_the_classes_if_it_takes_them():
    rows, weights = Y < 2, WEIGHTS[Y < 2]
    scorer = sc.make_calibration_scorer(log_loss)
    expected = sc.nll_scorer(MODEL, X[rows], Y[rows], sample_weight=weights)
    assert scorer(MODEL, X[rows], Y[rows], sample_weight=weights) == pytest.approx(
        expected
    )
    bare = sc.make_calibration_scorer(
        lambda y, proba, power=1: (proba**power).sum(), power=0
    )
    assert bare(MODEL, X, Y) == -720
    assert (scorer._accept_sample_weight(), bare._accept_sample_weight()) == (
        True,
        False,
    )


def test_a_fold_that_lacks_a_class():
    assert sc.brier_scorer(prior([1, 1, 1, 2]), [[0]] * 2, [1, 1]) == -0.0625


def test_a_class_that_the_model_never_saw():
    with pytest.warns(UserWarning, match=r"never saw the classes \[2\]"):
        assert sc.nll_scorer(
            prior([0, 0, 0, 1]), [[0]] * 4, [1, 1, 1, 2]
        ) == pytest.approx(-10.0506, abs=1e-4)
    with pytest.warns(UserWarning, match="never saw"):
        assert sc.brier_scorer(prior([1, 1]), [[0]] * 4, [0, 1, 1, 1]) == -0.25
    assert sc.nll_scorer(prior([0, 0]), [[0]], [0]) == 0
    with pytest.raises(ValueError, match="None of the labels"):
        sc.nll_scorer(prior([0, 1]), [[0]], ["yes"])


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_rare_class_in_a_search():
    y = np.where(np.arange(240) < 2, 3, Y)
    searches = [
        GridSearchCV(
            LogisticRegression(),
            {"fit_intercept": [False, True]},
            scoring=sc.nll_scorer,
            cv=3,
        ).fit(X, y + shift)
        for shift in (0, 1)
    ]
    scores = [search.cv_results_["mean_test_score"] for search in searches]
    assert np.isfinite(scores).all()
    assert_allclose(*scores)


def test_scorers_with_different_positive_classes_in_one_dict():
    scorers = {
        str(k): sc.make_calibration_scorer("ece", confidence="positive", pos_label=k)
        for k in (0, 2)
    }
    expected = {
        str(k): -sc.expected_calibration_error(k == Y, MODEL.predict_proba(X)[:, k])
        for k in (0, 2)
    }
    assert check_scoring(MODEL, scorers)(MODEL, X, Y) == pytest.approx(expected)


def weighted_folds():
    return [
        sc.nll_scorer(
            LogisticRegression().fit(X[a], Y[a], WEIGHTS[a]),
            X[b],
            Y[b],
            sample_weight=WEIGHTS[b],
        )
        for a, b in KFold(2).split(X)
    ]


@pytest.mark.parametrize(
    ("scoring", "key"),
    [
        (sc.nll_scorer, "score"),
        ({n: s for n, (s, _) in READY.items()}, "nll"),
        (sc.make_calibration_scorer(["ece", "nll"]), "neg_nll"),
    ],
)
@pytest.mark.parametrize("routing", [False, True])
def test_weights_in_a_search(scoring, key, routing):
    if not (routing or hasattr(GridSearchCV, "_check_scorers_accept_sample_weight")):
        pytest.skip("this scikit-learn gives scorers weights only through routing")
    with config_context(enable_metadata_routing=routing):
        model = (
            LogisticRegression().set_fit_request(sample_weight=True)
            if routing
            else LogisticRegression()
        )
        search = GridSearchCV(
            model,
            {},
            scoring=scoring,
            refit=key if key != "score" else True,
            cv=KFold(2),
            n_jobs=2,
        )
        search.fit(X, Y, sample_weight=WEIGHTS)
    assert search.cv_results_[f"mean_test_{key}"][0] == pytest.approx(
        np.mean(weighted_folds())
    )


def test_requests_can_be_changed_without_touching_the_ready_scorers():
    with config_context(enable_metadata_routing=True):
        scoring = {
            "off": sc.nll_scorer.set_score_request(sample_weight=False),
            "alias": sc.make_calibration_scorer("nll").set_score_request(
                sample_weight="other"
            ),
            "ready": sc.nll_scorer,
        }
        model = LogisticRegression().set_fit_request(sample_weight=True)
        results = cross_validate(
            model,
            X,
            Y,
            cv=KFold(2),
            scoring=scoring,
            params={"sample_weight": WEIGHTS, "other": np.ones(240)},
        )
    assert_allclose(results["test_ready"], weighted_folds())
    assert_allclose(results["test_off"], results["test_alias"])
    assert not np.allclose(results["test_off"], results["test_ready"])


def test_learning_curves_and_permutation_importance():
    ours, theirs = (
        learning_curve(MODEL, X, Y, scoring=s, train_sizes=[50], n_jobs=2)[2]
        for s in (sc.nll_scorer, "neg_log_loss")
    )
    assert_allclose(ours, theirs)
    scoring = {"ours": sc.nll_scorer, "theirs": "neg_log_loss"}
    found = permutation_importance(
        MODEL, X, Y, scoring=scoring, sample_weight=WEIGHTS, n_jobs=2, random_state=0
    )
    assert_allclose(found["ours"].importances, found["theirs"].importances, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("auc", {}, "'auc'"),
        ([], {}, "metric"),
        (None, {}, "metric"),
        ("nll", {"n_bins": 3}, "n_bins"),
        (["ece", "nll"], {"bins": 3}, "bins"),
        ("ece", {"n_bins": 0}, "n_bins"),
        ("smooth_ece", {"confidence": "top"}, "confidence"),
        ("classwise_ece", {"average": None}, "average"),
        ("ece", {"labels": [0, 1]}, "labels"),
        (log_loss, {"bins": 3}, "bins"),
    ],
)
def test_mistakes_fail_when_the_scorer_is_made(metric, options, message):
    with pytest.raises(ValueError, match=message):
        sc.make_calibration_scorer(metric, **options)


def test_a_classifier_without_probabilities():
    with pytest.raises(AttributeError, match="TemperatureScaler"):
        sc.ece_scorer(LinearSVC().fit(X, Y), X, Y)
