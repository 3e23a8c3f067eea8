"""Read the columns of a frame or an array as numbers, dates or categories."""

import datetime
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, issparse

from .._arrays.libraries import ArrayLike, Flags, to_host
from .categories import as_column, is_missing, number_values

Kind: TypeAlias = Literal["number", "date", "duration", "category"]


@dataclass(frozen=True)
class Column:
    """One column of a table as numbers, which are NaN where a value is missing.

    Dates are seconds since 1970 on the local clock, durations are days, and categories
    are positions in `categories`.
    """

    kind: Kind
    values: NDArray[Any]
    categories: list[Any] = field(default_factory=list)


class Table:
    """A user's table of features. A column is converted only when it is asked for."""

    def __init__(self, X: ArrayLike, name: str = "X") -> None:
        #: The name of the argument, for error messages.
        self.name = name
        series = nw.from_native(X, allow_series=True, pass_through=True)
        # A lone column of strings is more likely to be texts than a feature.
        if isinstance(series, nw.Series) and series.dtype not in (nw.String, nw.Object):
            X = series.to_frame()
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        self.has_names = isinstance(frame, nw.DataFrame)
        self._source: Any = frame if self.has_names else _as_matrix(X, name)
        self.n_rows, n_columns = self._source.shape
        keys: Any = frame.columns if self.has_names else range(n_columns)
        self.names = [f"x{key}" if isinstance(key, Real) else str(key) for key in keys]

    @property
    def is_numeric(self) -> bool:
        """Whether no column of a frame has a type other than numbers."""
        dtypes = self._source.schema.dtypes() if self.has_names else ()
        return all(dtype.is_numeric() or dtype == nw.Object for dtype in dtypes)

    def column(self, position: int) -> Column:
        """Return the column at `position`."""
        source = self._source
        try:
            if self.has_names:
                return _read_series(source.get_column(source.columns[position]))
            if issparse(source):
                return _read_array(source[:, [position]].toarray()[:, 0])
            return _read_array(source[:, position])
        except TypeError as error:
            raise ValueError(
                f"{self.name} is not a table of features: each cell must hold one real "
                f"number, string or date, and column {self.names[position]!r} holds "
                f"something else ({error})."
            ) from error


def _as_matrix(X: ArrayLike, name: str) -> Any:
    """Return a 2-D array, or refuse what is not rows and columns."""
    if issparse(X):
        return csc_array(X)
    if isinstance(X, list | tuple):
        # NumPy would turn numbers into strings, in rows that also hold strings.
        matrix = np.array(X, dtype=object)
    elif isinstance(X, np.ma.MaskedArray):
        matrix = np.where(X.mask, None, X.data)  # type: ignore[call-overload]
    else:
        matrix = to_host(X)
    if matrix.ndim == 1 and all(
        isinstance(value, Real | np.bool_) for value in matrix[:10]
    ):
        return matrix[:, None]
    if matrix.ndim != 2:
        shape = f" of shape {matrix.shape}" if matrix.ndim else ""
        raise ValueError(
            f"{name} must be a table of features, a data frame or a 2-D array; got a "
            f"{type(X).__name__}{shape}. For texts or images, pass a table that "
            "describes them (source, length, ...). For a single column, pass a frame "
            "of one column."
        )
    return matrix


def _read_series(series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        known = series.drop_nulls().to_native()
        return _read_categories(known, ~series.is_null().to_numpy())
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        series = series.dt.replace_time_zone(None)
    if dtype.is_nested():
        raise TypeError(dtype)
    return _read_array(series.to_numpy())


def _read_array(values: NDArray[Any]) -> Column:
    match values.dtype.kind:
        case "f" | "i" | "u":
            return Column("number", values)
        case "b":
            return Column("category", values.view(np.uint8), [False, True])
        case "M":
            since_1970 = values.astype("datetime64[us]") - np.datetime64(0, "us")
            return Column("date", since_1970 / np.timedelta64(1, "s"))
        case "m":
            return Column("duration", values / np.timedelta64(1, "D"))
        case "U" | "S" | "T":
            return _read_strings(values)
        case "O":
            return _read_objects(values)
    raise TypeError(values.dtype)


def _read_strings(values: NDArray[Any]) -> Column:
    """Read a column of an array in which NumPy may have spelt numbers as strings."""
    try:
        return Column("number", values.astype(np.float64))
    except ValueError:
        return _read_objects(values.astype(object))


def _read_objects(values: NDArray[Any]) -> Column:
    """Read Python objects as the one kind that they all are, or else as categories."""
    distinct, codes = number_values(values)
    is_known = np.array([not _is_blank(value) for value in distinct], bool)
    known = distinct[is_known]
    types = set(map(type, known))

    def are_all(*kinds: type) -> bool:
        return bool(types) and all(issubclass(each, kinds) for each in types)

    if are_all(datetime.date, np.datetime64):
        converted = np.array([_on_local_clock(value) for value in known], "M8[us]")
    elif are_all(datetime.timedelta, np.timedelta64):
        converted = known.astype("m8[us]")
    elif are_all(Real, Decimal) and not are_all(bool):
        converted = known.astype(np.float64)
    else:
        return _read_categories(values[is_known[codes]], is_known[codes])
    column = _read_array(converted)
    return Column(column.kind, _with_gaps(column.values, is_known)[codes])


def _read_categories(known: ArrayLike, is_known: Flags) -> Column:
    """Number the values that are not missing, whose rows `is_known` marks."""
    if not is_known.any():
        return Column("category", np.full(len(is_known), np.nan))
    distinct, codes = number_values(as_column(known, "A column"))
    categories = list(map(_plain, distinct))
    return Column("category", _with_gaps(codes, is_known), categories)


def _with_gaps(known: NDArray[Any], is_known: Flags) -> NDArray[Any]:
    if len(known) == len(is_known):
        return known
    values = np.full(len(is_known), np.nan)
    values[is_known] = known
    return values


def _is_blank(value: Any) -> bool:
    """Tell a missing value. Infinity is none: it is a feature's largest value."""
    return value != value if isinstance(value, float) else is_missing(value)


def _on_local_clock(date: Any) -> Any:
    return date.replace(tzinfo=None) if isinstance(date, datetime.datetime) else date


def _plain(value: Any) -> Any:
    """Return a category as a string or a number, which any Python can unpickle."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    value = value.item() if isinstance(value, np.generic) else value
    return value if type(value) in (str, bool, int, float) else str(value)
