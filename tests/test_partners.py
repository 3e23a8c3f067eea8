"""Other libraries' classifiers and containers. Each test skips without its library."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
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


def numbers(frame):
    return frame[0].iloc[:, 1:].to_numpy(np.float32, copy=True), frame[1]


def catboost(**options):
    return pytest.importorskip("catboost").CatBoostClassifier(
        30, 0.6, verbose=0, thread_count=1, allow_writing_files=False, **options
    )


def test_catboost(frame):
    (X, y), model = numbers(frame), catboost()
    y = np.array(["a", "b", "c"])[y]
    assert not sc.TemperatureScaler(model, cv=2).fit(X[TRAIN], y[TRAIN]).prefit_
    model.fit(X[TRAIN], y[TRAIN])
    scaler = sc.TemperatureScaler(model).fit(X[CALIBRATE], y[CALIBRATE])
    assert scaler.prefit_
    assert_array_equal(scaler.predict(X), model.predict(X).ravel())
    assert sc.nll_scorer(scaler, X[TEST], y[TEST]) > sc.nll_scorer(
        model, X[TEST], y[TEST]
    )
    selective = sc.SelectiveClassifier(model, coverage=1).fit(X[TEST], y[TEST])
    assert_array_equal(selective.predict_or_abstain(X[TEST]), scaler.predict(X[TEST]))
    assert selective.risk_ == pytest.approx(1 - model.score(X[TEST], y[TEST]))


@pytest.mark.parametrize("frame", [2], indirect=True)
def test_catboost_with_categorical_columns(frame):
    (X, y), model = frame, catboost(cat_features=["a"])
    for wrapped in (model, make_pipeline(model)):
        scores = cross_val_score(sc.TemperatureScaler(wrapped, cv=2), X, y, cv=2)
        assert scores.mean() > 0.6
    assert not model.is_fitted()


def logistic_objective(y, margin):
    p = 1 / (1 + np.exp(-margin))
    return p - y, p * (1 - p)


def booster_of_margins(name):
    if name == "MultiClassOneVsAll":
        return catboost(loss_function=name), {"prediction_type": "RawFormulaVal"}
    if name == "binary:logitraw":
        xgboost = pytest.importorskip("xgboost").XGBClassifier
        return xgboost(n_estimators=10, objective=name), {"output_margin": True}
    objective = logistic_objective if name == "custom" else name
    lightgbm = pytest.importorskip("lightgbm").LGBMClassifier
    return lightgbm(n_estimators=10, objective=objective, verbose=-1), {
        "raw_score": True
    }


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("objective", "frame"),
    [
        ("custom", 2),
        ("binary:logitraw", 2),
        ("multiclassova", 3),
        ("MultiClassOneVsAll", 3),
    ],
    indirect=["frame"],
)
def test_objectives_that_give_no_probabilities(objective, frame):
    (X, y), (model, raw) = numbers(frame), booster_of_margins(objective)
    assert sc.TemperatureScaler(model, cv=2).fit(X, y).score(X, y) > 0.6
    pipeline = make_pipeline(MinMaxScaler(), model).fit(X[TRAIN], y[TRAIN])
    margins = model.predict(pipeline[0].transform(X), **raw)
    expected = sc.TemperatureScaler(sc.PrecomputedClassifier("logits")).fit(margins, y)
    scaler = sc.TemperatureScaler(pipeline).fit(X, y)
    assert_allclose(scaler.predict_proba(X), expected.predict_proba(margins))
    assert_array_equal(scaler.predict(X), expected.predict(margins))
    with pytest.raises(ValueError, match="Wrap it in TemperatureScaler"):
        sc.nll_scorer(pipeline, X, y)


def test_a_native_booster_is_sent_to_saved_scores(booster, frame):
    X, y = numbers(frame)
    booster.set_params(n_estimators=2).fit(X, y)
    native = (
        booster.get_booster() if hasattr(booster, "get_booster") else booster.booster_
    )
    for wrapper in (
        sc.TemperatureScaler(native),
        sc.SelectiveClassifier(native, coverage=1),
    ):
        with pytest.raises(ValueError, match="PrecomputedClassifier"):
            wrapper.fit(X, y)


@pytest.mark.filterwarnings("ignore:After scaling")
@pytest.mark.parametrize("sampler", ["RandomUnderSampler", "SMOTE"])
def test_weights_around_a_pipeline_that_resamples(sampler, frame):
    imblearn, (X, y) = pytest.importorskip("imblearn"), numbers(frame)
    module = imblearn.over_sampling if sampler == "SMOTE" else imblearn.under_sampling
    pipeline = imblearn.pipeline.make_pipeline(
        getattr(module, sampler)(random_state=0), LogisticRegression()
    )
    with pytest.warns(
        UserWarning, match=f"{sampler} changes the rows.*without weights"
    ):
        scaler = sc.TemperatureScaler(pipeline, cv=2).fit(X, y, y + 1.0)
    assert_allclose(scaler.estimator_[-1].coef_, pipeline.fit(X, y)[-1].coef_)
    assert sc.TemperatureScaler(pipeline).fit(X[TEST], y[TEST]).prefit_


@pytest.mark.parametrize("frame", [2], indirect=True)
def test_a_trained_network_instance_cannot_be_trained_anew(frame):
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    X, y = numbers(frame)
    net = skorch.NeuralNetClassifier(
        torch.nn.Linear(5, 2),
        criterion=torch.nn.CrossEntropyLoss,
        classes=["cat", "dog"],
        max_epochs=5,
        lr=0.3,
        verbose=0,
    ).fit(X, y)
    for model in (net, make_pipeline(net), GridSearchCV(net, {})):
        selective = sc.SelectiveClassifier(model, max_risk=0.1, prefit=False)
        for wrapper in (selective, clone(selective)):
            with pytest.raises(ValueError, match="copies would keep the weights"):
                wrapper.fit(X, y)
    names = np.array(["cat", "dog"])[y]
    selective = sc.SelectiveClassifier(net, coverage=1).fit(X, names)
    assert selective.risk_ == pytest.approx(np.mean(net.predict(X) != y))
