"""SubgroupScaler beside MCGrad: NLL on the real tables, and the time to fit.

Run ``python -m tests.benchmarks.subgroup_repair [section ...]``.

Both start from SplineScaler's output, see all columns of the table, and keep their
default settings. NLL is that of the rows after the calibration rows, plus 0.001, over
SplineScaler's. Constants were chosen on the tables in `TUNING`, and on no other.
"""

import logging
from collections import defaultdict

import numpy as np
import pandas as pd
from mcgrad.methods import MCGrad
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import sklearn_calib as sc

from .harness import geometric_mean, header, main, milliseconds, race, row
from .tables import TUNING, cached, tasks


def beside_features(features, proba, y):
    """Return a table with the scores in it, and a classifier that reads them."""
    scores = pd.DataFrame(proba).add_prefix("score ")
    table = pd.concat([features, scores], axis=1)
    reader = make_column_transformer(("passthrough", list(scores)))
    return table, make_pipeline(reader, sc.PrecomputedClassifier("proba")).fit(table, y)


def fit_mcgrad(features, proba, y):
    """Return a function that predicts with the fitted peer."""
    numeric = list(features.select_dtypes("number"))
    columns = {
        "numerical_feature_column_names": numeric,
        "categorical_feature_column_names": list(features.columns.drop(numeric)),
    }
    model = MCGrad().fit(features.assign(p_=proba, y_=y), "p_", "y_", **columns)
    return lambda X, proba: model.predict(X.assign(p_=proba), "p_", **columns)


@cached
def mcgrad_output(features, proba, y, n):
    return fit_mcgrad(features[:n], proba[:n], y[:n])(features[n:], proba[n:])


def ratios(task):
    """Return our NLL over the spline's and, for two classes, MCGrad's."""
    n, y = task.n, task.y
    table, saved = beside_features(task.features, task.proba, y)
    spline = sc.SplineScaler(saved).fit(table[:n], y[:n]).predict_proba(table)
    ours = sc.SubgroupScaler(saved, features=list(task.features)).fit(table[:n], y[:n])
    outputs = [spline[n:], ours.predict_proba(table[n:])]
    if spline.shape[1] == 2:
        outputs.append(mcgrad_output(task.features, spline[:, 1], y, n))
    labels = np.arange(spline.shape[1])
    losses = [sc.negative_log_likelihood(y[n:], p, labels=labels) for p in outputs]
    return (np.array(losses[1:]) + 0.001) / (losses[0] + 0.001)


def summarise(chosen, *methods):
    results = defaultdict(list)
    for task in chosen:
        result, size = ratios(task), f"{task.n:,} rows"
        results[size, "all"].append(result)
        if task.table not in TUNING:
            results[size, "tables not tuned on"].append(result)
        if task.n == 3000:
            results[size, task.model].append(result)
    header("rows", "tasks", "number", *(c for m in methods for c in (m, "its worst")))
    for key, values in sorted(results.items(), key=lambda item: item[0][0]):
        pairs = [(geometric_mean(v), max(v)) for v in np.transpose(values)]
        row(*key, len(values), *(f"{x:.3f}" for x in np.ravel(pairs)))


def two_classes():
    chosen = (task for task in tasks() if task.proba.shape[1] == 2)
    summarise(chosen, "SubgroupScaler", "MCGrad")


def more_classes():
    chosen = (task for task in tasks() if task.proba.shape[1] > 2 and task.n >= 1000)
    summarise(chosen, "SubgroupScaler")


def synthetic(n, shift):
    """Return 20 features, and scores whose log-odds are off in 15% of the rows."""
    rng = np.random.default_rng(n)
    X, stated = rng.normal(size=(n, 20)), rng.normal(size=n)
    y = rng.random(n) < expit(stated + shift * (X[:, :2] > 0.2864).all(axis=1))
    return pd.DataFrame(X).add_prefix("x"), expit(stated), y.astype(int)


def compare_times(job, n, shift, ours, theirs):
    mine, other = race({"ours": ours, "theirs": theirs}).values()
    times = milliseconds(mine), milliseconds(other)
    row(job, f"{n:,} x 20", shift, *times, f"{other / mine:.2f}")


def time_fit(n, shift):
    X, proba, y = synthetic(n, shift)
    table, saved = beside_features(X, proba, y)
    scaler = sc.SubgroupScaler(saved, features=list(X))
    calls = lambda: scaler.fit(table, y), lambda: fit_mcgrad(X, proba, y)
    compare_times("fit, against MCGrad", n, shift, *calls)


def time_search(n, shift):
    X, proba, y = synthetic(n, shift)
    calls = (
        lambda: sc.find_subgroups(y, proba, X),
        lambda: sc.calibration_report(y, proba),
    )
    compare_times("search, against a report", n, shift, *calls)


def speed():
    header("job", "input", "a group is off by", "ours, ms", "the other, ms", "ratio")
    for job, n in (time_fit, 3000), (time_fit, 100_000), (time_search, 1_000_000):
        for shift in 0, 1:
            job(n, shift)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(two_classes, more_classes, speed)
