"""Remember where the rows came from, so that other arguments can follow them."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._arrays.libraries import ArrayLike, Integers, as_numbers, to_host
from .categories import as_labels
from .frames import check_aligned, frame_rows, is_frame


@dataclass
class Origin:
    """The shape of the user's labels, and which of them became rows."""

    shape: tuple[int, ...]
    #: Each row's position among the flattened labels; None if all are there, in order.
    kept: Integers | None = None
    #: The labels' pandas index, if they have one.
    index: Any = None
    #: For multilabel input, the axis that runs along the labels.
    label_axis: int = -1

    def take(self, indices: Integers) -> Self:
        """Return the origin of some of the rows."""
        return replace(self, kept=indices if self.kept is None else self.kept[indices])

    def positions(self) -> Integers:
        """Return each row's position among the flattened labels."""
        if self.kept is None:
            return np.arange(math.prod(self.shape))
        return self.kept.astype(np.intp, copy=False)

    def labels(self) -> Integers:
        """Return which label of multilabel input each row is an entry of."""
        if len(self.shape) == 1:
            return np.zeros_like(self.positions())
        return np.unravel_index(self.positions(), self.shape)[self.label_axis]

    def items(self) -> Integers:
        """Return each row's index along the first axis: its image or its sequence."""
        return self.positions() // math.prod(self.shape[1:])

    def explain_rows(self, error: Exception) -> None:
        """Add a note to `error` if rows are not numbered as the user's labels are."""
        if self.kept is not None or len(self.shape) > 1:
            error.add_note(
                "Rows are counted along the flattened labels, less ignored ones."
            )

    def per_row(self, values: ArrayLike, name: str) -> Any:
        """Return an entry of `values` for each row. A frame stays a frame.

        There may be one for each label, or one for each item of the labels' first axis.
        Further axes, such as the columns of a table, are kept.
        """
        check_aligned(self.index, values, name)
        values = values if is_frame(values) else as_labels(values)
        shape, n_axes = tuple(values.shape), len(self.shape)
        if shape[:n_axes] == self.shape and not (n_axes > 1 and is_frame(values)):
            if n_axes > 1:
                values = values.reshape(-1, *shape[n_axes:])
            return values if self.kept is None else _take(values, self.positions())
        if shape[:1] == self.shape[:1]:
            return _take(values, self.items())
        wanted = f"one value for each of the {self.shape[0]} rows"
        if n_axes > 1:
            wanted += f", or the labels' shape {self.shape}"
        raise ValueError(f"{name} must have {wanted}; its shape is {shape}.")

    def numbers(self, values: ArrayLike, name: str) -> Any:
        """Return `per_row` of an argument that holds numbers, as a NumPy array."""
        check_aligned(self.index, values, name)
        return self.per_row(to_host(as_numbers(values, name)), name)


def _take(values: Any, indices: Integers) -> Any:
    return frame_rows(values, indices) if is_frame(values) else to_host(values)[indices]
