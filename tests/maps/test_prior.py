import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import sklearn_calib as sc
from tests.synthetic import make_logits

LOGITS = sc.PrecomputedClassifier("logits")
PROBA = np.array([[0.5, 0.25, 0.25], [0.0, 0.5, 0.5]])
OLD, NEW = {"b": 0.25, "c": 0.25, "a": 0.5}, {"c": 0.7, "a": 0.1, "b": 0.2}
ADJUSTED = [[0.1, 0.2, 0.7], [0, 2 / 9, 7 / 9]]
scalers = pytest.mark.parametrize(
    "scaler", [sc.VectorScaler, sc.MatrixScaler, sc.SplineScaler]
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, NEW),
        (pd.Series(OLD), pd.Series(NEW)),
        ([0.5, 0.25, 0.25], NEW),
        (np.array([0.5, 0.25, 0.25]), (0.1, 0.2, 0.7)),
    ],
)
def test_adjusting_by_hand(old, new):
    assert_allclose(sc.adjust_prior(PROBA, old=old, new=new), ADJUSTED)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_columns_name_the_classes(frame):
    table = frame(dict(zip("cba", PROBA.T[::-1], strict=True)))
    assert_allclose(sc.adjust_prior(table, old=OLD, new=NEW)[:, ::-1], ADJUSTED)


def test_one_column_is_the_positive_class():
    p = np.array([0, 0.5, 0.9, 1])
    adjusted = sc.adjust_prior(p, old=0.5, new=0.1)
    assert_allclose(adjusted, [0, 0.1, 0.5, 1])
    assert_allclose(sc.adjust_prior(adjusted, old=0.1, new=[0.5, 0.5]), p)
    assert_allclose(sc.adjust_prior(np.c_[1 - p, p], old=0.5, new=0.1)[:, 1], adjusted)


def test_a_tensor_stays_a_tensor():
    torch = pytest.importorskip("torch")
    adjusted = sc.adjust_prior(torch.tensor(PROBA).float(), old=OLD, new=NEW)
    assert adjusted.dtype == torch.float32
    assert_allclose(adjusted.numpy(), ADJUSTED, rtol=1e-6)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (0.3, "each of the 3 classes; got one number"),
        ([0.5, 0.5], "each of the 3 classes; got 2"),
        ([10, 20, 70], "with a sum of 1"),
        ([0, 0.3, 0.7], "above 0"),
        ([np.nan, 0.3, 0.7], "above 0"),
        ({"a": 0.1, "b": 0.2, "d": 0.7}, "no share for the class 'c'"),
        ("balanced", "real numbers"),
    ],
)
def test_bad_shares_are_named(new, message):
    y, logits = make_logits(60, 3)
    with pytest.raises(ValueError, match=f"new .*{message}"):
        sc.adjust_prior(PROBA, old=OLD, new=new)
    with pytest.raises(ValueError, match=f"prior .*{message}"):
        sc.SplineScaler(LOGITS, prior=new).fit(logits, np.array(list("abc"))[y])


@scalers
@pytest.mark.parametrize("prior", [0.02, {1: 0.02, 0: 0.98}, [0.1, 0.2, 0.7]])
def test_a_scalers_prior_is_the_same_correction(scaler, prior):
    y, logits = make_logits(500, 3 if isinstance(prior, list) else 2)
    weights = np.where(y == 0, 2.0, 1.0)
    plain, moved = (
        scaler(LOGITS, prior=p).fit(logits, y, weights).predict_proba(logits)
        for p in (None, prior)
    )
    old = np.bincount(y, weights) / weights.sum()
    assert_allclose(moved, sc.adjust_prior(plain, old=old, new=prior), atol=1e-9)


@scalers
def test_a_class_that_the_rows_lack_is_not_moved(scaler):
    y, logits = make_logits(600, 3)
    saved = sc.PrecomputedClassifier("logits", classes=range(3))
    prior = np.append(np.bincount(y)[:2] / np.sum(y < 2) * 0.9, 0.1)
    plain, moved = (
        scaler(saved, prior=p).fit(logits[y < 2], y[y < 2]).predict_proba(logits)
        for p in (None, prior)
    )
    assert_allclose(moved, plain)


@pytest.mark.parametrize("k", [2, 3])
def test_a_prior_with_kept_predictions_suits_the_new_shares(k):
    y, logits = make_logits(4000, k)
    prior = softmax(2.0 * np.arange(k))
    weights = (prior / np.bincount(y))[y]
    plain, moved = (
        sc.nll_scorer(
            sc.SplineScaler(LOGITS, keep_predictions=True, prior=p).fit(logits, y),
            logits,
            y,
            sample_weight=weights,
        )
        for p in (None, prior)
    )
    assert moved > plain


def test_one_number_does_not_say_which_string_label_it_is_for():
    saved = sc.PrecomputedClassifier("logits", classes=["paid", "default"])
    with pytest.raises(ValueError, match=r"which of .*Pass a dict"):
        sc.SplineScaler(saved, prior=0.03).fit([-1, 2, 1, -2], ["paid", "default"] * 2)


@pytest.mark.parametrize(
    ("columns", "keys"),
    [(["p_ok", "p_fraud"], ["ok", "fraud"]), (["1", "0"], [1, 0]), ([1, 0], [1, 0])],
)
def test_adjusting_a_frame_goes_by_its_names(columns, keys):
    proba = pd.DataFrame([[0.9, 0.1]], columns=columns)
    new = dict(zip(keys, [0.98, 0.02], strict=True))
    adjusted = sc.adjust_prior(proba, old=dict.fromkeys(keys, 0.5), new=new)
    assert adjusted[0, 1] == pytest.approx(0.002 / 0.884)


def test_adjusting_pixels_from_logits():
    logits, shares = np.random.default_rng(0).normal(size=(2, 3, 4, 5)), [0.2, 0.3, 0.5]
    adjusted = sc.adjust_prior(
        logits, old=[1 / 3] * 3, new=shares, from_logits=True, class_axis=1
    )
    expected = np.exp(logits) * np.reshape(shares, (3, 1, 1))
    np.testing.assert_allclose(adjusted, expected / expected.sum(1, keepdims=True))
