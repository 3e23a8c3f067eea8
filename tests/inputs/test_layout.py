"""Every layout gives what the flattened, masked and softmaxed call gives."""

import tracemalloc

import array_api_strict as strict
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit, softmax

import sklearn_calib as sc
from sklearn_calib._arrays import axes, blocks
from sklearn_calib._arrays.libraries import take, to_host
from sklearn_calib._inputs.arguments import check_predictions
from sklearn_calib._inputs.layout import restore_layout, score_rows
from tests import naive
from tests.synthetic import make_proba


def measure(y, scores, labels, weights, **layout):
    options = {"labels": labels, "sample_weight": weights, **layout}
    stream = sc.CalibrationAccumulator(labels, **layout).update(y, scores, weights)
    return [
        sc.expected_calibration_error(y, scores, **options),
        sc.expected_calibration_error(y, scores, strategy="quantile", **options),
        sc.classwise_calibration_error(y, scores, **options),
        sc.classwise_calibration_error(y, scores, strategy="quantile", **options),
        sc.brier_loss(y, scores, **options),
        sc.negative_log_likelihood(y, scores, **options),
        sc.aurc(y, scores, **options),
        *stream.result().values(),
    ]


def converter(library):
    if library == "torch":
        return pytest.importorskip("torch").as_tensor
    return strict.asarray if library == "strict" else np.asarray


@pytest.mark.parametrize("library", ["numpy", "torch", "strict"])
@settings(max_examples=30)
@given(
    shape=st.lists(st.integers(1, 5), min_size=1, max_size=3).map(tuple),
    k=st.sampled_from([1, 2, 3, 7, 60]),
    from_logits=st.booleans(),
    seed=st.integers(0, 2**16),
)
def test_a_layout_equals_the_plain_call(library, shape, k, from_logits, seed):
    rng, convert = np.random.default_rng(seed), converter(library)
    logits = rng.normal(size=(*shape, k)) * 2
    proba = expit(logits) if k == 1 else softmax(logits, axis=-1)
    y, weights = rng.integers(max(k, 2), size=shape), rng.random(shape)
    counts = rng.random(shape) < rng.choice([0.6, 1])
    counts.flat[0] = True
    labels = range(max(k, 2))
    expected = measure(y[counts], proba[counts], labels, weights[counts])

    scores = logits if from_logits else proba
    y[~counts], scores[~counts], weights[~counts] = -100, np.nan, np.nan
    axis = int(rng.integers(-len(shape) - 1, len(shape) + 1))
    scores = np.moveaxis(scores, -1, axis)
    if library != "numpy" or rng.random() < 0.5:
        scores = scores.copy()
    layout = {"from_logits": from_logits, "class_axis": axis, "ignore_label": -100}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_HOST_BLOCK_VALUES", 128)
        patch.setattr(axes, "_LARGE_PLANE", 2)
        found = measure(convert(y), convert(scores), labels, weights, **layout)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@given(st.integers(0, 2**16), st.sampled_from([(9, 2), (30, 4), (3, 5, 3)]))
@settings(max_examples=15)
def test_multilabel_pools_entries_and_goes_label_by_label(seed, shape):
    rng = np.random.default_rng(seed)
    logits, y = rng.normal(size=shape) * 2, rng.integers(2, size=shape)
    y[1:][rng.random(y[1:].shape) < 0.2] = -1
    p, counts = expit(logits), y >= 0
    logits[~counts] = np.nan
    layout = {"multilabel": True, "from_logits": True, "ignore_label": -1}
    by_label = [
        naive.ece(p[..., k][counts[..., k]], y[..., k][counts[..., k]])
        for k in range(shape[-1])
    ]
    found = sc.classwise_calibration_error(y, logits, average=None, **layout)
    np.testing.assert_allclose(found, by_label)
    pooled = {
        "ece": naive.ece(p[counts], y[counts]),
        "classwise_ece": np.mean(by_label),
        "brier": np.mean((p - y)[counts] ** 2),
        "nll": -np.mean(np.log(np.abs(1 - y - p)[counts])),
        "accuracy": np.mean(((p > 0.5) == y)[counts]),
    }
    stream = sc.CalibrationAccumulator(**layout).update(y[:1], logits[:1])
    assert stream.update(y[1:], logits[1:]).result() == pytest.approx(pooled)
    for name, metric in [
        ("ece", sc.expected_calibration_error),
        ("brier", sc.brier_loss),
        ("nll", sc.negative_log_likelihood),
    ]:
        assert metric(y, logits, **layout) == pytest.approx(pooled[name])


