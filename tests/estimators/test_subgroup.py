"""SubgroupScaler repairs groups, and otherwise leaves the spline alone."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit, softmax
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import sklearn_calib as sc
from tests.subgroup_simulation import Draw, clustered, independent, patients


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def reader(table, y, columns, kind="proba"):
    """Return a classifier whose scores are some columns of the table."""
    columns = make_column_transformer(("passthrough", columns))
    return make_pipeline(columns, sc.PrecomputedClassifier(kind)).fit(table, y)


def fit_draw(draw, options=(), **fit_params):
    """Return a scaler that is fitted to a draw, and the table that it takes."""
    table = np.column_stack((draw.X, draw.proba))
    scaler = sc.SubgroupScaler(reader(table, draw.y, [-1]), **dict(options))
    return scaler.fit(table, draw.y, **fit_params), table


@pytest.fixture(scope="module")
def clinic():
    draw = patients(np.random.default_rng(0), 10_000, shift=1.5)
    table, y = draw.X.assign(score=draw.proba), draw.y
    scaler = sc.SubgroupScaler(reader(table, y, ["score"]), features=list(draw.X))
    return scaler.fit(table[:5000], y[:5000]), table[5000:], y[5000:], draw.group[5000:]


def test_a_group_is_repaired_on_new_rows(clinic):
    scaler, table, y, group = clinic
    truth, proba = expit(logit(table.score) + 1.5 * group), scaler.predict_proba(table)
    assert (truth - table.score)[group].mean() > 0.25
    for rows in group, ~group:
        assert proba[rows, 1].mean() == pytest.approx(truth[rows].mean(), abs=0.04)
    assert sc.negative_log_likelihood(y, proba) < 1.02 * sc.negative_log_likelihood(
        y, truth
    )
    assert_array_equal(scaler.predict(table), scaler.classes_[proba.argmax(axis=1)])
    assert_allclose(np.exp(scaler.predict_log_proba(table)), proba)


def test_new_tables_may_differ_in_form(clinic):
    scaler, table = clinic[0], clinic[1][:200]
    expected = scaler.predict_proba(table)
    assert_allclose(scaler.predict_proba(table.iloc[:, ::-1]), expected)
    assert_allclose(scaler.predict_proba(table[7:8]), expected[7:8])
    assert_allclose(scaler.predict_proba(table.astype({"income": "f4"})), expected)
    assert_array_equal(
        pickle.loads(pickle.dumps(scaler)).predict_proba(table), expected
    )
    strange = table.assign(site="unseen", age=np.nan, ward=99, seen=pd.NaT)
    assert np.isfinite(scaler.predict_proba(strange)).all()


def test_nothing_is_added_where_there_is_nothing_to_find(rng):
    for _ in range(4):
        draw = independent(rng, 2000, distort=lambda z: 2 * z + 1, related=0.9)
        scaler, table = fit_draw(draw)
        spline = sc.SplineScaler(scaler.estimator).fit(table, draw.y)
        assert scaler.n_trees_ == [0]
        assert_array_equal(scaler.predict_proba(table), spline.predict_proba(table))


def test_only_the_chosen_features_are_used(rng):
    draw = independent(rng, 2000, shift=2)
    assert fit_draw(draw, {"features": [0, 1]})[0].n_trees_ > 0
    assert fit_draw(draw, {"features": [3, 4]})[0].n_trees_ == 0


def test_rows_of_one_group_share_a_fold(rng):
    draw = clustered(rng, [15] * 100, 0.9)
    assert fit_draw(draw)[0].n_trees_ > 0
    assert fit_draw(draw, groups=draw.options["clusters"])[0].n_trees_ == 0
    trained = sc.SubgroupScaler(LogisticRegression(), cv=GroupKFold(3))
    X = np.column_stack((draw.X, logit(draw.proba)))
    assert trained.fit(X, draw.y, groups=draw.options["clusters"]).n_trees_ == 0


def test_repeated_folds_do_not_leak(rng):
    draw = independent(rng, 500)
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=10, random_state=0)
    X = np.column_stack((draw.X, logit(draw.proba)))
    assert sc.SubgroupScaler(LogisticRegression(), cv=cv).fit(X, draw.y).n_trees_ == 0


def test_copies_of_a_row_do_not_leak(rng):
    draw = independent(rng, 300)
    copies = Draw(*(a.repeat(20, axis=0) for a in (draw.y, draw.proba, draw.X)))
    assert fit_draw(copies)[0].n_trees_ == 0


def test_counts_of_equal_rows_are_people(rng):
    """Four kinds of people, who differ in risk and not in score, by their outcome."""
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 4), np.repeat([0, 1, 0, 1], 4)
    counts = np.array([400, 400, 400, 150, 100, 100, 100, 350] + [100] * 4 + [400] * 4)
    proba = np.repeat([0.3, 0.8], 8)
    counted, table = fit_draw(Draw(y, proba, X), sample_weight=counts)
    truth = [0.2, 0.2, 0.2, 0.7] * 2 + [0.8] * 8
    assert_allclose(counted.predict_proba(table)[:, 1], truth, atol=0.05)
    rows = rng.permutation(np.repeat(np.arange(16), counts))
    listed = fit_draw(Draw(y[rows], proba[rows], X[rows]))[0]
    assert_allclose(
        listed.predict_proba(table), counted.predict_proba(table), atol=1e-6
    )
    huge = fit_draw(Draw(y, proba, X), sample_weight=counts * 1e6)[0]
    assert_allclose(huge.predict_proba(table)[:, 1], truth, atol=0.02)


def test_weights_count_and_their_scale_does_not(rng):
    draw = independent(rng, 3000)
    weights = np.where(draw.group & draw.y, 4.4, 1.1)
    scaler, table = fit_draw(draw, sample_weight=weights)
    proba = scaler.predict_proba(table)[:, 1]
    change = logit(proba) - logit(draw.proba)
    assert change[draw.group].mean() == pytest.approx(np.log(4), abs=0.35)
    assert change[~draw.group].mean() == pytest.approx(0, abs=0.15)
    tiny = fit_draw(draw, sample_weight=weights * 2.0**-100)[0]
    assert_allclose(tiny.predict_proba(table)[:, 1], proba, atol=1e-4)


def test_the_prior_follows_the_correction(rng):
    draw = independent(rng, 2000, shift=2)
    plain, table = fit_draw(draw)
    moved = fit_draw(draw, {"prior": 0.02})[0]
    expected = sc.adjust_prior(plain.predict_proba(table), old=draw.y.mean(), new=0.02)
    assert_allclose(moved.predict_proba(table), expected)


@pytest.mark.parametrize("shifts", [[1, -1, 0], [0, 1, 0]])
def test_each_of_three_classes_is_corrected(rng, shifts):
    logits, group = rng.normal(size=(6000, 3)), rng.random(6000) < 0.3
    truth = softmax(logits + np.outer(group, shifts), axis=1)
    y = (np.log(truth) + rng.gumbel(size=truth.shape)).argmax(axis=1)
    table = np.column_stack((logits, group))
    scaler = sc.SubgroupScaler(reader(table, y, [0, 1, 2], "logits"), features=[3])
    proba = scaler.fit(table, y).predict_proba(table)
    assert scaler.n_trees_.shape == (3,)
    assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(proba[group].mean(axis=0), truth[group].mean(axis=0), atol=0.035)


@pytest.mark.filterwarnings("ignore:.*left out of the fit")
def test_a_masked_class_stays_impossible(rng):
    logits, group = rng.normal(size=(2000, 3)), rng.random(2000) < 0.3
    logits[::5, 2] = -np.inf
    y = (logits + np.outer(group, [0, 0, 2]) + rng.gumbel(size=(2000, 3))).argmax(
        axis=1
    )
    y[0] = 2
    table = np.column_stack((logits, group))
    scaler = sc.SubgroupScaler(reader(table, y, [0, 1, 2], "logits"), features=[3])
    proba = scaler.fit(table, y).predict_proba(table)
    assert scaler.n_trees_[2] > 0
    assert_array_equal(proba[:, 2] == 0, np.arange(2000) % 5 == 0)


@pytest.mark.filterwarnings("ignore:The classifier is no better than chance")
def test_each_label_has_its_own_subgroups(rng):
    X = rng.integers(2, size=(2000, 2))
    both = X.all(axis=1)
    y = rng.random((2000, 2)) < np.c_[np.where(both, 0.8, 0.2), np.full(2000, 0.01)]
    scaler = sc.SubgroupScaler(OneVsRestClassifier(DummyClassifier())).fit(X, y * 1)
    # The second label is so rare that it borrows rows from the first.
    assert_array_equal(scaler.n_trees_ > 0, [[True], [False]])
    assert_allclose(scaler.predict_proba(X[both][:1]), [[0.8, 0.01]], atol=0.05)


def test_empty_and_constant_columns_are_harmless(rng):
    draw = independent(rng, 2000, shift=2)
    draw.X[:, 3:7] = np.nan, np.nan, 1, np.inf
    draw.X[0, 4] = 1
    assert fit_draw(draw)[0].n_trees_ > 0


def test_what_it_cannot_take_is_refused():
    texts, y = ["good", "bad", "good", "bad", "good"] * 8, [1, 0, 0, 1, 1] * 8
    reads_text = make_pipeline(CountVectorizer(), LogisticRegression())
    with pytest.raises(ValueError, match="X must be a table of features"):
        sc.SubgroupScaler(reads_text).fit(texts, y)
    with pytest.raises(ValueError, match="X has no column 'age'"):
        sc.SubgroupScaler(LogisticRegression(), features=["age"]).fit(np.eye(40), y)
    with pytest.raises(ValueError, match="at most 30 classes; got 40"):
        sc.SubgroupScaler(sc.PrecomputedClassifier("proba")).fit(np.eye(40), range(40))


def test_wrong_ways_to_give_saved_scores_point_to_the_right_one(rng):
    draw, saved = patients(rng, 200), sc.PrecomputedClassifier("logits")
    margin, ages = logit(draw.proba), draw.X[["age"]]
    for features, X, fit_params in (
        (["age"], ages.assign(margin=margin), {}),
        (None, draw.X.assign(margin=margin), {}),
        (ages, margin, {}),
        (None, margin, {"features": ages}),
    ):
        with pytest.raises(ValueError, match="make_column_transformer"):
            sc.SubgroupScaler(saved, features=features).fit(X, draw.y, **fit_params)


def test_bad_tables_are_refused_before_any_training():
    class Untrainable(LogisticRegression):
        def fit(self, X, y):
            pytest.fail("The classifier was trained.")

    for X in np.ones((20, 4, 4)), np.ones((20, 1001)):
        with pytest.raises(ValueError, match="features"):
            sc.SubgroupScaler(Untrainable()).fit(X, [0, 1] * 10)
