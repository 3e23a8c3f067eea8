"""A matrix whose rows are made only when they are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: Some rows, as a slice or as an index array.
Selection: TypeAlias = slice | NDArray[np.integer[Any]]

ALL = slice(None)


@dataclass(frozen=True)
class Lazy:
    """Stands for an array of shape (n, K) or (n,) that would be costly to make whole.

    Slicing it gives a real array, and `take` gives another lazy one.
    """

    #: Makes the given rows, with the given slice of their columns.
    read: Callable[[Selection, slice], Any]
    shape: tuple[int, ...]
    #: The user's array, which says in which library and on which device results belong.
    source: Any
    #: Says where a row is in the user's array, for error messages.
    position: Callable[[int], object]

    @property
    def ndim(self) -> int:
        """The number of dimensions: 1 or 2."""
        return len(self.shape)

    def __getitem__(self, key: tuple[Selection, Any]) -> Any:
        rows, columns = key
        return self.read(rows, ALL if columns is ... else columns)


def source_of(array: Any) -> Any:
    """Return the real array behind `array`, which may be lazy."""
    return array.source if isinstance(array, Lazy) else array


def row_position(matrix: Any, row: int) -> object:
    """Return the row number, or the index, by which the user knows a row."""
    return matrix.position(row) if isinstance(matrix, Lazy) else row
