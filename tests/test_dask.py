"""Two worker processes on this machine give the results of one."""

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import sklearn_calib as sc
from tests.synthetic import make_proba

da, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_accumulators_add_up_over_chunks(client):
    import dask

    y, proba = make_proba(10_000, 5)
    chunks = zip(
        da.from_array(y, 1500).to_delayed(),
        da.from_array(proba, (1500, -1)).to_delayed().ravel(),
        strict=True,
    )
    parts = [
        dask.delayed(sc.CalibrationAccumulator)(range(5)).update(*chunk)
        for chunk in chunks
    ]
    total = client.compute(dask.delayed(sum)(parts)).result()
    assert total.result() == pytest.approx(
        sc.CalibrationAccumulator(range(5)).update(y, proba).result()
    )


@pytest.mark.usefixtures("client")
def test_a_search_on_the_dask_backend():
    X, y = make_classification(300, random_state=0)
    scoring = {"ece": sc.ece_scorer, "nll": sc.nll_scorer}
    search = GridSearchCV(
        sc.TemperatureScaler(GaussianNB()),
        {"estimator__var_smoothing": [0.1, 1]},
        scoring=scoring,
        refit="nll",
    )
    local = search.fit(X, y).cv_results_
    with joblib.parallel_config(backend="dask"):
        remote = search.set_params(n_jobs=2).fit(X, y).cv_results_
    for key in ("mean_test_ece", "mean_test_nll"):
        np.testing.assert_allclose(remote[key], local[key])
