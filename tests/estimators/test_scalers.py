"""The wrapping code, through each of the scalers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import sklearn_calib as sc
from tests import naive
from tests.synthetic import make_logits

X, Y = make_classification(
    300, 8, n_informative=5, n_classes=3, flip_y=0.1, random_state=0
)
WEIGHTS = np.random.default_rng(0).integers(1, 4, 300)
GROUPS = np.arange(300) % 10
SCALERS = [
    sc.TemperatureScaler,
    sc.VectorScaler,
    sc.MatrixScaler,
    sc.SplineScaler,
    sc.SubgroupScaler,
]
LOGITS = sc.PrecomputedClassifier("logits")


@pytest.fixture(params=SCALERS)
def scaler(request):
    return request.param


def fitted_model():
    return LogisticRegression().fit(X[:150], Y[:150])


@pytest.mark.parametrize(
    "relabel",
    [
        lambda y: y + 1,
        lambda y: 2 * y - 1,
        lambda y: y == 1,
        lambda y: np.array(["no", "yes"])[y],
        lambda y: pd.Categorical.from_codes(y, ["no", "yes"]),
        lambda y: pl.Series(np.array(["no", "yes"])[y]),
        lambda y: pd.Series(y, index=np.arange(40) + 7),
    ],
)
def test_labels_of_any_kind(scaler, relabel):
    y, p = naive.case_a()
    fitted = scaler(LOGITS).fit(np.log(np.column_stack((1 - p, p))), relabel(y))
    assert fitted.temperature_ == pytest.approx(1.58496, rel=1e-5)
    assert fitted.classes_.tolist() == sorted(set(np.asarray(relabel(y)).tolist()))


def test_flipped_labels(scaler):
    y, p = naive.case_a()
    with pytest.warns(UserWarning, match="no better than chance") as caught:
        fitted = scaler(LOGITS).fit(logit(p), 1 - y)
    assert caught[0].filename == __file__
    assert 0 < fitted.temperature_ < np.inf
    assert_allclose(fitted.predict_proba(logit(p)), 0.5, atol=1e-3)


def test_a_fitted_model_is_used_as_it_is(scaler):
    model = make_pipeline(PCA(4), LogisticRegression()).fit(X[:150], Y[:150])
    before = pickle.dumps(model)
    fitted = scaler(model).fit(X[150:], Y[150:])
    results = cross_validate(
        scaler(model, prefit=True), X[150:], Y[150:], return_estimator=True
    )
    assert_array_equal(fitted.estimator_.predict_proba(X), model.predict_proba(X))
    assert scaler(model, prefit=True).fit(X[150:], Y[150:]).estimator_ is model
    assert fitted.prefit_
    assert pickle.dumps(model) == before
    assert all(fold.estimator_.estimator is model for fold in results["estimator"])


def test_calibration_rows_may_lack_a_class_but_not_add_one(scaler):
    model, rows = fitted_model(), np.flatnonzero(Y != 1)[-6:]
    y = Y[rows]
    y[0] = 2 - model.predict(X[rows[:1]])[0] // 2 * 2
    assert scaler(model).fit(X[rows], y).predict_proba(X).shape == (300, 3)
    with pytest.raises(
        ValueError, match="label 3, which is not among the classifier's"
    ):
        scaler(model).fit(X, Y + 1)


def test_a_forest_on_its_own_training_rows(scaler):
    digits, y = load_digits(return_X_y=True)
    forest = RandomForestClassifier(random_state=0).fit(digits[::3], y[::3])
    with pytest.warns(UserWarning, match="training rows"):
        fitted = scaler(forest, prefit=True).fit(digits[::3], y[::3])
    before, after = (sc.nll_scorer(m, digits[1::3], y[1::3]) for m in (forest, fitted))
    assert after == pytest.approx(before, rel=0.1)


def test_a_forest_that_gave_a_true_class_zero(scaler):
    digits, y = load_digits(return_X_y=True)
    forest = RandomForestClassifier(10, random_state=0).fit(digits[::3], y[::3])
    assert not forest.predict_proba(digits[1::3])[np.arange(599), y[1::3]].all()
    fitted = scaler(forest).fit(digits[1::3], y[1::3])
    assert sc.nll_scorer(fitted, digits[2::3], y[2::3]) > sc.nll_scorer(
        forest, digits[2::3], y[2::3]
    )


@pytest.mark.filterwarnings("ignore:After scaling, class 8")
def test_a_row_does_not_depend_on_its_batch(scaler):
    digits, y = load_digits(return_X_y=True)
    digits = digits.astype(np.float32)
    fitted = scaler(GaussianNB().fit(digits[::2], y[::2])).fit(digits[1::2], y[1::2])
    n_rows = 5 if scaler is sc.SubgroupScaler else 100  # Each call runs 200 boosters.
    alone = np.vstack([fitted.predict_proba(digits[[i]]) for i in range(n_rows)])
    assert_allclose(alone, fitted.predict_proba(digits)[:n_rows], atol=1e-5)


def test_minus_infinity_stays_impossible(scaler):
    y, logits = make_logits(200, 4)
    masked = np.random.default_rng(0).random((200, 4)) < 0.2
    masked[np.arange(200), y] = False
    masked[5] = np.arange(4) == y[5]
    logits[masked] = -np.inf
    with pytest.warns(UserWarning, match="1 row.* left out"):
        fitted = scaler(LOGITS).fit(logits, y)
    without = scaler(LOGITS).fit(np.delete(logits, 5, axis=0), np.delete(y, 5))
    assert_array_equal(fitted.predict_proba(logits) == 0, masked)
    assert_allclose(
        np.exp(fitted.predict_log_proba(logits)),
        without.predict_proba(logits),
        atol=1e-8,
    )
    with pytest.raises(ValueError, match="every row"):
        scaler(LOGITS).fit([[0, -np.inf], [-np.inf, 0]], [1, 0])


def test_weights_are_copies_in_any_order(scaler):
    model = KNeighborsClassifier().fit(X[:100], Y[:100])
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(300), WEIGHTS - 1))
    weighted = scaler(model).fit(X, Y, sample_weight=WEIGHTS - 1)
    assert_allclose(
        weighted.predict_proba(X),
        scaler(model).fit(X[rows], Y[rows]).predict_proba(X),
        atol=1e-7,
    )


def test_a_fitted_model_in_cross_validation_must_be_decided(scaler):
    forest = RandomForestClassifier(10, random_state=0).fit(X, Y)
    with pytest.raises(ValueError, match=r"prefit=True.*prefit=False"):
        cross_val_score(scaler(forest), X, Y)
    twin = pickle.loads(pickle.dumps(clone(clone(scaler(forest)))))
    for undecided in (twin, scaler(forest, cv=3)):
        with pytest.raises(ValueError, match=r"prefit=True.*prefit=False"):
            undecided.fit(X, Y)
    assert cross_val_score(scaler(forest, prefit=False, cv=2), X, Y, cv=2).mean() < 0.8


def test_a_clone_can_still_be_decided(scaler):
    model = fitted_model()
    undecided = scaler(model)
    assert clone(undecided).set_params(prefit=True).fit(X, Y).estimator_ is model
    assert (
        clone(clone(undecided).set_params(prefit=True)).fit(X, Y).estimator_.estimator
        is model
    )
    assert (
        not clone(undecided)
        .set_params(prefit=False, estimator__max_iter=200)
        .fit(X, Y)
        .prefit_
    )
    assert not clone(undecided).set_params(estimator=GaussianNB()).fit(X, Y).prefit_
    assert clone(scaler(FrozenEstimator(model))).fit(X, Y).estimator_.estimator is model
    assert model.max_iter == 100


def test_folds_pool_held_out_scores_and_refit_on_all(scaler):
    model, cv = LogisticRegression(), KFold(3)
    fitted = scaler(model, cv=cv, n_jobs=2).fit(X, Y)
    held_out = cross_val_predict(model, X, Y, cv=cv, method="decision_function")
    assert fitted.temperature_ == pytest.approx(
        naive.temperature(held_out, Y), rel=1e-6
    )
    assert not hasattr(model, "coef_")
    assert_allclose(fitted.estimator_.coef_, clone(model).fit(X, Y).coef_)


@pytest.mark.parametrize(
    "cv",
    [
        TimeSeriesSplit(3),
        RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        GroupKFold(3),
        3,
        None,
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_any_splitter(scaler, cv):
    fitted = scaler(GaussianNB(), cv=cv).fit(X, Y, groups=GROUPS)
    assert 0.5 < fitted.temperature_ < 3


@pytest.mark.parametrize("routing", [False, True])
def test_groups_stay_together_by_default(scaler, routing):
    # Each row has a twin, which a nearest neighbour would find across folds.
    with config_context(enable_metadata_routing=routing):
        fitted = scaler(KNeighborsClassifier(1)).fit(
            np.tile(X, (2, 1)), np.tile(Y, 2), groups=np.tile(GROUPS, 2)
        )
    # A leak would give over 0.99. Features add some real knowledge to the neighbour's.
    limit = 0.9 if scaler is sc.SubgroupScaler else 0.8
    assert fitted.predict_proba(X).max(axis=1).mean() < limit


def test_folds_that_lack_a_class(scaler):
    ordered = np.concatenate([np.flatnonzero(k == Y)[:10] for k in range(3)])
    with pytest.raises(ValueError, match="training fold"):
        scaler(LogisticRegression(), cv=KFold(3)).fit(X[ordered], Y[ordered])
    y = np.where(Y == 0, 1, Y)
    y[:3] = 0
    for model in (LogisticRegression(), GaussianNB()):
        with pytest.warns(UserWarning, match="3 held-out rows are left out"):
            fitted = scaler(model, cv=KFold(3)).fit(X, y)
        assert fitted.score(X, y) > 0.7


def test_original_labels_reach_the_classifier(scaler):
    y, model = (
        np.where(Y == 0, "yes", "no"),
        LogisticRegression(class_weight={"no": 1, "yes": 2}),
    )
    assert_allclose(
        scaler(model).fit(X, y).estimator_.coef_, clone(model).fit(X, y).coef_
    )


@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.DataFrame, sparse.coo_matrix, np.ndarray.tolist]
)
def test_any_form_of_x(scaler, form):
    expected = scaler(LogisticRegression(tol=1e-9)).fit(X, Y).predict_proba(X)
    assert_allclose(
        scaler(LogisticRegression(tol=1e-9)).fit(form(X), Y).predict_proba(form(X)),
        expected,
        atol=1e-5,
    )


# To SubgroupScaler, the columns of a kernel are other features than those of X.
@pytest.mark.parametrize("scaler", SCALERS[:4])
def test_a_precomputed_kernel(scaler):
    expected = cross_val_score(
        scaler(SVC(kernel="linear"), cv=2), X, Y, cv=2, scoring=sc.nll_scorer
    )
    found = cross_val_score(
        scaler(SVC(kernel="precomputed"), cv=2), X @ X.T, Y, cv=2, scoring=sc.nll_scorer
    )
    assert_allclose(found, expected, atol=1e-3)
    kept = scaler(SVC(kernel="precomputed").fit(X[:99] @ X[:99].T, Y[:99]), prefit=True)
    assert cross_val_score(kept, X[99:] @ X[:99].T, Y[99:]).mean() > 0.5


def test_weights_reach_the_classifier_with_routing_off(scaler):
    expected = LogisticRegression().fit(X, Y, WEIGHTS).coef_
    pipeline = make_pipeline("passthrough", make_pipeline(LogisticRegression()))
    assert_allclose(
        scaler(pipeline).fit(X, Y, WEIGHTS).estimator_[-1][-1].coef_, expected
    )
    by_name = scaler(make_pipeline(LogisticRegression())).fit(
        X, Y, logisticregression__sample_weight=WEIGHTS
    )
    assert_allclose(by_name.estimator_[-1].coef_, expected)
    search = GridSearchCV(LogisticRegression(), {}, cv=2)
    assert_allclose(
        scaler(search, cv=2).fit(X, Y, WEIGHTS).estimator_.best_estimator_.coef_,
        expected,
    )
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        scaler(KNeighborsClassifier()).fit(X, Y, WEIGHTS)


def test_routing_on_equals_routing_off(scaler):
    params = {"sample_weight": WEIGHTS, "groups": GROUPS}
    expected = (
        scaler(LogisticRegression(), cv=GroupKFold(3)).fit(X, Y, **params).temperature_
    )
    prefit = scaler(fitted_model()).fit(X, Y, WEIGHTS).temperature_
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        inner = clone(scaler(model, cv=GroupKFold(3)))
        assert make_pipeline(inner).fit(X, Y, **params)[-1].temperature_ == expected
        kept = clone(
            scaler(fitted_model(), prefit=True).set_fit_request(sample_weight=True)
        )
        assert (
            make_pipeline(kept).fit(X, Y, sample_weight=WEIGHTS)[-1].temperature_
            == prefit
        )
        with pytest.raises(UnsetMetadataPassedError):
            scaler(model.set_fit_request(sample_weight=None)).fit(X, Y, WEIGHTS)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (LogisticRegression(), "decision_function"),
        (LinearSVC(), "decision_function"),
        (OneVsRestClassifier(SVC(decision_function_shape="ovo")), "decision_function"),
        (SGDClassifier(loss="log_loss", random_state=0), "predict_proba"),
        (
            BaggingClassifier(SVC(decision_function_shape="ovo"), random_state=0),
            "predict_proba",
        ),
        (GaussianNB(), "predict_proba"),
    ],
)
def test_which_scores_are_scaled(model, method):
    fitted = sc.TemperatureScaler(model, cv=2).fit(X, Y)
    assert fitted.response_method_ == method
    assert_array_equal(fitted.predict(X), fitted.estimator_.predict(X))


def test_one_vs_one_margins_are_refused(scaler):
    model = make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo"))
    for wrapped in (model, FrozenEstimator(GridSearchCV(model, {}, cv=2).fit(X, Y))):
        with pytest.raises(ValueError, match="One-vs-one"):
            scaler(wrapped).fit(X, Y)


class Minimal:
    """No fit, no predict, no tags, one column, and a list of classes."""

    def __init__(self, classes=None):
        if classes:
            self.classes_ = classes

    def predict_proba(self, X):
        return expit(np.asarray(X)[:, 0])


@pytest.mark.parametrize("classes", [["no", "yes"], ["z", "a"], None])
def test_a_minimal_classifier(scaler, classes):
    y, p = naive.case_a()
    names, margins = np.array(classes or [0, 1]), logit(p)[:, None]
    fitted = clone(scaler(Minimal(classes), prefit=True)).fit(margins, names[y])
    assert fitted.temperature_ == pytest.approx(1.58496, rel=1e-5)
    assert_array_equal(fitted.predict(margins[[0, -1]]), names)
    assert sc.brier_scorer(Minimal(classes), margins, names[y]) == pytest.approx(-0.17)


def test_refusals(scaler):
    two_targets = np.column_stack((Y == 0, Y == 1))
    for wrapped, y, message in [
        (scaler(GaussianNB()), two_targets, "multilabel"),
        (scaler(KNeighborsClassifier().fit(X, two_targets)), Y, "multilabel"),
        (scaler(GaussianNB()), Y * 0, "one class"),
        (scaler(LinearRegression()), Y, "no predict_proba or decision_function"),
        (
            scaler(GaussianNB(), response_method="decision_function"),
            Y,
            "no decision_function",
        ),
        (scaler(GaussianNB(), response_method="predict"), Y, "response_method"),
        (scaler(GaussianNB(), prefit="yes"), Y, "prefit"),
        (scaler(GaussianNB(), prefit=True), Y, "must be fitted"),
        (scaler(Minimal([0, 1, 2])), Y, "3 classes"),
        (scaler(fitted_model()), Y[:-1], "inconsistent numbers"),
        (scaler(fitted_model()), np.tile(Y, 2), "inconsistent numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            wrapped.fit(X, y)
    with pytest.raises(TypeError, match=r"GaussianNB\(\)"):
        scaler(GaussianNB).fit(X, Y)
    with pytest.raises(ValueError, match="would not be used"):
        scaler(fitted_model()).fit(X, Y, eval_set=[])


def test_a_failed_fit_leaves_nothing_of_the_last(scaler):
    fitted = scaler(fitted_model()).fit(X, Y)
    with pytest.raises(ValueError, match="label 3"):
        fitted.fit(X, Y + 1)
    with pytest.raises(NotFittedError):
        fitted.predict_proba(X)


def test_repeated_folds_add_no_certainty(scaler):
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    separable = X + 20 * np.eye(8)[Y]
    with pytest.warns(UserWarning, match="no mistake"):
        once, thrice = (
            scaler(LinearSVC(), cv=folds * n).fit(separable, Y) for n in (1, 3)
        )
    assert thrice.temperature_ == pytest.approx(once.temperature_)
    once, thrice = (scaler(GaussianNB(), cv=folds * n).fit(X, Y) for n in (1, 3))
    assert_allclose(thrice.predict_proba(X), once.predict_proba(X), atol=1e-3)
