"""A model's own training rows are recognised, and give the right result."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import sklearn_calib as sc
from sklearn_calib._wrapping.sample import Sample
from sklearn_calib._wrapping.training_rows import are_training_rows
from tests.memorisers import models, population

MODELS = dict(models())
DATA = {
    "two classes": partial(population, 6, 2),
    "three classes": partial(population, 6, 3),
    "binary features": partial(population, 7, 2, binary=True),
    "few distinct rows": partial(population, 2, 2, binary=True),
}
X, Y = population(6, 2)(500)
FOREST = RandomForestClassifier(20, max_depth=6, random_state=0).fit(X, Y)


@pytest.fixture
def draw():
    """Return a source of fresh rows like X and Y."""
    source = population(6, 2)
    source(500)
    return source


def is_recognised(model, X, y, weights=None):
    return are_training_rows(model, Sample.check(X, y, weights, None), model.classes_)


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("name", MODELS)
def test_training_rows_and_no_others(name, data):
    draw = DATA[data]()
    X, y = draw(400)
    model = clone(MODELS[name]).fit(X, y)
    assert is_recognised(model, X, y) or data == "few distinct rows"
    # Histogram boosting does not show its size, and is caught with a row missing too.
    n_missing = 100 if name.startswith("histogram") else 1
    assert not is_recognised(model, X[n_missing:], y[n_missing:])
    assert not any(is_recognised(model, *draw(like=y)) for _ in range(3))


@pytest.mark.parametrize("name", [name for name in MODELS if name != "AdaBoost"])
def test_a_frame_with_string_labels(name):
    frame = pd.DataFrame(X, columns=list("abcdef"))
    y = Y if "XGBoost" in name else pd.Series(np.array(["yes", "no"])[Y])
    assert is_recognised(clone(MODELS[name]).fit(frame, y), frame, y)


@pytest.mark.parametrize("name", ["tree", "forest", "gradient boosting", "neighbours"])
def test_sparse_rows(name):
    rows = sparse.csr_matrix(X * (X > 0))
    assert is_recognised(clone(MODELS[name]).fit(rows, Y), rows, Y)


@pytest.mark.parametrize(
    "name", ["tree", "extra trees", "histogram boosting", "neighbours"]
)
def test_the_order_of_rows_matters_only_to_a_bootstrap(name):
    assert is_recognised(clone(MODELS[name]).fit(X, Y), X[::-1], Y[::-1])


@pytest.mark.parametrize("scaler", [sc.TemperatureScaler, sc.VectorScaler])
def test_a_scaler_learns_from_copies_and_keeps_the_model(scaler, draw):
    before = pickle.dumps(FOREST)
    with pytest.warns(UserWarning, match="training rows.*cross-validated") as caught:
        fitted = scaler(FOREST).fit(X, Y)
    assert caught[0].filename == __file__
    assert pickle.dumps(FOREST) == before
    assert_array_equal(fitted.estimator_.predict_proba(X), FOREST.predict_proba(X))
    test = draw(10_000)
    fresh = scaler(FOREST).fit(*draw(2000))
    believed = scaler(FOREST, prefit=True).fit(X, Y)
    ours, best, wrong = (-sc.nll_scorer(m, *test) for m in (fitted, fresh, believed))
    assert ours < 1.03 * best
    assert wrong > 1.2 * best


def test_a_coverage_is_set_by_copies_too():
    with pytest.warns(UserWarning, match="training rows"):
        selective = sc.SelectiveClassifier(FOREST, coverage=0.8).fit(X, Y)
    unfitted = sc.SelectiveClassifier(clone(FOREST), coverage=0.8).fit(X, Y)
    believed = sc.SelectiveClassifier(FOREST, coverage=0.8, prefit=True).fit(X, Y)
    assert selective.risk_ == unfitted.risk_ > 2 * believed.risk_


@pytest.mark.parametrize("prefit", ["auto", True])
def test_no_risk_is_certified_on_training_rows(prefit, draw):
    scaler = sc.TemperatureScaler(FOREST).fit(*draw(300))
    for model in (FOREST, FrozenEstimator(FOREST), scaler):
        with pytest.raises(ValueError, match="training rows"):
            sc.SelectiveClassifier(model, max_risk=0.1, prefit=prefit).fit(X, Y)


def test_if_copies_cannot_be_trained_it_raises():
    scaled = StandardScaler().fit(X)
    forest = clone(FOREST).fit(scaled.transform(X), Y)
    pipeline = make_pipeline(scaled, FrozenEstimator(forest))
    broken = pickle.loads(pickle.dumps(FOREST)).set_params(max_depth=-1)
    for model in (pipeline, broken):
        with pytest.raises(ValueError, match="copies of it cannot be cross-validated"):
            sc.TemperatureScaler(model).fit(X, Y)


def test_xgboost_with_weights():
    xgboost, weights = pytest.importorskip("xgboost"), 1.0 + np.arange(500) % 3
    model = xgboost.XGBClassifier(n_estimators=3, scale_pos_weight=4)
    assert is_recognised(model.fit(X, Y), X, Y)
    assert is_recognised(model.fit(X, Y, sample_weight=weights), X, Y, weights)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_after_a_target_encoder_and_inside_a_threshold(draw):
    forest = clone(FOREST)
    for model in (
        make_pipeline(TargetEncoder(), forest),
        FixedThresholdClassifier(forest),
    ):
        assert is_recognised(model.fit(X.round(), Y), X.round(), Y)
        assert not is_recognised(model, draw(like=Y)[0].round(), Y)
