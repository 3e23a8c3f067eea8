import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sklearn_calib as sc
from sklearn_calib._metrics.outcome_weights import outcome_ratio
from sklearn_calib._metrics.rows import Rows
from tests import naive
from tests.synthetic import make_proba


@given(naive.predictions(), st.integers(1, 25), st.sampled_from([10, [0, 0.3, 0.9, 1]]))
def test_batches_and_merges_equal_one_call(data, size, n_bins):
    y, proba, weights = data
    labels = np.array([f"class {-k}" for k in range(proba.shape[1])])
    batches = [
        (labels[y[i : i + size]], proba[i : i + size], weights[i : i + size])
        for i in range(0, len(y), size)
    ]
    streamed = sc.CalibrationAccumulator(labels, n_bins=n_bins)
    for batch in batches:
        streamed.update(*batch)
    parts = [
        sc.CalibrationAccumulator(labels, n_bins=n_bins).update(*batch)
        for batch in batches
    ]
    merged = sum(pickle.loads(pickle.dumps(parts)))

    whole, options = (labels[y], proba), {"labels": labels, "sample_weight": weights}
    curve = sc.reliability_curve(*whole, n_bins=n_bins, **options)
    expected = {
        "ece": curve.ece,
        "classwise_ece": sc.classwise_calibration_error(
            *whole, n_bins=n_bins, **options
        ),
        "brier": sc.brier_loss(*whole, **options),
        "nll": sc.negative_log_likelihood(*whole, **options),
        "accuracy": curve.accuracy,
    }
    # Only the function sees every row, and can tell that weights depend on the label.
    event = Rows.check(*whole, labels, None, weights).event("auto")
    fields = ["prob_pred", "prob_true"] + ["high"] * (outcome_ratio(event) is None)
    for accumulator in (streamed, merged):
        assert accumulator.result() == pytest.approx(expected)
        for field in fields:
            found = getattr(accumulator.reliability_curve(), field)
            np.testing.assert_allclose(found, getattr(curve, field))
        assert accumulator.reliability_curve().pos_label == curve.pos_label


def test_a_refused_batch_and_a_merge_change_nothing():
    y, proba = make_proba(100, 3)
    accumulator = sc.CalibrationAccumulator([0, 1, 2]).update(y, proba)
    before = pickle.dumps(accumulator)
    (accumulator + accumulator).update(y, proba)
    sum([accumulator]).update(y, proba)
    for batch, message in [
        ((y + 1, proba), "label 3"),
        ((y, proba * 2), "row 0"),
        ((y, proba, -y), "negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            accumulator.update(*batch)
    assert pickle.dumps(accumulator) == before


def test_state_does_not_grow():
    y, proba = make_proba(1000, 3)
    accumulator = sc.CalibrationAccumulator([0, 1, 2])
    sizes = {len(pickle.dumps(accumulator.update(y, proba))) for _ in range(5)}
    assert len(sizes) == 1
    assert "total weight 5,000" in repr(accumulator)


@pytest.mark.parametrize(
    "change",
    [{"labels": [1, 0]}, {"n_bins": 10}, {"confidence": "top_label"}, {"pos_label": 0}],
)
def test_unlike_accumulators_do_not_merge(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        sc.CalibrationAccumulator([0, 1]) + sc.CalibrationAccumulator(
            **{"labels": [0, 1]} | change
        )


def test_nothing_to_report_or_to_add():
    with pytest.raises(ValueError, match="empty"):
        sc.CalibrationAccumulator([0, 1]).result()
    with pytest.raises(TypeError):
        sc.CalibrationAccumulator([0, 1]) + 1


@pytest.mark.parametrize("name", ["ece", "classwise_ece", "brier", "nll", "accuracy"])
@pytest.mark.parametrize("k", [2, 5])
def test_a_chosen_metric_is_the_same_alone(name, k):
    y, proba = make_proba(100, k)
    every = sc.CalibrationAccumulator(range(k)).update(y, proba)
    alone = sc.CalibrationAccumulator(range(k), metrics=[name]).update(y, proba)
    assert alone.result() == {name: every.result()[name]}
    if name == "ece":
        assert alone.reliability_curve().accuracy == every.result()["accuracy"]
    else:
        with pytest.raises(ValueError, match="needs 'ece'"):
            alone.reliability_curve()
    with pytest.raises(ValueError, match="differ in metrics"):
        alone + every


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["aurc"]}, "metrics"),
        ({"metrics": []}, "metrics"),
        ({"n_bins": 10_000}, "leave it out of metrics"),
    ],
)
def test_refused_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        sc.CalibrationAccumulator(range(50_000), **options)


def test_empty_and_ignored_batches_add_nothing():
    accumulator = sc.CalibrationAccumulator(range(3), ignore_label=-100)
    accumulator.update([], []).update([], np.empty((0, 3)), [])
    accumulator.update(np.empty((0, 4), int), np.empty((0, 4, 3)))
    accumulator.update([[-100, -100]], np.full((1, 2, 3), np.nan))
    with pytest.raises(ValueError, match="empty"):
        accumulator.result()
    assert accumulator.update([1], [[0, 1, 0]]).result()["accuracy"] == 1


@pytest.mark.parametrize("from_logits", [False, True])
def test_batches_of_every_size_and_kind_in_reused_arrays(from_logits):
    y, proba = make_proba(80_000, 2)
    scores = np.log(proba) if from_logits else proba
    lone = scores[:, 1] - scores[:, 0] if from_logits else scores[:, 1]
    accumulator = sc.CalibrationAccumulator([0, 1], from_logits=from_logits)
    stops = [0, 10, 20, 30, 40, 50, 40_000, 60_000, 80_000]
    for i, (start, stop) in enumerate(pairwise(stops)):
        batch = [y[start:stop].copy(), (lone if i == 2 else scores)[start:stop].copy()]
        batch += [np.ones(stop - start)] * (i in (3, 4))
        accumulator.update(*batch)
        for array in batch:
            array[:] = 0
    whole = sc.CalibrationAccumulator([0, 1]).update(y, proba)
    assert accumulator.result() == pytest.approx(whole.result())


@pytest.mark.parametrize(("n", "k"), [(50, 3), (700, 100)])
def test_threads_lose_no_update(n, k):
    y, proba = make_proba(n, k)
    accumulator = sc.CalibrationAccumulator(range(k), metrics=["brier"])

    def work(i):
        accumulator.update(y, proba)
        return accumulator.result() if i % 7 == 0 else None

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))
    assert f"total weight {200 * n:,}>" in repr(accumulator)


def test_masks_of_several_sizes():
    every = sc.CalibrationAccumulator([0, 1], multilabel=True)
    pooled = sc.CalibrationAccumulator(metrics=["brier"], multilabel=True)
    for accumulator in (every, pooled):
        accumulator.update(np.ones((1, 2, 3)), np.ones((1, 2, 3)))
    batch = np.ones((1, 2, 1, 5)), np.zeros((1, 2, 1, 5))
    assert pooled.update(*batch).result() == {"brier": 10 / 16}
    with pytest.raises(ValueError, match="leave it out of metrics"):
        every.update(*batch)
