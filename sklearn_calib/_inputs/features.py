"""Remember what the columns of a table held, and read other tables in the same way."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Floats
from .categories import show
from .table import Column, Kind, Table

MAX_FEATURES = 1000
# scikit-learn's boosting takes 255 values of a feature, with one for all the others.
_MAX_CATEGORIES = 250
# A category with fewer rows joins the others. So a column of identifiers is ignored.
# A short table needs fewer, since its rows may be counts that carry large weights.
_FEWEST_ROWS, _SMALLEST_SHARE = 10, 0.005


class Feature(TypedDict):
    """Where a column is found, and what it holds. This is part of the stored format."""

    #: The column's name, or "x0", "x1", ... if the table had no names.
    name: str
    has_name: bool
    position: int
    #: The number of columns in the whole table.
    n_columns: int
    kind: Kind
    #: The frequent categories. All others, seen or not, count as one more.
    categories: list[Any]


def learn_features(
    table: Table, wanted: ArrayLike = None
) -> tuple[list[Feature], list[NDArray[Any]]]:
    """Describe the `wanted` columns (all, by default), and return their values too."""
    features, values = [], []
    for position in choose_columns(table, wanted):
        column = table.column(position)
        feature = Feature(
            name=table.names[position],
            has_name=table.has_names,
            position=position,
            n_columns=len(table.names),
            kind=column.kind,
            categories=_frequent_categories(column),
        )
        features.append(feature)
        values.append(_encode(column, feature, table.name))
    return features, values


def read_feature(table: Table, feature: Feature) -> NDArray[Any]:
    """Return a number for each row, as in `Column` but by the feature's categories."""
    return _encode(table.column(_locate(table, feature)), feature, table.name)


def as_matrix(values: list[NDArray[Any]]) -> Floats:
    """Return the values of some features as the columns of a matrix."""
    return np.array(values, np.float64).T


def choose_columns(table: Table, wanted: ArrayLike) -> list[int]:
    """Return the positions of columns given by name, by position or by a mask."""
    n_columns = len(table.names)
    if wanted is None:
        wanted = range(n_columns)
    keys = np.atleast_1d(np.array(wanted, dtype=object)).tolist()
    if len(keys) == n_columns and all(isinstance(k, bool | np.bool_) for k in keys):
        keys = np.flatnonzero(keys).tolist()
    if not 1 <= len(keys) <= MAX_FEATURES:
        raise ValueError(
            f"Subgroups are defined by 1 to {MAX_FEATURES:,} features; got "
            f"{len(keys):,}. Choose the columns that describe who or what a row is."
        )
    return list(dict.fromkeys(_position(table, key) for key in keys))


def _position(table: Table, key: Any) -> int:
    n_columns = len(table.names)
    if isinstance(key, str) and key in table.names:
        return table.names.index(key)
    if np.issubdtype(type(key), np.integer) and -n_columns <= key < n_columns:
        return int(key) % n_columns
    raise ValueError(
        f"{table.name} has no column {key!r}. Its {n_columns} columns are "
        f"{show(np.array(table.names))}."
    )


def _locate(table: Table, feature: Feature) -> int:
    """Find a column by name if both tables have names, and otherwise by position."""
    if feature["has_name"] and table.has_names:
        return _position(table, feature["name"])
    if len(table.names) != feature["n_columns"]:
        raise ValueError(
            f"{table.name} has {len(table.names)} columns, but the table that the "
            f"features were learned from had {feature['n_columns']}."
        )
    return feature["position"]


def _frequent_categories(column: Column) -> list[Any]:
    """Return the categories worth naming, in an order that no library decides."""
    if not column.categories:
        return []
    counts = np.bincount(column.values[~np.isnan(column.values)].astype(np.intp))
    fewest = min(_FEWEST_ROWS, _SMALLEST_SHARE * len(column.values))
    frequent = sorted(
        np.flatnonzero(counts >= fewest),
        key=lambda code: (-counts[code], str(column.categories[code])),
    )
    return [column.categories[code] for code in frequent[:_MAX_CATEGORIES]]


def _encode(column: Column, feature: Feature, table_name: str) -> NDArray[Any]:
    kind, categories, values = feature["kind"], feature["categories"], column.values
    if kind == column.kind != "category":
        return values
    is_blank = np.isnan(values)
    if is_blank.all() or (kind == "category" and not categories):
        return np.where(is_blank, np.nan, 0.0)
    if kind == column.kind:
        return _look_up(_recode(column.categories, categories), values)
    # A file or an array does not keep the difference between codes and numbers.
    if (kind, column.kind) == ("category", "number") and _are_numbers(categories):
        distinct, codes = np.unique(values, return_inverse=True)
        return np.where(is_blank, np.nan, _recode(distinct.tolist(), categories)[codes])
    if (kind, column.kind) == ("number", "category") and _are_numbers(
        column.categories
    ):
        return _look_up(column.categories, values)
    raise ValueError(
        f"Each value in column {feature['name']!r} of {table_name} is a {column.kind}, "
        f"but was a {kind} in the table that the features were learned from."
    )


def _recode(found: list[Any], categories: list[Any]) -> Floats:
    """Return the position in `categories` of each value, or one past their end."""
    position = {category: code for code, category in enumerate(categories)}
    return np.array([position.get(value, len(categories)) for value in found], float)


def _look_up(numbers: ArrayLike, codes: NDArray[Any]) -> Floats:
    """Return the number of each code, and NaN for NaN."""
    positions = np.nan_to_num(codes, nan=-1).astype(np.intp, copy=False)
    return np.append(numbers, np.nan)[positions]


def _are_numbers(categories: list[Any]) -> bool:
    return not any(isinstance(category, str) for category in categories)
