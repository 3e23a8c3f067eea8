"""What must hold for every metric."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given

import sklearn_calib as sc
from tests import naive

PLUG_IN = {
    "ece": sc.expected_calibration_error,
    "quantile ece": partial(
        sc.expected_calibration_error, strategy="quantile", n_bins=4
    ),
    "mce": partial(sc.expected_calibration_error, norm="max"),
    "classwise": sc.classwise_calibration_error,
    "classwise mce": partial(sc.classwise_calibration_error, norm="max"),
    "quantile classwise": partial(
        sc.classwise_calibration_error, strategy="quantile", n_bins=6
    ),
    "brier": sc.brier_loss,
    "nll": sc.negative_log_likelihood,
    "smooth": sc.smooth_calibration_error,
    "refinement": lambda *a, **k: sc.decompose_score(*a, **k).refinement,
    "isotonic": lambda *a, **k: sc.reliability_curve(*a, strategy="isotonic", **k).ece,
    "aurc": sc.aurc,
    "excess": sc.excess_aurc,
    "augrc": sc.augrc,
}
INFERENCE = {
    "debiased l1": partial(sc.expected_calibration_error, debias=True),
    "debiased l2": lambda *a, **k: (
        sc.expected_calibration_error(*a, debias=True, norm="l2", **k) ** 2
    ),
    "quantile": PLUG_IN["quantile ece"],
    "ece interval": lambda *a, **k: sc.calibration_interval(*a, **k).high,
    "brier interval": lambda *a, **k: (
        sc.calibration_interval(*a, metric="brier", **k).high
    ),
    "curve": lambda *a, **k: sc.reliability_curve(*a, **k).low.sum(),
}


@pytest.mark.parametrize("name", PLUG_IN)
@given(data=naive.predictions(classes=(2, 3, 24)))
def test_weights_are_copies_in_any_order_under_any_names(name, data):
    y, proba, weights = data
    metric, k = PLUG_IN[name], proba.shape[1]
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(y)), weights))
    names = np.array([f"class {k - i}" for i in range(k)])
    weighted = metric(y, proba, labels=np.arange(k), sample_weight=weights)
    assert metric(names[y[rows]], proba[rows], labels=names) == pytest.approx(
        weighted, abs=1e-9
    )


@pytest.mark.parametrize("name", INFERENCE)
@given(data=naive.predictions(classes=(2, 5)))
def test_the_scale_of_weights_does_not_matter(name, data):
    y, proba, weights = data
    metric = partial(INFERENCE[name], y, proba, labels=np.arange(proba.shape[1]))
    for scale in (1e-7, 1e9 / 3):
        assert metric(sample_weight=weights * scale) == pytest.approx(
            metric(sample_weight=weights), abs=1e-9
        )
    assert metric(sample_weight=np.full(len(y), 0.1)) == pytest.approx(
        metric(), abs=1e-9
    )
