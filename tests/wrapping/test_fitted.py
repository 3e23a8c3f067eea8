"""Whether a classifier is kept or trained, whoever wrote it."""

import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_calib as sc

X, Y = make_classification(600, 8, flip_y=0.3, random_state=0)
TRAIN, FRESH = slice(0, 400), slice(400, None)


class Plain:
    def fit(self, X, y):
        self.model = LogisticRegression().fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(X)


class MadeInInit(Plain):
    def __init__(self):
        self.model = LogisticRegression()


class Private(ClassifierMixin, BaseEstimator):
    def __init__(self, tol=1e-4):
        self.tol = tol

    def fit(self, X, y):
        self._model = LogisticRegression(tol=self.tol).fit(X, y)
        return self

    def predict_proba(self, X):
        return self._model.predict_proba(X)


class FitsItsParameter(ClassifierMixin, BaseEstimator):
    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        self.model.fit(X, y)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(X)


class FillsItsParameter:
    def __init__(self, weights=None):
        self.weights, self.is_fitted_ = weights, False

    def fit(self, X, y):
        self.weights = LogisticRegression().fit(X, y).coef_[0]
        return self

    def predict_proba(self, X):
        return 1 / (1 + np.exp(-X @ self.weights))


HAND_WRITTEN = [
    FillsItsParameter,
    Plain,
    MadeInInit,
    Private,
    lambda: FitsItsParameter(LogisticRegression()),
    lambda: make_pipeline(StandardScaler(), Private()),
]


@pytest.mark.parametrize("make", HAND_WRITTEN)
def test_a_trained_model_that_does_not_say_so_is_never_retrained(make):
    model = make().fit(X[TRAIN], Y[TRAIN])
    for wrapper in (sc.TemperatureScaler(model), clone(sc.TemperatureScaler(model))):
        with pytest.raises(ValueError, match=r"no telling.*prefit=True.*prefit=False"):
            wrapper.fit(X[FRESH], Y[FRESH])
    if hasattr(model, "steps"):
        return  # A pipeline itself refuses to predict with such a last step.
    saved = sc.TemperatureScaler(sc.PrecomputedClassifier("proba"))
    expected = saved.fit(model.predict_proba(X[FRESH]), Y[FRESH]).temperature_
    for wrapper in (
        sc.TemperatureScaler(model, prefit=True),
        sc.TemperatureScaler(FrozenEstimator(model)),
    ):
        for each in (wrapper, clone(wrapper)):
            assert each.fit(X[FRESH], Y[FRESH]).temperature_ == expected


@pytest.mark.parametrize("make", HAND_WRITTEN[:5])
def test_the_same_model_untrained_is_cross_validated(make):
    assert not sc.TemperatureScaler(make()).fit(X, Y).prefit_


def test_prefit_is_believed_against_the_models_own_word():
    model = Private().fit(X[TRAIN], Y[TRAIN])
    model.__sklearn_is_fitted__ = lambda: False
    assert clone(sc.TemperatureScaler(model, prefit=True)).fit(X, Y).prefit_


def test_a_clone_follows_its_own_prefit():
    forest = RandomForestClassifier(10, random_state=0).fit(X, Y)
    honest = cross_val_score(sc.TemperatureScaler(clone(forest), cv=2), X, Y, cv=2)
    for start in (True, False, "auto"):
        wrapper = sc.TemperatureScaler(forest, prefit=start, cv=2)
        search = GridSearchCV(wrapper, {"prefit": [False, True]}, cv=2, refit=False)
        trained, kept = search.fit(X, Y).cv_results_["mean_test_score"]
        assert trained == honest.mean() < 0.8
        assert kept > 0.95


@pytest.mark.parametrize(
    "wrap",
    [
        sc.TemperatureScaler,
        lambda model: sc.SelectiveClassifier(model, coverage=0.5),
        lambda model: sc.VectorScaler(sc.TemperatureScaler(model).fit(X, Y)),
    ],
)
def test_refitting_the_model_later_changes_no_wrapper(wrap):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    wrapper = wrap(model.fit(X[TRAIN], Y[TRAIN])).fit(X[FRESH], Y[FRESH])
    before = wrapper.predict_proba(X)
    model.fit(X[:50], 1 - Y[:50])
    assert_array_equal(wrapper.predict_proba(X), before)


def test_refitting_saved_scores_later_changes_no_wrapper():
    margins = X[:, :3] + np.eye(3)[Y * 2] * 2
    saved = sc.PrecomputedClassifier("logits").fit(margins, Y * 2)
    wrapper = sc.TemperatureScaler(saved).fit(margins[:50], Y[:50] * 2)
    before = wrapper.predict_proba(margins)
    saved.set_params(classes=[2, 1, 0]).fit(margins, Y * 2)
    assert_array_equal(wrapper.predict_proba(margins), before)


def test_a_model_too_large_to_copy_is_kept_as_the_very_object():
    model = LogisticRegression().fit(X[TRAIN], Y[TRAIN])
    model.lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be copied.*prefit=True"):
        sc.TemperatureScaler(model).fit(X[FRESH], Y[FRESH])
    inner = sc.TemperatureScaler(model, prefit=True).fit(X[FRESH], Y[FRESH])
    outer = sc.SelectiveClassifier(inner, coverage=0.5).fit(X, Y)
    assert outer.estimator_ is not inner
    assert outer.estimator_.estimator_ is model


class Answers:
    """Its `predict` gives what `answer` makes of the column numbers and the scores."""

    def __init__(self, classes, answer):
        self.classes_, self.answer = np.array(classes), answer

    def predict_proba(self, X):
        return np.asarray(X)

    def predict(self, X):
        return getattr(self, self.answer)(np.argmax(X, axis=1), np.asarray(X))

    def columns(self, top, _):
        return top

    def a_column(self, top, _):
        return self.classes_[top][:, None]

    def scores(self, _, scores):
        return scores

    def a_list(self, top, _):
        return self.classes_[top].tolist()


@pytest.mark.parametrize("answer", ["columns", "a_column", "scores", "a_list"])
@pytest.mark.parametrize("classes", [["cat", "dog", "eel"], [1, 2, 3], [2, 0, 1]])
def test_predict_gives_one_label_for_each_row(classes, answer):
    proba = np.random.default_rng(0).dirichlet([0.3] * 3, 300)
    top = np.array(classes)[proba.argmax(axis=1)]
    y = np.where(np.arange(300) % 10 == 0, np.roll(top, 1), top)
    model = Answers(classes, answer)
    selective = sc.SelectiveClassifier(model, coverage=1).fit(proba, y)
    assert_allclose(selective.risk_, np.mean(top != y))
    for wrapper in (selective, sc.TemperatureScaler(model).fit(proba, y)):
        wrapper = pickle.loads(pickle.dumps(wrapper))
        assert_array_equal(wrapper.predict(proba), top)
        assert [wrapper.predict(row[None]).item() for row in proba[:9]] == [*top[:9]]
    assert selective.predict_or_abstain(proba).shape == (300,)
