"""Bring labels and scores of any layout to rows: tokens, pixels, tags or one-hot."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypedDict, cast

import numpy as np

from .._arrays.axes import as_rows, from_rows
from .._arrays.libraries import (
    Array,
    ArrayLike,
    Integers,
    as_numbers,
    namespace,
    take_lazily,
    to_host,
)
from .categories import as_labels, is_missing
from .frames import check_aligned, column_names, pandas_index
from .labels import Classes, check_classes, check_columns, encode, resolve_classes
from .names import column_order
from .options import suggest_keyword
from .origin import Origin
from .outcomes import IGNORED, argmax_of_one_hot, as_outcomes, is_label
from .probabilities import as_scores
from .shapes import as_matrix, find_class_axis, match_entries, match_rows


class Layout(TypedDict, total=False):
    """The keywords that say how labels and scores are laid out."""

    from_logits: bool
    class_axis: int
    ignore_label: Any
    multilabel: bool


def pop_layout(options: dict[str, Any]) -> Layout:
    """Remove the layout's keywords from `options`, and return them."""
    names = [name for name in options if name in Layout.__optional_keys__]
    return cast(Layout, {name: options.pop(name) for name in names})


def check_layout(layout: Layout) -> Layout:
    """Return `layout` with a plain `ignore_label`; refuse bad keywords and types."""
    for name, value in layout.items():
        if name not in Layout.__optional_keys__:
            hint = suggest_keyword(name)
            raise TypeError(f"Got an unexpected keyword argument {name!r}.{hint}")
        is_flag = isinstance(value, bool | np.bool_)
        if name == "class_axis" and (is_flag or not isinstance(value, Integral)):
            raise ValueError(f"class_axis must be an integer; got {value!r}.")
        if name == "ignore_label" and np.ndim(cast(Any, value)):
            raise ValueError(f"ignore_label must be one label; got {value!r}.")
        if name in ("from_logits", "multilabel") and not is_flag:
            raise ValueError(f"{name} must be True or False; got {value!r}.")
    if layout.get("ignore_label") is None:
        return layout
    label = to_host(layout["ignore_label"]).item()
    return layout | {"ignore_label": np.nan if is_missing(label) else label}


@dataclass
class Arranged:
    """A label and scores for each row that is not ignored. There may be no rows."""

    y: Any
    #: Of shape (n, K), or (n,) for a lone score; it may be lazy.
    scores: Array
    origin: Origin
    #: The names of the columns, from a frame of scores or of indicators.
    names: list[str] | None = None
    ignore_label: Any = None
    #: Whether the labels were one-hot, so that `y` holds column numbers.
    is_one_hot: bool = False

    def resolve(
        self,
        labels: ArrayLike = None,
        pos_label: Any = None,
        *,
        keyword: str = "labels",
        from_logits: bool = False,
    ) -> tuple[Classes, Integers]:
        """Return the class of each column, and the column of each row's label."""
        self.require_rows()
        shape = tuple(self.scores.shape)
        if labels is not None:
            classes = check_classes(labels, keyword)
            return classes, self.encode(classes, keyword)
        if self.is_one_hot:
            return np.arange(shape[1]), self.y
        try:
            return resolve_classes(
                self.y,
                shape,
                pos_label=pos_label,
                keyword=keyword,
                names=self.names,
                numbered=self._is_numbered(from_logits),
            )
        except ValueError as error:
            self.origin.explain_rows(error)
            raise

    def encode(self, classes: Classes, keyword: str) -> Integers:
        """Return the column of each row's label, given the class of each column."""
        check_columns(classes, tuple(self.scores.shape), self.names, keyword)
        try:
            return self.y if self.is_one_hot else encode(self.y, classes, keyword)
        except ValueError as error:
            self.origin.explain_rows(error)
            raise

    def require_rows(self) -> None:
        """Refuse input with no rows, or no columns."""
        if 0 in self.origin.shape or 0 in self.scores.shape[1:]:
            raise ValueError(
                "The input is empty: at least one row of scores is needed."
            )
        if not len(self.y):
            raise ValueError("Every label is ignore_label: at least one must count.")

    def _is_numbered(self, from_logits: bool) -> bool:
        """Tell a network's input, whose labels are column numbers by convention."""
        if len(self.origin.shape) > 1 or self.ignore_label == 0:
            return True
        if not (from_logits or self.ignore_label is not None):
            return False
        # Labels from 1 to K - 1 could be counted from 1, and lack the last class.
        y, last = self.y, self.scores.shape[-1] - 1
        is_numeric = isinstance(y, np.ndarray) and y.dtype.kind in "iuf"
        return is_numeric and (y.min(), y.max()) != (1, last)


