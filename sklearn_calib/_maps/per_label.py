"""A two-class map for each label of a multilabel classifier."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arrays.blocks import read_block
from .._arrays.libraries import Array, Floats, namespace, to_host
from .._inputs.weights import effective_size
from .base import Map
from .held_out import HeldOut, Scores

#: A label with this many cases of its rarer outcome stands alone.
_ENOUGH_CASES = 40
#: The most cases that a label borrows, which is when it has none.
_BORROWED_CASES = 20
_POOL_ROWS = 1000


@dataclass(frozen=True)
class LabelMaps:
    """The maps of all labels. Their attributes are stacked, an entry for each label."""

    maps: Sequence[Map]

    @classmethod
    def fit(cls, held_out: HeldOut, fit_map: Callable[[HeldOut, int], Map]) -> Self:
        """Fit ``fit_map(rows, label)`` to each column of scores and of 0/1 labels."""
        labels = list(_split_labels(held_out))
        lender = _Lender(labels)
        return cls([fit_map(lender.top_up(own), k) for k, own in enumerate(labels)])

    def margins(self, scores: Scores, span: slice) -> Array:
        """Return the calibrated log-odds of some rows, a column for each label."""
        block = read_block(scores.values, span)
        features = None if scores.features is None else scores.features[span]
        columns = []
        for k, own in enumerate(self.maps):
            column = Scores(block[:, k], scores.are_probabilities, features)
            logits = own.transform(column, slice(0, block.shape[0]))
            columns.append(logits[:, 1] - logits[:, 0])
        return namespace(block).stack(columns, axis=1)

    def attributes(self) -> dict[str, Any]:
        """Return each attribute as an array along the labels, or else as a list."""
        each = [own.attributes() for own in self.maps]
        stacked = {name: _stack([one[name] for one in each]) for name in each[0]}
        return stacked | {"_per_label": list(stacked)}

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], kind: type[Map]) -> Self:
        """Return the maps of this kind that have these stacked `attributes`."""
        names = attributes["_per_label"]
        each = zip(*(attributes[name] for name in names), strict=True)
        return cls(
            [
                kind.from_attributes(
                    {**attributes, **dict(zip(names, own, strict=True))}
                )
                for own in each
            ]
        )


def _stack(values: list[Any]) -> Any:
    are_numbers = all(isinstance(v, float | int | np.ndarray) for v in values)
    if are_numbers and len({np.shape(value) for value in values}) == 1:
        return np.array(values)
    return values


def _split_labels(held_out: HeldOut) -> Iterator[HeldOut]:
    """Yield each label as a two-class problem, without its ignored entries."""
    values, weights = to_host(held_out.scores.values), held_out.weights
    names = held_out.classes if held_out.classes is not None else range(values.shape[1])
    for k, name in enumerate(names):
        truth = held_out.truth[:, k].astype(np.intp)
        own = replace(
            held_out,
            scores=replace(held_out.scores, values=np.ascontiguousarray(values[:, k])),
            truth=truth,
            weights=weights if weights is None or weights.ndim == 1 else weights[:, k],
            classes=np.array([f"not {name}", str(name)]),
        )
        counts = (truth >= 0) & (True if own.weights is None else own.weights > 0)
        yield own if counts.all() else own.take(np.flatnonzero(counts))


@dataclass(frozen=True)
class _Lender:
    """Adds to a label with few cases some light rows that stand for all labels.

    They act as a prior: with no cases of its own, a label gets about the map that all
    labels have together, and its own rows take over as its cases grow.
    """

    labels: list[HeldOut]

    def top_up(self, own: HeldOut) -> HeldOut:
        """Return a label's rows, with borrowed ones if it has few cases."""
        cases = min(_count(own, outcome) for outcome in (0, 1))
        if cases >= _ENOUGH_CASES:
            return own
        pool, pooled_cases = self._pool
        wanted = _BORROWED_CASES * (1 - cases / _ENOUGH_CASES)
        share = min(wanted / max(pooled_cases, 1), 1)
        joined = _join([own, replace(pool, weights=_weights(pool) * share)])
        return replace(joined, n_borrowed=len(pool.truth))

    @cached_property
    def _pool(self) -> tuple[HeldOut, float]:
        """Rows at even quantiles of each outcome's scores, and the cases in all."""
        everything = _join(self.labels)
        parts = []
        for outcome in np.unique(everything.truth):
            indices = np.flatnonzero(everything.truth == outcome)
            indices = indices[np.argsort(everything.scores.values[indices])]
            ends = np.cumsum(_weights(everything)[indices])
            middles = (np.arange(_POOL_ROWS) + 0.5) * (ends[-1] / _POOL_ROWS)
            chosen, counts = np.unique(ends.searchsorted(middles), return_counts=True)
            part = everything.take(indices[chosen])
            parts.append(replace(part, weights=counts * (ends[-1] / _POOL_ROWS)))
        cases = min(sum(_count(own, y) for own in self.labels) for y in (0, 1))
        return _join(parts), cases


def _weights(rows: HeldOut) -> Floats:
    return np.ones(len(rows.truth)) if rows.weights is None else rows.weights


def _count(rows: HeldOut, outcome: int) -> float:
    """Return how many independent rows have this outcome."""
    weights = _weights(rows)[rows.truth == outcome]
    return effective_size(weights, len(weights)) / rows.repeats if len(weights) else 0.0


def _join(parts: list[HeldOut]) -> HeldOut:
    """Return the rows of all parts, which count as different rows of the user's."""

    def joined(arrays: list[Any]) -> Any:
        return None if arrays[0] is None else np.concatenate(arrays)

    sources, start = [], 0
    for part in parts:
        own = (
            np.arange(len(part.truth)) if part.source_rows is None else part.source_rows
        )
        sources.append(own + start)
        start += int(own.max(initial=0)) + 1
    scores = [part.scores for part in parts]
    return replace(
        parts[0],
        scores=Scores(
            joined([s.values for s in scores]),
            scores[0].are_probabilities,
            joined([s.features for s in scores]),
        ),
        truth=joined([part.truth for part in parts]),
        weights=joined([_weights(part) for part in parts]),
        source_rows=joined(sources),
        groups=joined([part.groups for part in parts]),
    )
