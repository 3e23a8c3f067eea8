"""Bring labels and scores of any layout to rows: tokens, pixels, tags or one-hot."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from .._arrays.axes import as_rows, from_rows, index_of
from .._arrays.libraries import (
    Array,
    ArrayLike,
    Flags,
    Integers,
    as_numbers,
    namespace,
    take_lazily,
    to_host,
)
from .categories import as_column, as_labels, factorize, show
from .frames import check_aligned, column_names, pandas_index
from .labels import (
    Classes,
    check_classes,
    check_same_length,
    resolve_classes,
)
from .origin import Origin
from .probabilities import as_scores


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


def check_layout(layout: Layout) -> None:
    """Refuse an unknown keyword, and a value of the wrong type."""
    for name, value in layout.items():
        if name not in Layout.__optional_keys__:
            raise TypeError(f"Got an unexpected keyword argument {name!r}.")
        is_flag = isinstance(value, bool | np.bool_)
        if name == "class_axis" and (is_flag or not isinstance(value, Integral)):
            raise ValueError(f"class_axis must be an integer; got {value!r}.")
        if name == "ignore_label" and np.ndim(cast(Any, value)):
            raise ValueError(f"ignore_label must be one label; got {value!r}.")
        if name in ("from_logits", "multilabel") and not is_flag:
            raise ValueError(f"{name} must be True or False; got {value!r}.")


@dataclass(frozen=True)
class Arranged:
    """A label and scores for each row that is not ignored. There may be no rows."""

    y: Any
    #: Of shape (n, K), or (n,) for a lone score; it may be lazy.
    scores: Array
    origin: Origin
    #: The names of the columns of a frame of scores.
    names: list[str] | None = None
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
        shape, y = tuple(self.scores.shape), self.y
        if self.is_one_hot and labels is None:
            return np.arange(shape[1]), y
        if self.is_one_hot:
            y = check_classes(labels, keyword).take(y, mode="clip")
        numbered = (
            from_logits or len(self.origin.shape) > 1 or self.origin.kept is not None
        )
        return resolve_classes(
            y, shape, labels, pos_label, keyword=keyword, numbered=numbered
        )


def arrange(
    y_true: ArrayLike,
    y_score: ArrayLike,
    name: str,
    *,
    class_axis: int = -1,
    ignore_label: Any = None,
    multilabel: bool = False,
) -> Arranged:
    """Bring labels and scores to rows, copying no scores. `name` is that of `y_score`.

    With `multilabel` each entry becomes a row, with one score and a label of 0 or 1.
    """
    index, names = pandas_index(y_true), column_names(y_score)
    check_aligned(index, y_score, name)
    y, scores = as_labels(y_true), as_numbers(y_score, name)
    if multilabel:
        return _arrange_entries(
            y, scores, name, Origin(y.shape, None, index), ignore_label, names
        )
    axis = _class_axis(tuple(scores.shape), class_axis)
    is_one_hot = (
        len(y.shape) > 1 and y.shape == tuple(scores.shape) and y.shape[axis] > 1
    )
    if is_one_hot:
        y, ignore_label = _argmax_of_one_hot(y, axis, ignore_label), -1
    y = _match_shapes(y, tuple(scores.shape), axis, name)
    arranged = Arranged(
        y if len(y.shape) == 1 else y.reshape(-1),
        _as_matrix(scores, axis),
        Origin(y.shape, None, index),
        names,
        is_one_hot,
    )
    return _without(arranged, ignore_label)


def score_rows(
    y_score: ArrayLike, name: str, *, class_axis: int = -1, multilabel: bool = False
) -> Array:
    """Bring scores without labels to rows, as `arrange` does."""
    scores = as_numbers(y_score, name)
    if multilabel:
        return as_scores(as_rows(scores, None), name)
    return as_scores(
        _as_matrix(scores, _class_axis(tuple(scores.shape), class_axis)), name
    )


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
    axis = _class_axis(shape, class_axis)
    is_plain = len(shape) == 1 or (len(shape), axis) == (2, 1)
    return output if is_plain else from_rows(output, shape, axis)


def _class_axis(shape: tuple[int, ...], class_axis: int) -> int:
    """Return `class_axis` counted from the front; 1 for a vector of lone scores."""
    if len(shape) < 2:
        return 1
    if not -len(shape) <= class_axis < len(shape):
        raise ValueError(f"Scores of shape {shape} have no class_axis={class_axis}.")
    return class_axis % len(shape)


def _as_matrix(scores: Array, axis: int) -> Array:
    if scores.ndim < 2:
        return scores
    if scores.ndim == 2 and axis == 1:
        return scores[:, 0] if scores.shape[1] == 1 else scores
    return as_rows(scores, None if scores.shape[axis] == 1 else axis)


def _match_shapes(y: Any, shape: tuple[int, ...], axis: int, name: str) -> Any:
    """Return the labels in the shape of the scores without their axis of classes."""
    wanted = shape[:axis] + shape[axis + 1 :]
    if y.shape == wanted and shape:
        return y
    if y.shape == (*shape[:axis], 1, *shape[axis + 1 :]) and shape:
        return y.reshape(wanted)
    if len(y.shape) == 0 or 0 in y.shape:
        as_column(y, "y_true")
    if 0 in shape or not shape:
        as_scores(np.empty(shape), name)
    mismatch = f"y_true has shape {y.shape}, which does not fit {name} of shape {shape}"
    for other in range(len(shape)):
        if y.shape == shape[:other] + shape[other + 1 :]:
            raise ValueError(
                f"{mismatch} with the classes on axis {axis}. If they are on axis "
                f"{other}, pass class_axis={other}."
            )
    if len(y.shape) == len(wanted) == 1:
        check_same_length(len(y), wanted[0])
    raise ValueError(
        f"{mismatch}: expected labels of shape {wanted}, or of the scores' shape if "
        "they are one-hot or multilabel. Multi-output targets are not supported."
    )


def _argmax_of_one_hot(y: NDArray[Any], axis: int, ignore_label: Any) -> Integers:
    """Return the column of each row's 1, or -1 if the row holds `ignore_label`."""
    ones = y == 1
    is_valid = (ones.sum(axis) == 1) & (ones | (y == 0)).all(axis)
    ignored = (y == ignore_label).any(axis) if ignore_label is not None else False
    if not (is_valid | ignored).all():
        row = index_of(int(np.argmin(is_valid | ignored)), is_valid.shape)
        raise ValueError(
            f"y_true has the shape of the scores, but row {row} is not one-hot. If "
            "each entry is a yes or no of its own, as for tags or a binary mask, pass "
            "multilabel=True."
        )
    return np.where(ignored, -1, ones.argmax(axis))


