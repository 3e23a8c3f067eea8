import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_calib import (
    brier_loss,
    expected_calibration_error,
    negative_log_likelihood,
)
from tests.synthetic import make_proba

NAMES = np.array(["ant", "bee", "cat"])
FORMS = {
    "from one": lambda y: y + 1,
    "sparse numbers": lambda y: y * 10**12 - 5,
    "gaps": lambda y: y * 3,
    "int8": lambda y: (y * 127 - 127).astype(np.int8),
    "uint64": lambda y: y.astype(np.uint64) + 7,
    "floats": lambda y: y.astype(np.float32),
    "column": lambda y: y[:, None],
    "strings": lambda y: NAMES[y],
    "objects": lambda y: NAMES[y].astype(object),
    "list": lambda y: NAMES[y].tolist(),
    "series without row 0": lambda y: pd.Series(NAMES[y], index=np.arange(len(y)) + 5),
    "nullable": lambda y: pd.Series(y, dtype="Int64"),
    "frame": lambda y: pd.DataFrame({"y": NAMES[y]}),
    "categorical": lambda y: pd.Categorical(NAMES[y], ["cat", "unused", "bee", "ant"]),
    "polars": lambda y: pl.Series(NAMES[y]),
    "polars numbers": lambda y: pl.Series(y),
    "polars categorical": lambda y: pl.Series(NAMES[y], dtype=pl.Categorical),
    "polars enum": lambda y: pl.Series(NAMES[y], dtype=pl.Enum(NAMES[::-1].tolist())),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_labels_gives_the_same_result(form):
    y, proba = make_proba(5000, 3)
    assert negative_log_likelihood(FORMS[form](y), proba) == negative_log_likelihood(
        y, proba
    )


def test_a_rare_label_among_many_rows_is_found():
    y = np.array(["b", "c"] * 5000)
    y[777] = "a"
    assert (
        negative_log_likelihood(y, np.eye(3)[np.searchsorted(["a", "b", "c"], y)]) == 0
    )


def test_labels_name_the_columns_in_the_order_given():
    loss = negative_log_likelihood(
        ["z", "a"], [[0.8, 0.2], [0.3, 0.7]], labels=["z", "a"]
    )
    assert loss == pytest.approx(0.28991, abs=1e-5)


def test_a_missing_class_needs_labels():
    proba = np.eye(3)[[0, 1, 2, 0]] * 0.7 + 0.1
    assert expected_calibration_error(
        [0, 1, 1, 1], proba, labels=[0, 1, 2]
    ) == pytest.approx(0.3)
    with pytest.raises(ValueError, match=r"labels=\[0, 1, 2\]"):
        expected_calibration_error([0, 1, 1, 1], proba)


@pytest.mark.parametrize("dtype", [int, float, object])
def test_both_ends_make_labels_column_numbers(dtype):
    assert brier_loss(np.array([0, 2], dtype), [[1, 0, 0], [0, 0, 1]]) == 0


@pytest.mark.parametrize("proba", [[0.75], [[0.75]], [[0.25, 0.75]]])
@pytest.mark.parametrize(
    ("label", "miss"), [(1, 0.25), (True, 0.25), (0, 0.75), (-1, 0.75), (False, 0.75)]
)
def test_a_lone_label_of_two(label, miss, proba):
    assert brier_loss([label], proba) == miss**2


@pytest.mark.parametrize(
    ("y", "options", "miss"),
    [
        (["fraud"], {"pos_label": "fraud"}, 0.25),
        (["ok"], {"pos_label": "fraud"}, 0.75),
        (["fraud"], {"labels": ["ok", "fraud"]}, 0.25),
        ([0], {"pos_label": 0}, 0.25),
        ([1], {"pos_label": 0}, 0.75),
        ([2], {"pos_label": 2}, 0.25),
    ],
)
def test_one_column_is_the_positive_class(y, options, miss):
    assert negative_log_likelihood(y, [0.75], **options) == pytest.approx(
        -np.log(1 - miss)
    )


def test_rows_of_weight_zero_still_name_a_class():
    assert brier_loss(["a", "b", "c"], np.eye(3), sample_weight=[1, 0, 1]) == 0


@pytest.mark.parametrize(
    ("y", "proba", "options", "message"),
    [
        (["fraud", "ok"], [0.9, 0.1], {}, "pos_label"),
        ([2, 2], [0.9, 0.1], {}, "labels="),
        (["a", "a"], np.eye(2), {}, "labels="),
        ([1, 2], np.eye(3)[1:], {}, "labels="),
        ([0, 1, 2], [0.1, 0.2, 0.3], {}, "3 classes"),
        ([0, 1], [0.1, 0.2], {"pos_label": 5}, "pos_label=5"),
        ([1, 1], [0.1, 0.2], {"pos_label": "1"}, "type"),
        ([0, 3], [0.1, 0.2], {"labels": [0, 1]}, "Row 1 has the label 3"),
        ([0, 1], [0.1, 0.2], {"labels": [0, 1, 2]}, "names 3 classes"),
        ([0, 1], [0.1, 0.2], {"labels": [1, 1]}, "twice"),
        ([0, 1], [0.1, 0.2], {"labels": [1]}, "at least two"),
        ([0.2, 0.8], [0, 1], {}, "swapped"),
        ([0, np.nan], [0.1, 0.2], {}, "missing value.* row 1"),
        (["a", np.nan], np.eye(2), {}, "missing value.* row 1"),
        (["a", None], np.eye(2), {}, "missing value.* row 1"),
        (
            pd.Series(["a", pd.NA], dtype="string"),
            np.eye(2),
            {},
            "missing value.* row 1",
        ),
        (pd.Categorical(["a", None]), np.eye(2), {}, "missing value.* row 1"),
        (pl.Series(["a", None]), np.eye(2), {}, "missing value.* row 1"),
        (pl.Series(["a", None] * 3000), np.ones(6000), {}, "missing value.* row 1"),
        (["a", 1], np.eye(2), {}, "mixes types"),
        (np.ones((2, 2)), np.eye(2), {}, "multilabel"),
        ([0, 1, 1], [0.1, 0.2], {}, "3 labels, and 2 rows"),
        ([], [0.1], {}, "empty"),
        (None, [0.1], {}, "one label in each row"),
    ],
)
def test_refusals_name_the_cause(y, proba, options, message):
    with pytest.raises(ValueError, match=message):
        brier_loss(y, proba, **options)
