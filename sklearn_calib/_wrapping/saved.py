"""Bring saved scores, and their labels, from the user's layout to rows and back."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._arrays.blocks import map_blocks, read_block, split_rows
from .._arrays.lazy import Lazy, Selection
from .._arrays.libraries import (
    Array,
    ArrayLike,
    Flags,
    as_floats,
    as_numbers,
    namespace,
    select,
    take_lazily,
    to_device,
    to_host,
)
from .._inputs.groups import number_groups
from .._inputs.layout import Arranged, Layout, restore_layout, score_rows
from .._inputs.weights import check_weights
from .readers import Restore
from .sample import Sample


def rows_of(X: ArrayLike, layout: Layout) -> tuple[Array, Restore]:
    """Return the rows of X, and the way back. Multilabel rows have a label a column."""
    scores = as_numbers(X, "X")
    shape, axis = tuple(scores.shape), layout.get("class_axis", -1)
    back: Restore = partial(restore_layout, shape=shape, class_axis=axis)
    if layout.get("multilabel"):
        rows, back = (
            by_label(scores),
            partial(restore_layout, shape=shape, multilabel=True),
        )
    else:
        rows = score_rows(scores, "X", class_axis=axis)
    if "ignore_label" not in layout:
        return rows, back
    rows, blank = _without_padding(rows, layout)
    return rows, lambda output: back(blank(output))


def by_label(scores: Array) -> Array:
    """Return multilabel scores as a matrix with a column for each label."""
    return namespace(scores).reshape(scores, (-1, math.prod(scores.shape[1:][-1:])))


def sample_of(
    arranged: Arranged, sample_weight: ArrayLike, groups: ArrayLike
) -> Sample:
    """Return the rows that are not ignored. Those of one sequence belong together."""
    origin = arranged.origin
    if not len(arranged.y):
        raise ValueError("y is empty, or all ignore_label: at least one row is needed.")
    if sample_weight is not None:
        sample_weight = origin.per_row(sample_weight, "sample_weight")
    codes = origin.items() if len(origin.shape) > 1 else None
    return Sample(
        arranged.scores,
        arranged.y,
        check_weights(sample_weight, len(arranged.y)),
        codes if groups is None else number_groups(groups, "groups", origin)[1],
    )


def as_matrices(entries: Sample, arranged: Arranged, scores: Array) -> Sample:
    """Put a sample of single entries into matrices of the shape of `scores`."""

    def spread(values: Array, fill: int) -> Array:
        whole = np.full(math.prod(scores.shape), fill, values.dtype)
        whole[arranged.origin.positions()] = values
        return whole.reshape(tuple(scores.shape))

    weights, groups = entries.weights, entries.groups
    return Sample(
        scores,
        spread(entries.y.astype(np.int8), -1),
        None if weights is None else spread(weights, 0),
        None if groups is None else spread(groups, 0).max(axis=1),
    )


def _without_padding(
    rows: Array, layout: Layout
) -> tuple[Array, Callable[[Array], Array]]:
    """Put harmless scores in place of NaN; the function blanks their outputs again."""
    by_entry = bool(layout.get("multilabel")) or rows.ndim == 1

    def find(span: slice) -> Flags:
        block = read_block(rows, span)
        is_nan = namespace(block).isnan(block)
        return to_host(is_nan if by_entry else namespace(block).any(is_nan, axis=1))

    is_padding = np.concatenate(map_blocks(find, split_rows(rows)))
    if not is_padding.any():
        return rows, lambda output: output
    neutral = 0.5 if by_entry else 1 / rows.shape[1]

    def read(selection: Selection, columns: slice) -> Array:
        block = as_floats(select(rows, selection, columns))
        return _fill(block, is_padding[selection], neutral)

    def blank(output: Array) -> Array:
        if not isinstance(output, np.ndarray) or output.dtype.kind == "f":
            return _fill(output, is_padding, math.nan)
        labels = output.astype(np.result_type(output, np.array(layout["ignore_label"])))
        labels[is_padding] = False if output.dtype == bool else layout["ignore_label"]
        return labels.astype(bool) if output.dtype == bool else labels

    filled: Lazy = replace(take_lazily(rows, np.arange(rows.shape[0])), read=read)
    return filled, blank


def _fill(block: Array, where: Flags, value: float) -> Array:
    xp = namespace(block)
    where = where if where.ndim == block.ndim else where[:, None]
    return xp.where(to_device(where, block), xp.full_like(block, value), block)
