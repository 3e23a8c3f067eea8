"""Tables of features, from any library, are read alike."""

import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_matrix

from sklearn_calib._inputs.features import as_matrix, learn_features, read_feature
from sklearn_calib._inputs.table import Table

DAY = 86_400
COLUMNS = {
    "site": ["east", "west", None, "east"],
    "age": [61, None, 20, 35],
    "dose": [0.5, np.inf, None, 1.5],
    "smoker": [True, False, False, None],
    "seen": [datetime.date(1970, 1, day) for day in (1, 2, 3)] + [None],
    "stay": [datetime.timedelta(hours=hours) for hours in (12, 24, 0)] + [None],
}
KINDS = ["category", "number", "number", "category", "date", "duration"]
VALUES = [
    [0, 61, 0.5, 1, 0, 0.5],
    [1, np.nan, np.inf, 0, DAY, 1],
    [np.nan, 20, np.nan, 0, 2 * DAY, 0],
    [0, 35, 1.5, np.nan, np.nan, np.nan],
]


def arrow(columns):
    return pytest.importorskip("pyarrow").table(columns)


def arrow_dictionary(columns):
    table = arrow(columns)
    return table.set_column(0, "site", table["site"].dictionary_encode())


TABLES = {
    "pandas": pd.DataFrame,
    "pandas, objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas, categorical": lambda columns: pd.DataFrame(columns).astype(
        {"site": pd.CategoricalDtype(["unused", "west", "east"])}
    ),
    "pandas on Arrow": lambda c: arrow(c).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars, categorical": lambda c: pl.DataFrame(c).cast({"site": pl.Categorical}),
    "Arrow": arrow,
    "Arrow, dictionary": arrow_dictionary,
    "objects": lambda columns: np.array(list(columns.values()), object).T,
    "lists": lambda columns: list(zip(*columns.values(), strict=True)),
}


def learn(X, wanted=None):
    return learn_features(Table(X), wanted)[0]


def read(X, features):
    return as_matrix([read_feature(Table(X), feature) for feature in features])


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # In pandas.
@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_every_library_gives_the_same_numbers(make):
    many = {name: column * 10 for name, column in COLUMNS.items()}
    features, values = learn_features(Table(make(many)))
    assert [feature["kind"] for feature in features] == KINDS
    assert features[0]["categories"] == ["east", "west"]
    assert_array_equal(as_matrix(values), VALUES * 10)
    assert_array_equal(read(make(COLUMNS), learn(pl.DataFrame(many))), VALUES)
    assert json.loads(json.dumps(features)) == features


def test_rare_and_unseen_categories_are_one_more_category():
    features = learn(pd.DataFrame({"site": ["b"] * 10 + ["a"] * 2000 + ["rare"] * 9}))
    new = pl.DataFrame({"site": ["unseen", "b", "rare", "a", None]})
    assert_array_equal(read(new, features)[:, 0], [2, 1, 2, 0, np.nan])


def test_identifiers_are_not_remembered():
    names = [f"patient {i}" for i in range(3000)]
    X = pd.DataFrame({"record": names, "zip": names[:300] * 10})
    features, values = learn_features(Table(X))
    assert [len(feature["categories"]) for feature in features] == [0, 250]
    assert not values[0].any()


def test_columns_are_found_by_name_or_else_by_position():
    X = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    features = learn(X)
    assert_array_equal(read(X.assign(c=0)[["c", "b", "a"]], features), X)
    assert_array_equal(read(X.to_numpy(), features), X)
    assert_array_equal(read(X, learn(X.to_numpy())), X)
    numbered = pd.DataFrame(X.to_numpy())
    assert_array_equal(read(numbered[[1, 0]], learn(numbered)), X)
    with pytest.raises(ValueError, match="no column 'b'"):
        read(X[["a"]], features)
    with pytest.raises(ValueError, match=r"has 3 columns, but .* had 2"):
        read(np.ones((2, 3)), features)


