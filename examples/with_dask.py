"""
Beyond one machine, with Dask
=============================

Accumulators merge, so each chunk of a Dask array can be reduced where it lives. Scalers
and scorers pickle, so a search runs on joblib's Dask backend. This needs
``pip install "dask[array,distributed]"``, and starts two local worker processes.
"""

import dask
import dask.array as da
import joblib
from dask.distributed import Client, LocalCluster
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from sklearn_calib import (
    CalibrationAccumulator,
    TemperatureScaler,
    ece_scorer,
    nll_scorer,
)


@dask.delayed
def accumulate(y, logits):
    return CalibrationAccumulator(range(10)).update(y, softmax(1.5 * logits, axis=1))


def measure():
    rng, layout = (
        da.random.default_rng(0),
        {"size": (1_000_000, 10), "chunks": (100_000, 10)},
    )
    logits = rng.normal(0, 2, **layout)
    y = (logits + rng.gumbel(**layout)).argmax(axis=1)
    parts = map(accumulate, y.to_delayed(), logits.to_delayed().ravel())
    total = dask.delayed(sum)(list(parts)).compute()
    print(total, total.result(), sep="\n")


def search():
    grid = GridSearchCV(
        TemperatureScaler(GaussianNB()),
        {"estimator__var_smoothing": [0.01, 1]},
        scoring={"ece": ece_scorer, "nll": nll_scorer},
        refit="nll",
        n_jobs=-1,
    )
    with joblib.parallel_config(backend="dask"):
        print(grid.fit(*make_classification(2000, random_state=0)).best_params_)


if __name__ == "__main__":
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster),
    ):
        measure()
        search()