def test_real_diagnoses(real):
    data = real("ecg_multilabel")
    y, proba = data["y"], data["proba"]
    classwise = sc.classwise_calibration_error(y, proba, multilabel=True)
    assert round(classwise, 6) == 0.012113
    assert round(sc.brier_loss(y, proba, multilabel=True), 6) == 0.008414


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_a_label_that_is_always_ignored_has_no_error(strategy):
    y, proba = [[1, -1], [0, -1]], [[0.75, 0.5], [0.25, 0.5]]
    options = {"multilabel": True, "ignore_label": -1, "strategy": strategy}
    found = sc.classwise_calibration_error(y, proba, average=None, **options)
    np.testing.assert_array_equal(found, [0.25, np.nan])
    assert sc.classwise_calibration_error(y, proba, **options) == 0.25


@pytest.mark.parametrize("dtype", [bool, float, np.uint8])
def test_one_hot_labels_mean_their_argmax(dtype):
    rng = np.random.default_rng(0)
    y, proba = rng.integers(3, size=(4, 5)), rng.dirichlet([1] * 4, (4, 5))
    one_hot = np.eye(4, dtype=dtype)[y]
    expected = sc.brier_loss(y, proba)
    assert sc.brier_loss(one_hot, proba) == expected
    flat = one_hot.reshape(-1, 4), proba.reshape(-1, 4)
    assert sc.brier_loss(*flat, labels=list("dcba")) == expected
    swapped = one_hot.swapaxes(1, 2), proba.swapaxes(1, 2)
    assert sc.brier_loss(*swapped, class_axis=1) == pytest.approx(expected)
    ignoring = sc.brier_loss(y, proba, ignore_label=0)
    assert sc.brier_loss(one_hot, proba, ignore_label=0) == ignoring
    padded = np.where(y[..., None] == 0, -100, one_hot.astype(int))
    assert sc.brier_loss(padded, proba, ignore_label=-100) == ignoring


@pytest.mark.parametrize("multilabel", [False, True])
def test_frames_of_labels_and_scores_are_paired_by_name(multilabel):
    y = pd.DataFrame({"fraud": [0, 1], "ok": [1, 0]})
    proba = pd.DataFrame({"p_ok": [0.9, 0.2], "p_fraud": [0.1, 0.8]})
    assert sc.brier_loss(y, proba, multilabel=multilabel) == pytest.approx(0.025)


def test_a_channel_of_one_is_a_label_or_a_lone_score():
    y, logits = np.array([[[[0, 1]]]]), np.log([[[[1 / 3, 3]]]])
    layout = {"from_logits": True, "class_axis": 1}
    both = np.concatenate((0 * logits, logits), axis=1)
    for labels, scores in [(y, logits), (y[:, 0], logits), (y, both)]:
        assert sc.brier_loss(labels, scores, **layout) == pytest.approx(1 / 16)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nll_from_logits_is_exact_where_probabilities_underflow(dtype):
    def nll(y, logits, **options):
        logits = np.array(logits, dtype)
        return sc.negative_log_likelihood(y, logits, from_logits=True, **options)

    assert nll([0, 2], [[-2000, 0, -np.inf], [0, 0, 1000]]) == 1000
    assert nll([1, 0], [-900, 700]) == 800
    assert nll([1, 0], [-900, 700], pos_label=0) == 0
    assert nll([[1, 0]], [[-900, 700]], multilabel=True) == 800
    assert nll([0], [[-np.inf, 0]]) == sc.negative_log_likelihood([0], [[0, 1]])


def test_tied_logits_go_to_the_first_column():
    for k in (3, 60):
        options = {"from_logits": True, "labels": range(k)}
        assert sc.aurc([0], np.zeros((1, k)), **options) == 0
        assert sc.aurc([1], np.zeros((1, k)), **options) == 1


