"""Time and memory of vector, matrix and spline scaling, beside their peers.

Run ``python -m tests.benchmarks.maps [section ...]``.
"""

from functools import partial

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import sklearn_calib as sc
from tests.synthetic import make_logits

from . import peers
from .harness import header, main, peak_memory, race, row, versus, versus_header

SCALERS = {
    "VectorScaler": sc.VectorScaler,
    "MatrixScaler": sc.MatrixScaler,
    "SplineScaler": sc.SplineScaler,
    "SplineScaler, kept predictions": partial(sc.SplineScaler, keep_predictions=True),
}


def distorted(n, k):
    """Return labels, and float32 logits with a wrong scale and bias for each class."""
    y, logits = make_logits(n, k, dtype=np.float32)
    rng = np.random.default_rng(1)
    logits *= rng.uniform(0.8, 1.25, k).astype(np.float32)
    logits += rng.normal(size=k).astype(np.float32)
    return y, logits


def fit(scaler, y, logits):
    return scaler(sc.PrecomputedClassifier("logits")).fit(logits, y)


def many_classes():
    versus_header()
    for n, k in [(5000, 10), (100_000, 10), (25_000, 100)]:
        y, logits = distorted(n, k)
        for name, scaler in SCALERS.items():
            method = "svs" if scaler is sc.VectorScaler else "sms"
            others = {f"probmetrics {method}": peers.probmetrics_fit(method, y, logits)}
            ours = partial(fit, scaler, y, logits)
            versus(f"{name}, fit", f"{n:,} x {k} float32", ours, others)


def two_classes():
    versus_header()
    for n in (1000, 1_000_000):
        y, logits = distorted(n, 2)
        margin = np.diff(logits.astype(np.float64))[:, 0]
        wrapped = peers.calibrated(peers.Margins().fit(logits, y), "isotonic")
        ours = partial(fit, sc.SplineScaler, y, margin)
        for name, call in {
            "scikit-learn's isotonic method": partial(wrapped.fit, logits, y),
            "IsotonicRegression alone": partial(IsotonicRegression().fit, margin, y),
        }.items():
            versus("SplineScaler, fit", f"{n:,} x 2", ours, {name: call})


def memory():
    header("fit on 25,000 x 1,000 float32", "peak memory over the input's size")
    y, logits = distorted(25_000, 1000)
    peak = peak_memory(partial(fit, sc.SplineScaler, y, logits))
    row("SplineScaler", f"{peak / logits.nbytes:.2f}")


def one_row():
    header("one row's predict_proba", "classes", "microseconds added")
    for k in (2, 10):
        y, X = make_logits(2000, k)
        for model in (LogisticRegression().fit(X, y), GaussianNB().fit(X, y)):
            spline = sc.SplineScaler(model).fit(X, y)
            inner = getattr(model, spline.response_method_)
            calls = {"ours": spline.predict_proba, "inner": inner}
            times = race({name: partial(f, X[:1]) for name, f in calls.items()})
            added = 1e6 * (times["ours"] - times["inner"])
            row(f"SplineScaler over {model}", k, f"{added:.0f}")


if __name__ == "__main__":
    main(many_classes, two_classes, memory, one_row)
