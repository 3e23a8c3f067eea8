from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_calib._inputs.arguments import check_predictions

ROWS = check_predictions([0, 1, 0, 1], [0.5] * 4)
COLUMNS = {"sex": ["m", "f", "m", "f"], "site": [2, 1, 2, 2]}
PAIRS = list(zip(*COLUMNS.values(), strict=True))
DAYS = [datetime(2024, 3, day, tzinfo=ZoneInfo("Asia/Tokyo")) for day in (2, 1, 2, 1)]


def named(groups, rows=ROWS):
    names, codes = rows.groups(groups, "groups")
    return names, codes.tolist()


@pytest.mark.parametrize(
    "groups",
    [
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        PAIRS,
        np.array(PAIRS),
        pd.Series(PAIRS),
        pd.MultiIndex.from_tuples(PAIRS),
    ],
)
def test_each_combination_is_a_group(groups):
    assert named(groups) == (["f, 1", "f, 2", "m, 2"], [2, 0, 2, 1])


@pytest.mark.parametrize(
    ("groups", "name"),
    [
        (["a", None, "a", np.nan], "a"),
        ([1.5, np.nan, 1.5, np.nan], 1.5),
        (np.ma.masked_equal([1, 0, 1, 0], 0), 1),
        (pd.Series(["a", None, "a", None], dtype="category"), "a"),
        (pd.Series(["a", None, "a", None], dtype="string"), "a"),
        (pl.Series(["a", None, "a", None]), "a"),
        (pd.to_datetime(["2024-03-01", None, "2024-03-01", None]), "2024-03-01"),
    ],
)
def test_missing_is_a_group(groups, name):
    assert named(groups) == ([name, "missing"], [0, 1, 0, 1])


def test_missing_is_kept_apart_from_the_word():
    assert named(["missing", None, "a", "a"])[0] == ["a", "missing", "missing value"]
    assert named([("a", 1), ("a", None)] * 2)[0] == ["a, 1", "a, missing"]


@pytest.mark.parametrize("make", [list, pd.Series, pd.Index, pl.Series, pl.DataFrame])
def test_dates_are_local(make):
    assert named(make(DAYS)) == (["2024-03-01", "2024-03-02"], [1, 0, 1, 0])


def test_groups_of_ignored_rows_are_left_out():
    y, proba = [[0, 9], [1, 1], [9, 9]], np.full((3, 2, 2), 0.5)
    rows = check_predictions(y, proba, ignore_label=9)
    assert named(["b", "a", "c"], rows) == (["a", "b"], [1, 0, 0])
    assert named([[5, 6], [7, 5], [8, 8]], rows) == ([5, 7], [0, 1, 0])


@pytest.mark.parametrize("groups", [[], [1, 2], "site", np.zeros((4, 2, 2))])
def test_groups_of_another_shape_are_refused(groups):
    with pytest.raises(ValueError, match="groups must"):
        named(groups)


def test_intervals_lose_their_rounding_error():
    groups = pd.cut([1, 3, 1, 3], pd.IntervalIndex.from_breaks([0.1 + 0.2, 2, 4]))
    assert named(groups)[0] == ["(0.3, 2.0]", "(2.0, 4.0]"]