def arrange(
    y_true: ArrayLike,
    y_score: ArrayLike,
    name: str,
    *,
    class_axis: int = -1,
    ignore_label: Any = None,
    multilabel: bool = False,
    meaning: str = "which labels apply",
) -> Arranged:
    """Bring labels and scores to rows, copying no scores. `name` is that of `y_score`.

    With `multilabel` each entry becomes a row, with one score and a label of 0 or 1
    that says `meaning`.
    """
    index, names = pandas_index(y_true), column_names(y_score)
    check_aligned(index, y_score, name)
    y, scores = as_labels(y_true), as_numbers(y_score, name)
    shape, is_one_hot, label_axis = tuple(scores.shape), False, -1
    if len(shape) == 2 and y.shape == shape:
        # One-hot or multilabel: a frame of labels names the same columns.
        order = column_order(y_true, names)
        y, names = y if order is None else y[:, order], names or column_names(y_true)
    if multilabel:
        y = match_entries(y, shape, name)
        matrix = scores if len(shape) == 1 else as_rows(scores, None)
        label_axis = find_class_axis(y.shape, class_axis)
    else:
        axis = find_class_axis(shape, class_axis)
        if is_one_hot := len(shape) > 1 and y.shape == shape and shape[axis] > 1:
            y, ignore_label = argmax_of_one_hot(y, axis, ignore_label), IGNORED
        y, matrix = match_rows(y, shape, axis, name), as_matrix(scores, axis)
    flat = y if len(y.shape) == 1 else y.reshape(-1)
    origin = Origin(y.shape, None, index, label_axis)
    rows = _leave_out(Arranged(flat, matrix, origin, names, ignore_label, is_one_hot))
    return replace(rows, y=as_outcomes(rows.y, meaning)) if multilabel else rows


def score_rows(
    y_score: ArrayLike, name: str, *, class_axis: int = -1, multilabel: bool = False
) -> Array:
    """Bring scores without labels to rows, as `arrange` does."""
    scores = as_numbers(y_score, name)
    if multilabel and scores.ndim > 1:
        return as_scores(as_rows(scores, None), name)
    axis = find_class_axis(tuple(scores.shape), class_axis)
    return as_scores(as_matrix(scores, axis), name)


def restore_layout(
    output: Array,
    shape: tuple[int, ...],
    *,
    class_axis: int = -1,
    multilabel: bool = False,
) -> Array:
    """Put a row or a value for each row of `score_rows` into the scores' `shape`."""
    if multilabel:
        return namespace(output).reshape(output, shape)
    axis = find_class_axis(shape, class_axis)
    is_plain = len(shape) == 1 or (len(shape), axis) == (2, 1)
    return output if is_plain else from_rows(output, shape, axis)


def _leave_out(arranged: Arranged) -> Arranged:
    """Leave out the rows whose label is `ignore_label`."""
    if arranged.ignore_label is None:
        return arranged
    y = to_host(arranged.y)
    counts = ~is_label(y, arranged.ignore_label)
    if counts.all():
        return arranged
    # Masks have so many rows that narrower positions save much of the peak memory.
    kept: Integers = np.flatnonzero(counts)
    kept = kept.astype(np.int32) if len(y) < 2**31 else kept
    return replace(
        arranged,
        y=y[counts],
        scores=take_lazily(arranged.scores, kept),
        origin=arranged.origin.take(kept),
    )
