"""Other libraries' classifiers and containers. Each test skips without its library."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import sklearn_calib as sc

TRAIN, CALIBRATE, TEST = slice(0, 400), slice(400, 800), slice(800, None)


@pytest.fixture(params=[2, 3])
def frame(request):
    X, y = make_classification(
        1600, 6, n_informative=4, n_classes=request.param, flip_y=0.25, random_state=0
    )
    X = pd.DataFrame(X, columns=list("abcdef"))
    return X.assign(a=pd.cut(X["a"], 3, labels=["low", "middle", "high"])), y


@pytest.fixture(params=["xgboost", "lightgbm"])
def booster(request):
    library = pytest.importorskip(request.param)
    if request.param == "xgboost":
        return library.XGBClassifier(n_estimators=60, enable_categorical=True, n_jobs=1)
    return library.LGBMClassifier(
        n_estimators=60, learning_rate=0.3, verbose=-1, n_jobs=1
    )


def check_improves(model, X, y):
    """Check each wrapper around `model`, unfitted and then fitted."""
    assert not sc.TemperatureScaler(model, cv=2).fit(X[TRAIN], y[TRAIN]).prefit_
    model.fit(X[TRAIN], y[TRAIN])
    predictions, before = model.predict(X[TEST]), sc.nll_scorer(model, X[TEST], y[TEST])
    for cls in (sc.TemperatureScaler, sc.VectorScaler, sc.MatrixScaler):
        scaler = pickle.loads(pickle.dumps(cls(model).fit(X[CALIBRATE], y[CALIBRATE])))
        assert scaler.prefit_
        assert sc.nll_scorer(scaler, X[TEST], y[TEST]) > before
    selective = sc.SelectiveClassifier(scaler, coverage=0.5).fit(X[TEST], y[TEST])
    assert selective.risk_ < 1 - scaler.score(X[TEST], y[TEST])
    kept = sc.TemperatureScaler(model, prefit=True)
    assert cross_val_score(kept, X[TEST], y[TEST], cv=2).mean() == pytest.approx(
        np.mean(predictions == y[TEST])
    )
    assert_array_equal(model.predict(X[TEST]), predictions)


def test_boosters_on_categorical_frames(booster, frame):
    check_improves(booster, *frame)


def test_boosters_get_weights_and_stop_early(booster, frame):
    X, y = frame
    params = {"eval_set": [(X[TEST], y[TEST])], "sample_weight": y[TRAIN] + 1.0}
    is_xgboost = hasattr(booster, "get_booster")
    if is_xgboost:
        params["verbose"] = False
    elif "eval_X" in inspect.signature(booster.fit).parameters:
        ((params["eval_X"], params["eval_y"]),) = params.pop("eval_set")
    booster.set_params(early_stopping_rounds=3)
    inner = (
        sc.TemperatureScaler(booster, cv=2).fit(X[TRAIN], y[TRAIN], **params).estimator_
    )
    assert (inner.best_iteration if is_xgboost else inner.best_iteration_) < 30
    assert_allclose(
        inner.predict_proba(X),
        booster.fit(X[TRAIN], y[TRAIN], **params).predict_proba(X),
    )


def test_a_skorch_network(frame):
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    X, y = frame[0].iloc[:, 1:].to_numpy(np.float32, copy=True), frame[1]
    torch.manual_seed(0)
    module = torch.nn.Sequential(
        torch.nn.Linear(5, 200), torch.nn.ReLU(), torch.nn.Linear(200, y.max() + 1)
    )
    net = skorch.NeuralNetClassifier(
        module,
        criterion=torch.nn.CrossEntropyLoss,
        optimizer=torch.optim.Adam,
        lr=0.03,
        max_epochs=60,
        batch_size=400,
        train_split=None,
        callbacks=[skorch.callbacks.EarlyStopping("train_loss", patience=20)],
        verbose=0,
    )
    check_improves(net, X, y)


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series])
def test_a_text_pipeline(container):
    rng = np.random.default_rng(0)
    y = np.array(["ham", "spam"])[rng.integers(2, size=200)]
    words = {
        "ham": ["lunch", "meeting", "free", "now"],
        "spam": ["prize", "free", "now", "lunch"],
    }
    texts = container([" ".join(rng.choice(words[label], 3)) for label in y])
    scaler = sc.TemperatureScaler(make_pipeline(TfidfVectorizer(), LinearSVC())).fit(
        texts, container(y.tolist())
    )
    assert scaler.predict_proba(["prize prize"])[0, 1] > 0.9


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame])
def test_a_fitted_search_on_named_columns(frame, convert):
    if not hasattr(OneHotEncoder().fit(convert({"a": [1]})), "feature_names_in_"):
        pytest.skip("this scikit-learn cannot read the column names of this polars")
    X, y = convert(frame[0].to_dict("list")), frame[1]
    encode = make_column_transformer((OneHotEncoder(), ["a"]), remainder="passthrough")
    search = GridSearchCV(
        make_pipeline(encode, KNeighborsClassifier()),
        {"kneighborsclassifier__n_neighbors": [2, 3]},
        cv=2,
    )
    check_improves(search, X, y)
    assert sc.TemperatureScaler(search).fit(X, y).feature_names_in_.tolist() == list(
        "abcdef"
    )