@pytest.mark.parametrize(
    "wanted",
    [["a", "c"], [0, -1], np.array([True, False, True]), pd.Index(["a", "c", "a"])],
)
def test_columns_are_chosen_by_name_position_or_mask(wanted):
    X = pd.DataFrame({"a": [1], "b": [[2]], "c": [3]})
    assert [feature["name"] for feature in learn(X, wanted)] == ["a", "c"]


def test_codes_and_numbers_stand_for_each_other():
    coded = pd.DataFrame({"ward": pd.Categorical([7, 3, 3] * 10), "ill": [True] * 30})
    new = np.array([[3, 1], [7, 0], [5, np.nan]])
    assert_array_equal(read(new, learn(coded)), [[0, 0], [1, 1], [2, np.nan]])
    assert_array_equal(read(coded[:2], learn(new)), [[7, 1], [3, 1]])


def test_a_column_of_another_kind_is_refused_unless_it_is_empty():
    numbers, texts = pd.DataFrame({"a": [1.5] * 10}), pd.DataFrame({"a": ["x"] * 10})
    for old, new in (numbers, texts), (texts, numbers):
        with pytest.raises(ValueError, match=r"column 'a' of X is a \w+, but was a"):
            read(new, learn(old))
        for empty in None, np.nan:
            assert np.isnan(read(pd.DataFrame({"a": [empty]}), learn(old))).all()


def test_categories_of_other_types_are_kept_as_text():
    days, bands = pd.to_datetime(["2020-01-04"] * 10), pd.cut([25] * 10, [20, 30])
    X = pd.DataFrame({"day": pd.Categorical(days), "band": bands})
    categories = [feature["categories"] for feature in learn(X)]
    assert categories == [["2020-01-04 00:00:00"], ["(20, 30]"]]


def test_times_are_those_of_the_local_clock():
    X = pd.DataFrame({"at": [pd.Timestamp("1970-01-02 01:00", tz="Asia/Tokyo")]})
    for table in X, X.astype(object):
        assert learn_features(Table(table))[1] == [DAY + 3600]


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (np.array([["a", "1.5"]] * 10), [[0, 1.5]] * 10),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), [[1, np.nan]]),
        (csr_matrix([[0, 2.0]]), [[0, 2]]),
        (pl.DataFrame({"price": [Decimal("1.25"), None]}), [[1.25], [np.nan]]),
        (pd.Series([3, 4], name="age"), [[3], [4]]),
        (pd.Series([3, 4]), [[3], [4]]),
        (np.array([3, 4]), [[3], [4]]),
        (pd.Series([True] * 11 + [False] * 10), [[0]] * 11 + [[1]] * 10),
        ([[1]] * 11 + [["?"]] * 10, [[0]] * 11 + [[1]] * 10),
    ],
)
def test_other_tables(X, expected):
    assert_array_equal(as_matrix(learn_features(Table(X))[1]), expected)


@pytest.mark.parametrize(
    "X",
    [
        ["a text", "another"],
        pd.Series(["a text", "another"]),
        np.zeros((2, 8, 8)),
        [{"age": 1}, {"age": 2}],
        [[1, 2], [3]],
        pd.DataFrame({"tokens": [[1, 2], [3]]}),
        pd.DataFrame({"image": [np.zeros(2), np.zeros(2)]}),
        pl.DataFrame({"tokens": [[1, 2], [3, 4]]}),
        np.ones((2, 2), complex),
        pl.LazyFrame({"age": [1]}),
        None,
    ],
)
def test_what_is_no_table_is_refused(X):
    with pytest.raises(ValueError, match="table of features"):
        learn(X)


@pytest.mark.parametrize("X", [np.ones((3, 0)), csr_matrix((3, 1001))])
def test_the_number_of_features_is_limited(X):
    with pytest.raises(ValueError, match="1 to 1,000 features"):
        learn(X)
