"""The models whose training rows can be recognised, and data to try them on."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from scipy.special import softmax
from sklearn import ensemble, neighbors
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.synthetic import draw_labels


def models(n_trees=8):
    """Yield a name and an unfitted model, for each kind that is covered."""
    trees = {"n_estimators": n_trees, "random_state": 0}
    forest = ensemble.RandomForestClassifier(max_depth=6, **trees)
    yield "tree", DecisionTreeClassifier(max_depth=5, random_state=0)
    yield "forest", forest
    yield (
        "forest, half samples",
        ensemble.RandomForestClassifier(max_samples=0.5, **trees),
    )
    yield (
        "forest, balanced",
        ensemble.RandomForestClassifier(class_weight="balanced", **trees),
    )
    yield "extra trees", ensemble.ExtraTreesClassifier(max_depth=8, **trees)
    yield "AdaBoost", ensemble.AdaBoostClassifier(**trees | {"n_estimators": 20})
    yield "gradient boosting", ensemble.GradientBoostingClassifier(**trees)
    yield (
        "subsampled boosting",
        ensemble.GradientBoostingClassifier(subsample=0.7, **trees),
    )
    histogram = {"max_iter": n_trees, "random_state": 0}
    for name, options in {
        "": {},
        ", balanced": {"class_weight": "balanced", "l2_regularization": 1},
        ", depth 2": {"max_depth": 2, "max_iter": 30},
        ", early stopping": {"early_stopping": True},
        ", both": {"early_stopping": True, "class_weight": "balanced"},
    }.items():
        model = ensemble.HistGradientBoostingClassifier(**histogram | options)
        yield f"histogram boosting{name}", model
    yield "neighbours", neighbors.KNeighborsClassifier(7)
    yield (
        "radius",
        neighbors.RadiusNeighborsClassifier(3, outlier_label="most_frequent"),
    )
    yield "naive Bayes", GaussianNB()
    yield "behind a scaler", make_pipeline(StandardScaler(), LogisticRegression())
    yield "pipeline", make_pipeline(MinMaxScaler(), forest)
    columns = make_column_transformer((make_pipeline(StandardScaler()), slice(0, 7)))
    yield "column transformer", make_pipeline(columns, LogisticRegression())
    yield "one against rest", OneVsRestClassifier(forest)
    yield "voting", ensemble.VotingClassifier([("only", forest)], voting="soft")
    yield "search", GridSearchCV(forest, {"max_depth": [6]}, cv=2)
    if find_spec("xgboost"):
        xgboost = import_module("xgboost").XGBClassifier
        yield "XGBoost", xgboost(n_jobs=1, **trees)
        yield "XGBoost, depth 2", xgboost(n_jobs=1, max_depth=2, **trees)
    if find_spec("lightgbm"):
        lightgbm = import_module("lightgbm").LGBMClassifier
        yield "LightGBM", lightgbm(n_jobs=1, verbose=-1, **trees)


def population(n_features, n_classes, *, binary=False, seed=0):
    """Return a function that draws rows with given labels, or else any."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60_000, n_features))
    X = 1.0 * (X > 0.3) if binary else X
    effects = rng.normal(size=(n_features, n_classes)) * 1.5 / np.sqrt(n_features)
    logits = (X - X.mean(axis=0)) / X.std(axis=0) @ effects
    y = draw_labels(softmax(logits, axis=1), rng)
    members = [np.flatnonzero(y == k) for k in range(n_classes)]

    def draw(n=None, like=None):
        indices = rng.integers(len(y), size=n) if like is None else np.empty_like(like)
        for k in range(n_classes if like is not None else 0):
            indices[like == k] = rng.choice(members[k], np.count_nonzero(like == k))
        return X[indices], y[indices]

    return draw
