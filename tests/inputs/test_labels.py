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


@pytest.mark.parametrize("pad", [-100, 255, -100.0, -9, 999])
def test_padding_does_not_become_a_class(pad):
    y, proba = [0, 1, pad], np.eye(3) * 0.85 + 0.05
    for options in ({}, {"labels": range(3)}):
        with pytest.raises(ValueError, match="ignore_label"):
            negative_log_likelihood(y, proba, **options)
    loss = negative_log_likelihood(y, proba, ignore_label=pad)
    assert loss == pytest.approx(-np.log(0.9))
    assert negative_log_likelihood(y, proba, labels=y) == pytest.approx(loss)


@pytest.mark.parametrize("y", [[-1, 0, 1], [1, 2, 3], [1, 2, 5], [-1, 1], [0, 100]])
def test_ordinary_numbers_are_not_taken_for_padding(y):
    assert brier_loss(y, np.eye(len(y))) == 0


@pytest.mark.parametrize("numbers", [range(12), [-2, -1, 3], [9.5, 10.5]])
def test_numbers_as_text_need_labels(numbers):
    y = [str(number) for number in numbers]
    with pytest.raises(ValueError, match=rf"labels=\['{y[0]}', '{y[1]}'"):
        brier_loss(y, np.eye(len(y)))
    assert brier_loss(y, np.eye(len(y)), labels=y) == 0
    assert brier_loss(y, pd.DataFrame(np.eye(len(y)), columns=y)) == 0


@pytest.mark.parametrize("options", [{}, {"labels": [0, 1]}, {"multilabel": True}])
@pytest.mark.parametrize("y", [[0, 1, 0.5, 1], [1, 1, 0.25, 0.5]])
def test_a_tie_is_named(y, options):
    with pytest.raises(ValueError, match=r"row 2.*drop the row.*half-weight"):
        brier_loss(y, [0.1, 0.9, 0.5, 0.7], **options)


def test_arrow_labels_and_their_nulls():
    pa = pytest.importorskip("pyarrow")
    for make in (
        pa.array,
        lambda y: pa.chunked_array([y]),
        lambda y: pa.chunked_array([y]).dictionary_encode(),
        lambda y: pa.table({"y": pa.array(y).dictionary_encode()}),
        lambda y: pd.Series(y, dtype=pd.ArrowDtype(pa.string())),
    ):
        assert brier_loss(make(["b", "a", "b"]), np.eye(2)[[1, 0, 1]]) == 0
        with pytest.raises(ValueError, match=r"missing value.* row 1"):
            brier_loss(make(["b", None, "a"]), np.eye(2)[[1, 0, 0]])


@pytest.mark.parametrize("options", [{}, {"labels": [0, 1]}])
def test_a_masked_label_is_missing(options):
    y, proba = np.ma.masked_array([0, 1, 1], [0, 1, 0]), [0, 1, 1]
    with pytest.raises(ValueError, match=r"missing value.* row 1"):
        brier_loss(y, proba, **options)
    assert brier_loss(y[::2], proba[::2], **options) == 0


def test_more_objects_than_a_byte_can_number():
    y = [f"class {number:03}" for number in range(300)]
    assert brier_loss(y[::-1], np.eye(300)[::-1]) == 0
