"""How the default `alpha` fares against others, on data that no other benchmark uses.

Run ``python -m tests.benchmarks.shrinkage``.
"""

import itertools
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax

import sklearn_calib as sc
from tests.synthetic import draw_labels

from .harness import geometric_mean, header, main, row
from .quality import classifiers

CLASSES = (2, 3, 10, 40)
ROWS = (40, 200, 1000, 5000)
FACTORS = (0.1, 0.3, 1, 3, 10)


def task(k, seed):
    """Return 12,000 rows labelled by a random network, with uneven classes."""
    rng = np.random.default_rng(1000 + 100 * k + seed)
    X = rng.normal(size=(12_000, 12))
    hidden = np.tanh(X @ rng.normal(size=(12, 24)) / 3)
    logits = hidden @ rng.normal(size=(24, k)) * rng.uniform(1, 3) + rng.normal(size=k)
    return X, draw_labels(softmax(logits, axis=1), rng)


def saved_scores(k, seed):
    """Yield each kind of classifier's scores for 10,000 rows that it has not seen."""
    X, y = task(k, seed)
    known = np.isin(y, y[:2000])
    X, y = X[known], y[known]
    for model in classifiers(seed).values():
        model.fit(X[:2000], y[:2000])
        kind = "proba" if hasattr(model, "predict_proba") else "logits"
        scores = (model.predict_proba if kind == "proba" else model.decision_function)(
            X[2000:]
        )
        yield sc.PrecomputedClassifier(kind, classes=model.classes_), scores, y[2000:]


def ratios(k, seed):
    warnings.simplefilter("ignore")
    result = []
    for (saved, X, y), n in itertools.product(saved_scores(k, seed), ROWS):
        fit, test = (X[:n], y[:n]), (X[5000:], y[5000:])
        base = sc.nll_scorer(sc.TemperatureScaler(saved).fit(*fit), *test)
        for scaler in (sc.VectorScaler, sc.MatrixScaler):
            alpha = scaler(saved).fit(*fit).alpha_
            fits = (scaler(saved, alpha=alpha * factor).fit(*fit) for factor in FACTORS)
            result.append([sc.nll_scorer(model, *test) / base for model in fits])
    return np.reshape(result, (-1, len(ROWS), 2, len(FACTORS)))


def factors():
    header("NLL over TemperatureScaler's", *(f"{factor} x auto" for factor in FACTORS))
    results = Parallel(n_jobs=-1)(
        delayed(ratios)(k, seed) for k in CLASSES for seed in range(2)
    )
    results = np.reshape(results, (len(CLASSES), -1, len(ROWS), 2, len(FACTORS)))
    for i, name in enumerate(("VectorScaler", "MatrixScaler")):
        part = results[..., i, :]
        slices = {f"{k} classes": part[j] for j, k in enumerate(CLASSES)}
        slices |= {f"{n:,} rows": part[:, :, j] for j, n in enumerate(ROWS)}
        for label, values in (slices | {"all": part}).items():
            row(
                f"{name}, {label}",
                *(f"{geometric_mean(v):.4f}" for v in np.moveaxis(values, -1, 0)),
            )


if __name__ == "__main__":
    main(factors)
