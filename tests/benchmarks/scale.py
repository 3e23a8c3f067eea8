"""Growth, memory, streaming and overheads.

Run ``python -m tests.benchmarks.scale [section ...]``.
"""

import compileall
import subprocess
import sys
import time
from functools import partial

import numpy as np
import torch
from joblib import Parallel, delayed
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from torchmetrics.classification import MulticlassCalibrationError

import sklearn_calib as sc
from sklearn_calib._arrays import blocks
from tests.synthetic import make_logits, make_proba

from .harness import (
    header,
    main,
    milliseconds,
    peak_memory,
    race,
    row,
    versus,
    versus_header,
)

#: Rows in a batch, classes, and batches.
STREAMS = [
    (256, 10, 1000),
    (5000, 10, 200),
    (256, 1000, 200),
    (100_000, 10, 50),
    (1_000_000, 10, 10),
]


def jobs(n, k):
    y, logits = make_logits(n, k, dtype=np.float32)
    proba = softmax(logits, axis=1)
    saved = sc.PrecomputedClassifier("logits")
    fitted = sc.TemperatureScaler(saved).fit(logits, y)
    metrics = (
        sc.expected_calibration_error,
        sc.classwise_calibration_error,
        sc.brier_loss,
        sc.negative_log_likelihood,
        sc.smooth_calibration_error,
        sc.aurc,
        sc.calibration_slope,
        sc.calibration_report,
    )
    return {metric.__name__: partial(metric, y, proba) for metric in metrics} | {
        "ECE from logits": partial(
            sc.expected_calibration_error, y, logits, from_logits=True
        ),
        "TemperatureScaler.fit": partial(sc.TemperatureScaler(saved).fit, logits, y),
        "TemperatureScaler.predict_proba": partial(fitted.predict_proba, logits),
        "VectorScaler.fit": partial(sc.VectorScaler(saved).fit, logits, y),
    }


def slopes(shapes):
    """Return each job's log-log slopes of time and of peak memory."""
    measured = {}
    for shape in shapes:
        for name, call in jobs(*shape).items():
            measured.setdefault(name, []).append(
                (race({name: call})[name], peak_memory(call))
            )
    sizes = np.log(np.prod(shapes, axis=1))
    return {
        name: np.polyfit(sizes, np.log(values), 1)[0]
        for name, values in measured.items()
    }


def growth():
    by_rows = slopes([(10**power, 10) for power in (4, 5, 6, 7)])
    by_classes = slopes([(10_000, 10**power) for power in (1, 2, 3, 4)])
    header(
        "log-log slope",
        "time by rows",
        "memory by rows",
        "time by classes",
        "memory by classes",
    )
    for name in by_rows:
        row(name, *(f"{slope:.2f}" for slope in (*by_rows[name], *by_classes[name])))


def memory():
    header("on 25,000 x 1,000 float32", "peak over the input's size")
    for name, call in jobs(25_000, 1000).items():
        row(name, f"{peak_memory(call) / 1e8:.3f}")


def streaming():
    versus_header()
    for size, k, n_batches in STREAMS:
        y, proba = make_proba(size, k, dtype=np.float32)
        # Both sides get tensors, as in a validation loop.
        batches = torch.as_tensor(y), torch.as_tensor(proba), n_batches
        label = f"{n_batches:,} batches of {size:,} x {k:,}"
        theirs = {"torchmetrics": partial(accumulate_in_torchmetrics, *batches)}
        versus(
            "accumulator, ECE", label, partial(accumulate, *batches, ["ece"]), theirs
        )
        versus("accumulator, all five", label, partial(accumulate, *batches), theirs)
    header("rows streamed", "peak MB", "seconds")
    for n_batches in (1, 100):
        start = time.perf_counter()
        peak = peak_memory(partial(accumulate, y, proba, n_batches))
        row(
            f"{n_batches * len(y):,}",
            f"{peak / 1e6:.1f}",
            f"{time.perf_counter() - start:.2f}",
        )


def accumulate_in_torchmetrics(y, proba, n_batches):
    metric = MulticlassCalibrationError(proba.shape[1])
    for _ in range(n_batches):
        metric.update(proba, y)
    return metric.compute()


def accumulate(y, proba, n_batches, metrics=None):
    total = sc.CalibrationAccumulator(range(proba.shape[1]), metrics=metrics)
    for _ in range(n_batches):
        total.update(y, proba)
    return total.result()


def overheads():
    header("overhead", "ms")
    X, y = make_classification(
        1_500_000, 10, n_informative=6, n_classes=5, random_state=0
    )
    for model in (LogisticRegression(), GaussianNB()):
        model.fit(X[:1000], y[:1000])
        for cls in (sc.TemperatureScaler, sc.VectorScaler, sc.MatrixScaler):
            scaler = cls(model).fit(X[1000:2000], y[1000:2000])
            times = race({m: partial(m.predict_proba, X[:1]) for m in (model, scaler)})
            row(
                f"one row, {cls.__name__} over {model}",
                milliseconds(times[scaler] - times[model]),
            )

    grid = {"var_smoothing": [1e-9, 1e-6]}
    for n_jobs in (1, 2):
        search = GridSearchCV(
            GaussianNB(), grid, scoring=sc.ece_scorer, cv=2, n_jobs=n_jobs, refit=False
        )
        row(
            f"GridSearchCV(n_jobs={n_jobs})",
            milliseconds(race({0: partial(search.fit, X, y)}, 3)[0]),
        )
    row(
        "threads that we use in one of its workers",
        *set(Parallel(2)(delayed(blocks._allowed_threads)() for _ in range(4))),
    )

    compileall.compile_dir(sc.__path__[0], quiet=1)  # As installing does.
    code = (
        "import time, sklearn.calibration; start = time.perf_counter(); "
        "import sklearn_calib; print(time.perf_counter() - start)"
    )
    runs = [
        float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(7)
    ]
    row("import, after sklearn.calibration", milliseconds(min(runs)))


if __name__ == "__main__":
    main(growth, memory, streaming, overheads)
