"""The inputs on which stored objects are questioned, and their answers as plain values.

The inputs are made by arithmetic alone, since random streams may change with NumPy.
"""

import dataclasses

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

import sklearn_calib as sc


def scattered(shape, step):
    """Return values that look uniform on [0, 1)."""
    return (np.arange(1, np.prod(shape) + 1) ** 2 * step % 1).reshape(shape)


def sample(k, kind="proba", n=120):
    """Return labels and scores. `k` = 1 is one column, for the second of two."""
    logits = 6 * scattered((n, max(k, 2)), np.sqrt(2))
    ends = softmax(logits / 2 + np.arange(max(k, 2)) / 3, axis=1).cumsum(axis=1)
    y = (ends[:, :-1] < scattered((n, 1), np.sqrt(3))).sum(axis=1)
    if kind == "logits":
        return y, logits[:, 1] - logits[:, 0] if k == 1 else logits
    proba = softmax(logits, axis=1)
    if kind == "votes":
        proba = np.diff(proba.cumsum(axis=1).round(1), axis=1, prepend=0).round(1)
    return y, proba[:, 1] if k == 1 else proba


def questions(k, kind):
    """Return new scores, some of them far beyond those of the fit."""
    scores = sample(k, kind, n=130)[1][-10:]
    if kind == "logits":
        return scores * np.geomspace(0.1, 300, 10).reshape(-1, *[1] * (k > 1))
    return np.concatenate((scores, [0, 1] if k == 1 else np.eye(k)[:2]))


def plain(value):
    if isinstance(value, BaseEstimator):
        return type(value).__name__
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def answers(name, stored):
    """Return what `stored` says. Names are "what/columns/kind of score/..."."""
    _, k, kind, *_ = name.split("/")
    y, scores = sample(int(k), kind)
    if isinstance(stored, sc.CalibrationReport):
        return stored.to_dict()
    if isinstance(stored, sc.CalibrationAccumulator):
        before = {"result": stored.result(), "curve": plain(stored.reliability_curve())}
        labels = stored.labels[y[:50]]
        return before | {"updated": stored.update(labels, scores[:50]).result()}
    if callable(stored):
        saved = sc.PrecomputedClassifier(kind).fit(scores, y)
        return {"repr": repr(stored), "score": stored(saved, scores, y)}
    if hasattr(stored, "predict"):
        return estimator_answers(stored, questions(int(k), kind))
    return plain(stored)


def estimator_answers(estimator, X):
    found = {
        name: value
        for name, value in vars(estimator).items()
        if not name.startswith(("_", "estimator"))
    }
    if hasattr(estimator, "classes_"):
        for method in ("predict", "predict_proba", "predict_log_proba", "accepts"):
            if hasattr(estimator, method):
                found[method] = getattr(estimator, method)(X)
    return plain(found)
