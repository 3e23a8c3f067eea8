"""Tensors and other array API arrays give what NumPy gives."""

import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import array_api_strict as strict
import numpy as np
import pytest
from scipy.special import softmax

import sklearn_calib as sc
from sklearn_calib._arrays import axes, blocks, lazy, libraries
from sklearn_calib._metrics import waiting
from tests.synthetic import make_logits

SCALERS = [sc.TemperatureScaler, sc.VectorScaler, sc.MatrixScaler]


def is_numpy(array):
    return isinstance(lazy.source_of(array), np.ndarray)


@pytest.fixture(params=["strict", "torch", "torch as if on a device", "cuda"])
def convert(request, monkeypatch):
    if request.param == "strict":
        return lambda values: strict.asarray(values, device=strict.Device("device1"))
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    if request.param == "torch as if on a device":
        # CPU tensors are otherwise read through NumPy, and torch's own kernels not run.
        for module in (axes, blocks, libraries, waiting):
            monkeypatch.setattr(module, "on_host", is_numpy)
    device = "cuda" if request.param == "cuda" else "cpu"
    return lambda values: torch.tensor(
        values, device=device, requires_grad=values.dtype.kind == "f"
    )


def measure(y, proba, weights):
    shared = {"sample_weight": weights}
    accumulator = sc.CalibrationAccumulator(
        range(proba.shape[1] if proba.ndim == 2 else 2)
    )
    return [
        sc.expected_calibration_error(y, proba, **shared),
        sc.expected_calibration_error(y, proba, confidence="top_label", **shared),
        sc.classwise_calibration_error(y, proba, **shared),
        sc.classwise_calibration_error(y, proba, norm="l2", **shared),
        sc.classwise_calibration_error(y, proba, strategy="quantile", **shared),
        sc.brier_loss(y, proba, **shared),
        sc.negative_log_likelihood(y, proba, **shared),
        sc.aurc(y, proba, pos_label=1, **shared),
        sc.decompose_score(y, proba, metric="nll", **shared).refinement,
        sc.calibration_test(
            y, proba, metric="classwise_ece", n_resamples=19, **shared
        ).noise_floor,
        sc.calibration_report(y, proba, groups=y, n_resamples=19, **shared).to_dict()[
            "nll"
        ]["high"],
        sc.ReliabilityDisplay.from_predictions(y, proba, classwise=True, **shared).ece,
        *accumulator.update(y, proba, weights).result().values(),
    ]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("k", "weighted"), [(1, False), (2, True), (6, False), (6, True)]
)
def test_metrics(convert, k, weighted):
    y, logits = make_logits(150, max(k, 2))
    proba = softmax(logits, axis=1).round(3) - 1e-5
    proba = proba[:, 1] if k == 1 else proba
    weights = np.random.default_rng(0).random(150) if weighted else None
    ours = measure(convert(y), convert(proba), convert(weights) if weighted else None)
    np.testing.assert_allclose(ours, measure(y, proba, weights), atol=1e-9)


@pytest.mark.parametrize("scaler", SCALERS)
@pytest.mark.parametrize("kind", ["logits", "proba"])
@pytest.mark.parametrize("k", [1, 2, 5])
def test_scalers_return_the_callers_kind_and_store_none_of_it(convert, scaler, kind, k):
    y, X = make_logits(300, max(k, 2))
    if kind == "proba":
        X = np.random.default_rng(0).multinomial(10, softmax(X, axis=1)) / 10
    X = X[:, 1] if k == 1 else X
    classes = np.arange(max(k, 2))[::-1].copy()
    y = classes[y]
    expected = scaler(sc.PrecomputedClassifier(kind, classes=classes)).fit(X, y)
    given = convert(X)
    fitted = scaler(sc.PrecomputedClassifier(kind, classes=convert(classes))).fit(
        given, convert(y)
    )
    for method in ("predict_proba", "predict_log_proba"):
        output = getattr(fitted, method)(given)
        assert (type(output), output.device) == (type(given), given.device)
        np.testing.assert_allclose(
            libraries.to_host(output), getattr(expected, method)(X), atol=1e-6
        )
    np.testing.assert_array_equal(fitted.predict(given), expected.predict(X))
    assert sc.nll_scorer(fitted, given, convert(y)) == pytest.approx(
        sc.nll_scorer(expected, X, y)
    )
    stored = pickle.dumps(fitted)
    assert b"torch" not in stored
    assert b"array_api_strict" not in stored


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("multilabel", [False, True])
def test_layouts(convert, multilabel):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3, 6, 5, 8))
    y = (
        rng.integers(-1, 2, logits.shape)
        if multilabel
        else rng.integers(-1, 6, (3, 5, 8))
    )
    layout = {"from_logits": True, "class_axis": 1, "ignore_label": -1}
    for metric in (
        sc.expected_calibration_error,
        partial(sc.classwise_calibration_error, strategy="quantile"),
        sc.brier_loss,
        sc.negative_log_likelihood,
    ):
        call = partial(metric, multilabel=multilabel, **layout)
        assert call(convert(y), convert(logits)) == pytest.approx(call(y, logits))


def test_only_reductions_come_to_the_host(monkeypatch):
    y, logits = make_logits(200, 300)
    sizes, from_dlpack = [], np.from_dlpack
    monkeypatch.setattr(
        np, "from_dlpack", lambda a, **k: sizes.append(a.size) or from_dlpack(a, **k)
    )
    proba = strict.asarray(softmax(logits, axis=1))
    sc.CalibrationAccumulator(range(300)).update(y, proba)
    scaler = sc.TemperatureScaler(sc.PrecomputedClassifier("logits"))
    scaler.fit(strict.asarray(logits), y).predict_proba(strict.asarray(logits))
    assert 0 < max(sizes) <= 200 * 15


def test_bad_values_are_named(convert):
    with pytest.raises(ValueError, match="row 1 holds NaN"):
        sc.brier_loss([0, 1], convert(np.array([[0.5, 0.5], [np.nan, 1]])))
    with pytest.raises(ValueError, match="row 1 hold NaN"):
        sc.PrecomputedClassifier("logits").fit(
            convert(np.array([[-5, 5], [np.nan, 1]])), [0, 1]
        )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_is_worked_in_single(dtype):
    torch = pytest.importorskip("torch")
    y, logits = make_logits(500, 10)
    half = torch.tensor(logits).to(getattr(torch, dtype))
    proba = half.softmax(1)
    assert sc.brier_loss(y, proba) == pytest.approx(
        sc.brier_loss(y, proba.double().numpy())
    )
    fits = [
        sc.TemperatureScaler(sc.PrecomputedClassifier("logits")).fit(X, y)
        for X in (half, half.double().numpy())
    ]
    assert fits[0].temperature_ == pytest.approx(fits[1].temperature_, rel=1e-5)
    assert fits[0].predict_proba(half).dtype == torch.float32


def test_jax_in_float32_on_one_device_and_on_several():
    pytest.importorskip("jax")
    # The number of devices is fixed when JAX starts, so this needs its own process.
    subprocess.run(
        [sys.executable, "-W", "error", "-m", "tests.inputs.on_jax"],
        env=os.environ | {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"},
        cwd=Path(__file__).parents[2],
        check=True,
    )
