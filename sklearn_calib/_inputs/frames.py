"""Read the column names and the index of pandas, polars and Arrow tables.

Wrapping a table in narwhals takes longer than a whole metric on 500 rows, so what runs
on every call only asks narwhals which kind of table it is.
"""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies

from .._arrays.libraries import ArrayLike, Integers


def is_frame(values: ArrayLike) -> bool:
    """Tell whether `values` is a data frame of any library."""
    return hasattr(type(values), "columns") and (
        dependencies.is_pandas_like_dataframe(values)
        or dependencies.is_polars_dataframe(values)
        or dependencies.is_pyarrow_table(values)
    )


def frame_columns(frame: ArrayLike) -> list[Any]:
    """Return each column of a frame, as a series of its own library."""
    wrapped = nw.from_native(frame, eager_only=True)
    return [column.to_native() for column in wrapped.iter_columns()]


def frame_rows(frame: ArrayLike, indices: Integers) -> Any:
    """Return some rows of a frame."""
    return nw.from_native(frame, eager_only=True)[indices].to_native()


def in_local_time(values: ArrayLike) -> ArrayLike:
    """Return times in a zone as its clock showed them, and anything else as it is."""
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and getattr(series.dtype, "time_zone", None):
        return series.dt.replace_time_zone(None).to_native()
    return values


def column_names(values: ArrayLike) -> list[str] | None:
    """Return the names of a frame's columns, unless they are its library's defaults."""
    if hasattr(type(values), "column_names"):  # Arrow's tables and record batches
        columns = values.column_names
    elif is_frame(values):
        columns = list(values.columns)
    else:
        return None
    is_numbered = all(type(name) is int and name == i for i, name in enumerate(columns))
    if is_numbered or all(name == f"column_{i}" for i, name in enumerate(columns)):
        return None
    return [str(name) for name in columns]


def pandas_index(values: ArrayLike) -> Any:
    """Return the index of a pandas series or frame, and None for anything else."""
    return values.index if hasattr(type(values), "iloc") else None


def check_aligned(index: Any, values: ArrayLike, name: str) -> None:
    """Refuse `values` whose index holds the rows of the labels' `index`, shuffled.

    The default range says nothing: it is what a new frame of predictions gets.
    """
    other = None if index is None else pandas_index(values)
    if other is None or len(other) != len(index) or other.equals(index):
        return
    if other.nlevels != index.nlevels or np.array_equal(other, np.arange(len(other))):
        return
    if other.isin(index).all() and index.isin(other).all():
        raise ValueError(
            f"{name} has the index of the labels in another order, so its rows may not "
            f"be theirs. To align them, pass {name}.loc[y_true.index]; to drop the "
            f"index and pair them by position, {name}.reset_index(drop=True)."
        )
