import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, cpu_count, delayed
from scipy.special import softmax

import sklearn_calib as sc
from sklearn_calib._arrays import blocks
from tests.synthetic import make_logits, make_proba


def everything(y, logits, weights):
    proba = softmax(logits, axis=1)
    values = [
        sc.expected_calibration_error(y, proba, sample_weight=weights),
        sc.classwise_calibration_error(y, proba, sample_weight=weights),
        sc.classwise_calibration_error(y, proba, sample_weight=weights, norm="l2"),
        sc.brier_loss(y, proba, sample_weight=weights),
        sc.smooth_calibration_error(y, proba, sample_weight=weights),
    ]
    scaler = sc.MatrixScaler(sc.PrecomputedClassifier("logits")).fit(logits, y, weights)
    return np.append(values, scaler.predict_proba(logits))


@pytest.mark.parametrize("k", [2, 6, 60])
@pytest.mark.parametrize("weighted", [False, True])
def test_blocks_and_threads_change_nothing(k, weighted, request):
    y, logits = make_logits(500, k)
    weights = np.random.default_rng(0).random(500) if weighted else None
    whole = everything(y, logits, weights)
    request.getfixturevalue("small_blocks")
    np.testing.assert_allclose(everything(y, logits, weights), whole, atol=1e-10)


def test_large_narrow_input_is_laid_out_without_loss():
    _, proba = make_proba(20_011, 10)
    block = blocks.for_comparisons(blocks.read_block(proba, slice(3, None)))
    assert block.flags.f_contiguous
    np.testing.assert_array_equal(block, proba[3:])


def test_threads_keep_to_a_workers_share(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    shares = Parallel(2)(delayed(blocks._allowed_threads)() for _ in range(2))
    assert max(shares) <= max(cpu_count() // 2, 1)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(blocks._allowed_threads).result() == 1


@pytest.fixture(scope="module")
def memmaps(tmp_path_factory):
    y, logits = make_logits(25_000, 1000, dtype=np.float32)
    folder = tmp_path_factory.mktemp("memmaps")
    np.save(folder / "logits.npy", logits)
    np.save(folder / "proba.npy", softmax(logits, axis=1))
    return y, {
        name: np.load(folder / f"{name}.npy", mmap_mode="r")
        for name in ("logits", "proba")
    }


def fit(scaler):
    return lambda y, logits: scaler(sc.PrecomputedClassifier("logits")).fit(logits, y)


@pytest.mark.parametrize(
    ("call", "kind", "limit"),
    [
        (sc.expected_calibration_error, "proba", 0.25),
        (sc.classwise_calibration_error, "proba", 0.25),
        (
            lambda y, p: sc.classwise_calibration_error(y, p, strategy="quantile"),
            "proba",
            0.25,
        ),
        (
            lambda y, p: sc.classwise_calibration_error(y, p, sample_weight=y + 1),
            "proba",
            0.25,
        ),
        (sc.brier_loss, "proba", 0.25),
        (sc.negative_log_likelihood, "proba", 0.25),
        (fit(sc.TemperatureScaler), "logits", 0.25),
        (fit(sc.VectorScaler), "logits", 2),
    ],
)
def test_a_memmap_is_not_copied_whole(memmaps, call, kind, limit):
    y, arrays = memmaps
    tracemalloc.start()
    try:
        call(y, arrays[kind])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= limit * arrays[kind].nbytes
