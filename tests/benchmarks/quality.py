"""Held-out quality of our scalers and their peers, on real predictions.

Run ``python -m tests.benchmarks.quality [section ...]``. The peers' results are kept
with the tables' predictions: see `tables`.
"""

import warnings
from functools import partial

import numpy as np
from probmetrics import calibrators
from sklearn.base import BaseEstimator, ClassifierMixin

import sklearn_calib as sc
from tests.synthetic import load_real

from . import tables
from .harness import geometric_mean, header, main, row
from .maps import SCALERS
from .peers import calibrated

OURS = {"TemperatureScaler": sc.TemperatureScaler} | SCALERS
BASELINE = "scikit-learn, temperature"
SCIKIT_LEARN = {
    f"scikit-learn, {method}": method
    for method in ("temperature", "sigmoid", "isotonic")
}
BINARY_PEERS = {
    "Venn-Abers": calibrators.BinaryVennAbersCalibrator,
    "beta": calibrators.BetacalCalibrator,
    "quadratic": partial(calibrators.get_calibrator, "quadratic-scaling"),
    "spline": calibrators.MLISplineCalibrator,
}
MULTICLASS_PEERS = {"sms": calibrators.SMSCalibrator, "svs": calibrators.SVSCalibrator}


class Probabilities(ClassifierMixin, BaseEstimator):
    """Hands scikit-learn's calibrators saved probabilities."""

    def fit(self, X, y):
        self.classes_ = np.arange(X.shape[1])
        return self

    def predict_proba(self, X):
        return X

    def predict(self, X):
        return X.argmax(axis=1)


def losses(y, proba):
    """Return the NLL, with 0.001 added, and the Brier score."""
    proba = np.asarray(proba, dtype=np.float64)
    true = proba[np.arange(len(y)), y]
    nll = -np.log(true.clip(np.finfo(float).eps)).mean()
    return nll + 0.001, (np.square(proba).sum(axis=1) - 2 * true + 1).mean()


def held_out_losses(calibrator, task):
    n, proba = task.n, task.proba.astype(np.float64)
    with warnings.catch_warnings(action="ignore"):
        calibrator.fit(proba[:n], task.y[:n])
        return losses(task.y[n:], calibrator.predict_proba(proba[n:]))


@tables.cached
def peer_losses(peer, table):
    """Return a peer's losses on each task of a table."""

    def make(task):
        if peer in SCIKIT_LEARN:
            saved = Probabilities().fit(task.proba, task.y)
            return calibrated(saved, SCIKIT_LEARN[peer])
        return (BINARY_PEERS | MULTICLASS_PEERS)[peer]()

    return [held_out_losses(make(task), task) for task in tables.tasks([table])]


def compare(names, peers):
    """Print each calibrator's losses on some tables, over the baseline's."""
    tasks = list(tables.tasks(names))
    saved = sc.PrecomputedClassifier("proba")
    found = {
        name: np.array([held_out_losses(scaler(saved), task) for task in tasks])
        for name, scaler in OURS.items()
    }
    for peer in (*peers, *SCIKIT_LEARN):
        found[peer] = np.vstack([peer_losses(peer, name) for name in names])
    is_unseen = np.array([task.table not in tables.TUNING for task in tasks])
    spline = found["SplineScaler"][:, 0]
    header(f"{len(tasks)} tasks", "NLL", "on unseen tables", "Brier", "spline wins")
    for name, values in found.items():
        nll, brier = (values / found[BASELINE]).T
        means = (f"{geometric_mean(v):.3f}" for v in (nll, nll[is_unseen], brier))
        row(name, *means, f"{np.mean(spline < values[:, 0]):.0%}")
    over = spline / found["TemperatureScaler"][:, 0]
    print(
        f"\nSplineScaler is over 10% worse than TemperatureScaler on {sum(over > 1.1)} "
        f"tasks; its worst ratio is {over.max():.3f}."
    )


def real_tables():
    binary = [name for name in tables.NAMES if tables.predictions(name)[1].max() == 1]
    compare(binary, BINARY_PEERS)
    compare([name for name in tables.NAMES if name not in binary], MULTICLASS_PEERS)


def halves(name):
    """Return the kind of scores, and the scores and labels of even and of odd rows."""
    data = load_real(name)
    if data is None:
        raise SystemExit("Set SKLEARN_CALIB_TEST_DATA to run this section.")
    kind = "logits" if "logits" in data else "proba"
    X, y = data[kind], data["y"].astype(np.int64)
    return kind, (X[::2], y[::2]), (X[1::2], y[1::2])


def networks():
    header("NLL (top-label ECE)", *OURS, "sms")
    for name in ("cifar100_repvgg", "cifar100_vgg19", "cifar10_vgg16", "news20"):
        kind, (X, y), (X_test, y_test) = halves(name)
        saved = sc.PrecomputedClassifier(kind).fit(X, y)
        found = [s(saved).fit(X, y).predict_proba(X_test) for s in OURS.values()]
        peer = calibrators.SMSCalibrator().fit(saved.predict_proba(X), y)
        found.append(peer.predict_proba(saved.predict_proba(X_test)))
        scores = [
            (losses(y_test, p)[0] - 0.001, sc.expected_calibration_error(y_test, p))
            for p in found
        ]
        row(name, *(f"{nll:.4f} ({ece:.3f})" for nll, ece in scores))


def abstention():
    header("cifar100_vgg19", "share of the odd rows certified at 5% risk")
    kind, calibration, (X, y) = halves("cifar100_vgg19")
    saved = sc.PrecomputedClassifier(kind).fit(*calibration)
    models = {name: scaler(saved).fit(*calibration) for name, scaler in OURS.items()}
    for name, model in ({"raw scores": saved} | models).items():
        selective = sc.SelectiveClassifier(model, max_risk=0.05).fit(X, y)
        accepted = model.predict_proba(X).max(axis=1) >= selective.threshold_
        row(name, f"{accepted.mean():.1%}")


if __name__ == "__main__":
    # Imported by name, so that the cache does not depend on how this file is run.
    from tests.benchmarks import quality

    main(quality.real_tables, quality.networks, quality.abstention)
