"""Columns go by their names, and rows are not paired against their index."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sklearn_calib as sc
from sklearn_calib._inputs.names import column_order

#: The first row is of the first column's class, so the Brier score is 0.025.
P = np.array([[0.9, 0.1], [0.2, 0.8]])
Y = ["ok", "fraud"]


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def frame(request):
    make = {"pandas": pd.DataFrame, "polars": pl.DataFrame}.get(request.param)
    make = make or pytest.importorskip("pyarrow").table
    return lambda names, values=P: make(dict(zip(names, values.T, strict=True)))


@pytest.mark.parametrize(
    ("y", "names"),
    [
        (Y, Y),
        (Y, ["p_ok", "p_fraud"]),
        (Y, [".pred_ok", ".pred_fraud"]),
        (Y, ["OK", "FRAUD"]),
        (Y, ["ok_score", "fraud_score"]),
        (Y, ["P(Ok)", "P(Fraud)"]),
        (["cat", "car"], ["pcat", "pcar"]),
        (["spam mail", "not spam"], ["spam.mail", "not.spam"]),
        (["a", "A"], ["p_a", "p_A"]),
        (["A-", "A+"], ["p_A-", "p_A+"]),
        (["class_b", "class_a"], ["b", "a"]),
        ([1.0, 0.0], ["1", "0"]),
        ([1, 0], ["prob_1.0", "prob_0.0"]),
        ([1, -1], ["p_1", "p_-1"]),
        ([11, 10], ["p11", "p10"]),
        ([True, False], ["true", "false"]),
        ([True, False], ["p_TRUE", "p_FALSE"]),
        ([True, False], ["1", "0"]),
        (["fraud", "ok"], ["left", "right"]),
        ([0, 1], ["V1", "V2"]),
    ],
)
def test_columns_go_by_name(frame, y, names):
    assert sc.brier_loss(y, frame(names)) == pytest.approx(0.025)


def test_the_order_of_named_columns_does_not_choose_the_positive_class(frame):
    assert sc.reliability_curve([1, 0], frame(["p1", "p0"])).pos_label == 1


def test_names_supply_the_classes_that_the_labels_lack(frame):
    assert sc.brier_loss([1, 1], frame(["1", "0"])) == pytest.approx(0.325)
    assert sc.brier_loss([1, 1], frame(["p1", "p0"])) == pytest.approx(0.325)
    assert sc.brier_loss(["ok", "ok"], frame(["p_ok", "p_bad"])) == pytest.approx(0.325)
    three = frame(["p_c", "p_b", "p_a"], np.eye(3)[[0, 2]])
    assert sc.brier_loss(["c", "a"], three) == 0
    with pytest.raises(ValueError, match="ambiguous"):
        sc.brier_loss([1, 2], frame(["p_1", "p_2", "p_3"], np.eye(3)[1:]))


@pytest.mark.parametrize("default", [pd.DataFrame, pl.DataFrame])
def test_default_column_numbers_are_no_names(default):
    assert sc.brier_loss([1, 0], default(P), labels=[1, 0]) == pytest.approx(0.025)


@pytest.mark.parametrize("names", [["p_ok", "p_fraud"], ["ok", "fraudulent"]])
def test_names_that_contradict_labels_are_refused(frame, names):
    labels, proba = ["fraud", "ok"], frame(names)
    for call in (
        lambda: sc.brier_loss(Y, proba, labels=labels),
        lambda: sc.CalibrationAccumulator(labels).update(Y, proba),
        lambda: sc.compare_calibration(Y, P, proba, labels=labels),
    ):
        with pytest.raises(ValueError, match="contradicts"):
            call()
    assert sc.brier_loss(Y, proba, labels=Y) == pytest.approx(0.025)


def test_booleans_and_record_batches_are_names():
    with pytest.raises(ValueError, match="contradicts"):
        sc.brier_loss([0, 1], pd.DataFrame(P, columns=[False, True]), labels=[1, 0])
    batch = pytest.importorskip("pyarrow").record_batch(dict(zip(Y, P.T, strict=True)))
    assert sc.brier_loss(Y, batch) == pytest.approx(0.025)


def test_a_column_named_for_another_class_is_not_taken_by_position(frame):
    with pytest.raises(ValueError, match="Pass labels"):
        sc.brier_loss(Y, frame(["p_ok", "p_other"]))


def test_the_order_of_a_later_frame(frame):
    wanted, values = ["p_a", "p_b", "p_c"], np.eye(3)
    for names in (["p_c", "p_a", "p_b"], ["C", "A", "B"], ["q_c", "q_a", "q_b"]):
        assert column_order(frame(names, values), wanted).tolist() == [1, 2, 0]
    assert column_order(frame(wanted, values), wanted) is None
    assert column_order(values, wanted) is None


@pytest.mark.parametrize("index", [[0, 1], [7, 3], ["a", "b"], [(1, 2), (0, 5)]])
def test_a_shuffled_index_is_refused(index):
    y = pd.Series([0, 1], index=pd.Index(index))
    proba = pd.DataFrame(P, index=y.index)
    for shuffled in (proba.iloc[::-1], proba[1].iloc[::-1]):
        with pytest.raises(ValueError, match=r"loc\[y_true.index\].*reset_index"):
            sc.brier_loss(y, shuffled)
    with pytest.raises(ValueError, match="sample_weight has the index"):
        sc.brier_loss(y, proba, sample_weight=proba[0].iloc[::-1])
    assert sc.brier_loss(y, proba) == pytest.approx(0.025)


@pytest.mark.parametrize("index", [None, [5, 6]])
def test_a_new_frames_index_says_nothing(index):
    y = pd.Series([0, 1], index=[1, 0])
    assert sc.brier_loss(y, pd.DataFrame(P, index=index)) == pytest.approx(0.025)


@pytest.mark.parametrize(
    ("columns", "y"),
    [
        (["pSpam", "pNotSpam"], ["spam", "not spam"]),
        (["p_ok", "p_fraud"], ["__label__ok", "__label__fraud"]),
        (["p_>50k", "p_<=50k"], [">50K", "<=50K"]),
    ],
)
def test_more_spellings(columns, y):
    proba = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]], columns=columns)
    assert sc.brier_loss(y, proba) == pytest.approx(0.025)


def test_numbered_names_that_sort_otherwise_are_ambiguous():
    with pytest.raises(ValueError, match="labels="):
        sc.brier_loss([f"LABEL_{k}" for k in range(12)], np.eye(12))