def test_a_networks_labels_are_column_numbers():
    logits = np.log(np.full((2, 5), 0.2))
    assert sc.brier_loss([2, 3], logits, from_logits=True) == pytest.approx(0.8)
    assert sc.brier_loss([[1, 4]], np.exp(logits)[None]) == pytest.approx(0.8)
    with pytest.raises(ValueError, match="ambiguous"):
        sc.brier_loss([1, 4], logits, from_logits=True)


def test_other_arguments_follow_the_rows():
    y, proba = [[0, 1, -100], [1, -100, -100]], np.full((2, 3, 2), 0.5)
    rows = check_predictions(y, proba, sample_weight=[2, 3], ignore_label=-100)
    assert rows.weights.tolist() == [2, 2, 3]
    assert rows.clusters.tolist() == [0, 0, 1]
    assert rows.per_row(np.arange(6).reshape(2, 3), "x").tolist() == [0, 1, 3]
    assert rows.per_row(pd.DataFrame({"a": [7, 8]}), "x")["a"].tolist() == [7, 7, 8]
    assert rows.with_clusters(["a", "a"]).clusters.tolist() == [0, 0, 0]
    with pytest.raises(ValueError, match=r"x must .* the labels' shape \(2, 3\)"):
        rows.per_row([1, 2, 3], "x")
    score = [[1, 3, np.nan], [2, np.nan, np.nan]]
    curve = sc.risk_coverage_curve(y, proba, confidence_score=score, ignore_label=-100)
    np.testing.assert_allclose(curve.risk, [1, 1, 2 / 3])
    right = [[1, 0, -100], [0, -100, -100]]
    assert sc.aurc(right, confidence_score=score, ignore_label=-100) == curve.aurc


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_scores_go_to_rows_and_back(axis):
    scores = np.random.default_rng(0).random((3, 4, 300))
    matrix = score_rows(scores, "X", class_axis=axis)
    flat = np.moveaxis(scores, axis, -1).reshape(matrix.shape)
    indices, order = np.array([11, 2, 2, 7]), np.array([2, 0])
    part = take(take(matrix, indices, axis=0), order, axis=1)
    np.testing.assert_array_equal(to_host(part), flat[indices][:, order])
    restored = restore_layout(to_host(matrix), scores.shape, class_axis=axis)
    np.testing.assert_array_equal(restored, scores)


MASKS, LOGITS = np.zeros((2, 4, 5), int), np.zeros((2, 3, 4, 5))
WITH_NAN = np.where(np.arange(5) == 3, np.nan, LOGITS)


@pytest.mark.parametrize(
    ("y", "scores", "layout", "message"),
    [
        (MASKS, LOGITS, {}, "class_axis=1"),
        (MASKS, np.zeros((2, 4, 5, 3)), {"class_axis": 1}, "class_axis=3"),
        ([0, 1, 1], np.eye(2)[[0, 1, 1]].T, {}, "class_axis=0"),
        (MASKS, LOGITS, {"class_axis": 4}, "no class_axis=4"),
        (MASKS, LOGITS, {"class_axis": 1.0}, "integer"),
        (MASKS[:1], LOGITS, {"class_axis": 1}, r"shape \(2, 4, 5\)"),
        (MASKS, LOGITS - 1, {"class_axis": 1}, "from_logits=True"),
        (MASKS, LOGITS, {"class_axis": 1, "ignore_label": 0}, "Every label"),
        (MASKS, LOGITS, {"ignore_label": [0, 1]}, "one label"),
        (MASKS, LOGITS, {"from_logits": "yes"}, "True or False"),
        (MASKS, WITH_NAN, {"class_axis": 1, "from_logits": True}, r"row \(0, 0, 3\)"),
        ([9, 0, 1], [0.5, 0.5, np.nan], {"ignore_label": 9}, "row 2 holds NaN"),
        (MASKS, MASKS * 0.5, {}, "multilabel=True"),
        (MASKS, LOGITS, {"multilabel": True}, "one value for each label"),
        ([[0, 255]], [[0.1, 0.2]], {"multilabel": True}, "ignore_label"),
        ([[0, 1]], [[0.1, 0.2]], {"multilabel": True, "pos_label": 0}, "pos_label"),
        ([[0, 1]], [[0.1, 0.2]], {"multilabel": True, "labels": ["a"]}, "2 labels"),
    ],
)
def test_refusals_name_the_cause(y, scores, layout, message):
    with pytest.raises(ValueError, match=message):
        sc.brier_loss(y, scores, **layout)


