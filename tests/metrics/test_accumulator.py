import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sklearn_calib as sc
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
    for accumulator in (streamed, merged):
        assert accumulator.result() == pytest.approx(expected)
        np.testing.assert_allclose(accumulator.reliability_curve().high, curve.high)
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