def _arrange_entries(
    y: Any,
    scores: Array,
    name: str,
    origin: Origin,
    ignore_label: Any,
    names: list[str] | None,
) -> Arranged:
    shape = tuple(scores.shape)
    if (
        not shape
        or np.squeeze(np.empty(shape, "V0")).shape
        != np.squeeze(np.empty(y.shape, "V0")).shape
    ):
        raise ValueError(
            f"{name} must have the shape of y_true, {y.shape}, since each entry is a "
            f"yes or no of its own; its shape is {shape}."
        )
    entries = scores if scores.ndim == 1 else as_rows(scores, None)
    flat = y if len(y.shape) == 1 else y.reshape(-1)
    arranged = _without(Arranged(flat, entries, origin, names), ignore_label)
    return replace(arranged, y=_as_outcomes(arranged.y))


def _as_outcomes(y: Any) -> Integers:
    """Return labels that say yes or no, as 1 and 0."""
    if isinstance(y, np.ndarray) and (y.dtype == bool or not len(y)):
        return y.astype(np.intp)
    distinct, codes = factorize(y, "y_true")
    if not set(distinct.tolist()) <= {0, 1}:
        raise ValueError(
            "With multilabel=True, or without y_proba, y_true says yes or no (which "
            f"rows were right), as booleans or as 0 and 1; it holds {show(distinct)}. "
            "To leave out one of these values, pass it as ignore_label."
        )
    return (distinct == 1).astype(np.intp).take(codes)


def _without(arranged: Arranged, ignore_label: Any) -> Arranged:
    """Leave out the rows whose label is `ignore_label`."""
    if ignore_label is None:
        return arranged
    y = to_host(arranged.y)
    counts = _differs(y, ignore_label)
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


def _differs(y: NDArray[Any], label: Any) -> Flags:
    label = to_host(label).item()
    if label != label:
        return y == y
    return y != label