def test_a_misspelled_keyword_is_refused():
    with pytest.raises(TypeError, match="ignore_index"):
        sc.brier_loss([0, 1], [0.5, 0.5], ignore_index=0)


@pytest.mark.parametrize(
    ("shape", "axis", "view"),
    [((8, 19, 256, 256), 1, np.s_[:]), ((4, 129, 20_000), 2, np.s_[:, :-1])],
)
def test_no_copy_of_the_logits_is_made(shape, axis, view, monkeypatch):
    monkeypatch.setattr(blocks, "_allowed_threads", lambda: 2)
    logits = np.zeros(shape, np.float32)[view]
    y = np.random.default_rng(0).integers(-1, 19, np.delete(logits.shape, axis))
    layout = {"from_logits": True, "class_axis": axis, "ignore_label": -1}
    tracemalloc.start()
    try:
        sc.expected_calibration_error(y, logits, **layout)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= logits.nbytes / 4


def test_log_probabilities_are_not_taken_for_margins():
    y, proba = make_proba(500, 2)
    with pytest.raises(ValueError, match="apply exp"):
        sc.brier_loss(y, np.log(proba[:, 1]), from_logits=True)
    rare = np.random.default_rng(0).normal(-5, 1, 500)
    expected = sc.brier_loss(y, expit(rare))
    assert sc.brier_loss(y, rare, from_logits=True) == pytest.approx(expected)


def test_probabilities_are_not_taken_for_logits():
    y, proba = make_proba(30, 3)
    with pytest.raises(ValueError, match="Leave out from_logits"):
        sc.brier_loss(y, proba, from_logits=True)
    assert sc.brier_loss([1], [[0, 1]], from_logits=True) == pytest.approx(
        expit(-1) ** 2
    )


@pytest.mark.parametrize(
    "y",
    [[0, np.nan, 1], pd.Series(["a", None, "b"], dtype="string"), ["a", None, "b"]],
)
@pytest.mark.parametrize("missing", [np.nan, pd.NA])
def test_missing_labels_can_be_ignored(y, missing):
    assert sc.brier_loss(y, [[1, 0], [9, 9], [0, 1]], ignore_label=missing) == 0


@pytest.mark.parametrize("multilabel", [False, True])
def test_indicators_may_be_sparse_or_name_their_columns(multilabel):
    assert sc.brier_loss(csr_array(np.eye(2)), np.eye(2), multilabel=multilabel) == 0
    y = pd.get_dummies(["ok", "fraud"])
    with pytest.raises(ValueError, match="contradicts"):
        sc.brier_loss(y, np.eye(2), labels=["ok", "fraud"], multilabel=multilabel)


def test_a_label_that_is_always_ignored_does_not_stop_the_report():
    y, proba = [[1, -1], [0, -1]], [[0.6, 0.5], [0.3, 0.5]]
    report = sc.calibration_report(y, proba, multilabel=True, ignore_label=-1)
    assert report.to_dict()["brier"]["estimate"] == pytest.approx(0.125)


@pytest.mark.parametrize("shape", [(40,), (10, 4)])
def test_lone_probabilities_are_not_taken_for_logits(shape):
    proba = np.random.default_rng(0).random(shape)
    with pytest.raises(ValueError, match="Leave out from_logits"):
        sc.brier_loss(proba > 0.5, proba, from_logits=True, multilabel=len(shape) > 1)


def test_errors_name_a_remedy_that_works():
    with pytest.raises(TypeError, match="Did you mean 'clusters'"):
        sc.calibration_report([0, 1], [0.5, 0.5], cluster=[0, 1])
    with pytest.raises(ValueError, match="encoded differently"):
        sc.brier_loss(["a", "b"], np.eye(2), labels=[0, 1])
    with pytest.raises(ValueError, match=r"'Unnamed: 0'.*Drop it"):
        sc.brier_loss([0, 1], pd.DataFrame(np.eye(2)).reset_index(names="Unnamed: 0"))
    with pytest.raises(ValueError, match=r"range\(n_classes\)"):
        sc.CalibrationAccumulator()
