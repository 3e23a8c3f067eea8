"""Read the column names and the index of pandas, polars and Arrow tables."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies

from .._arrays.libraries import ArrayLike


def is_frame(values: ArrayLike) -> bool:
    """Tell whether `values` is a data frame of any library."""
    return not isinstance(values, np.ndarray) and dependencies.is_into_dataframe(values)


def as_series(values: ArrayLike) -> nw.Series[Any] | None:
    """Return a series of any library behind one interface; None for anything else."""
    if isinstance(values, np.ndarray) or not dependencies.is_into_series(values):
        return None
    return nw.from_native(values, series_only=True)


def column_names(values: ArrayLike) -> list[str] | None:
    """Return the names of a frame's columns, unless they are its library's defaults."""
    if not is_frame(values):
        return None
    columns = nw.from_native(values, eager_only=True).columns
    numbers = range(len(columns))
    defaults = (list(numbers), [f"column_{number}" for number in numbers])
    return None if columns in defaults else [str(name) for name in columns]


def pandas_index(values: ArrayLike) -> Any:
    """Return the index of a pandas series or frame, and None for anything else."""
    if isinstance(values, np.ndarray):
        return None
    has_index = dependencies.is_pandas_series(
        values
    ) or dependencies.is_pandas_dataframe(values)
    return values.index if has_index else None


def check_aligned(index: Any, values: ArrayLike, name: str) -> None:
    """Refuse `values` whose index holds the rows of the labels' `index`, shuffled.

    The default range says nothing: it is what a new frame of predictions gets.
    """
    other = None if index is None else pandas_index(values)
    if other is None or len(other) != len(index) or other.equals(index):
        return
    if np.array_equal(other, np.arange(len(other))):
        return
    if other.isin(index).all() and index.isin(other).all():
        raise ValueError(
            f"{name} has the index of the labels in another order, so its rows may not "
            f"be theirs. To pair them by index, pass {name}.loc[y_true.index]; to pair "
            f"them by position, {name}.reset_index(drop=True)."
        )
