"""Match the shape of labels with that of scores, and say what would fit if not."""

from typing import Any

from .._arrays.axes import as_rows
from .._arrays.libraries import Array
from .categories import as_column
from .labels import check_same_length

Shape = tuple[int, ...]


def find_class_axis(shape: Shape, class_axis: int) -> int:
    """Return `class_axis` counted from the front; 1 for a vector of lone scores."""
    if len(shape) < 2:
        return 1
    if not -len(shape) <= class_axis < len(shape):
        raise ValueError(f"Scores of shape {shape} have no class_axis={class_axis}.")
    return class_axis % len(shape)


def as_matrix(scores: Array, axis: int) -> Array:
    """Return scores of shape (n, K), or (n,) if `axis` holds a lone score."""
    if scores.ndim < 2:
        return scores
    if scores.ndim == 2 and axis == 1:
        return scores[:, 0] if scores.shape[1] == 1 else scores
    return as_rows(scores, None if scores.shape[axis] == 1 else axis)


def match_rows(y: Any, shape: Shape, axis: int, name: str) -> Any:
    """Return the labels in the shape of the scores without their axis of classes."""
    wanted = _without(shape, axis)
    if y.shape == wanted and shape:
        return y
    if y.shape == (*shape[:axis], 1, *shape[axis + 1 :]) and shape:
        return y.reshape(wanted)
    if not y.shape or 0 in y.shape:
        as_column(y, "y_true")
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}.")
    mismatch = f"y_true has shape {y.shape}, which does not fit {name} of shape {shape}"
    fitting = [i for i in range(len(shape)) if y.shape == _without(shape, i)]
    if len(y.shape) == len(wanted) == 1:
        hint = " If the classes are on axis 0, pass class_axis=0." if fitting else ""
        check_same_length(len(y), wanted[0], hint if axis == 1 else "")
    if fitting:
        choices = " or ".join(f"class_axis={i}" for i in fitting)
        raise ValueError(f"{mismatch} with classes on axis {axis}. It fits {choices}.")
    raise ValueError(
        f"{mismatch}: expected labels of shape {wanted}, or of the scores' shape if "
        "they are one-hot or multilabel. Multi-output targets are not supported."
    )


def match_entries(y: Any, shape: Shape, name: str) -> Any:
    """Return labels that have one entry for each score. A lone column is a vector."""
    if not (shape and y.shape) or [n for n in y.shape if n != 1] != [
        n for n in shape if n != 1
    ]:
        is_list = shape == (*y.shape[::-1], 2)
        hint = " Of a list of arrays, stack each one's second column." * is_list
        raise ValueError(
            f"{name} must have one value for each label of y_true, whose shape is "
            f"{y.shape}; its own is {shape}.{hint}"
        )
    return y[:, 0] if y.shape[1:] == (1,) else y


def _without(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]
