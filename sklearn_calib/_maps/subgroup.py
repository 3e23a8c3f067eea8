"""The map that follows a spline with a correction from each row's features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, logit

from .._arrays.blocks import stack_blocks
from .._arrays.libraries import Array, Flags, Floats, to_device, to_host
from .._arrays.rowwise import pick, row_max
from .._inputs.logits import softmax
from .base import Map
from .boosting import (
    Correction,
    Outcomes,
    apply_correction,
    count_trees,
    fit_correction,
)
from .copies import find_observations
from .held_out import HeldOut, Scores
from .spline import SplineMap
from .start import prior_shift

# Log-odds are cut off here, where a probability still differs from 0 and 1.
_SUREST = 30.0


@dataclass(frozen=True)
class SubgroupMap(Map):
    """A spline, then a correction to the log-odds of each class against the rest.

    Two classes need only one correction, that of the second.
    """

    spline: SplineMap
    corrections: list[Correction | None]
    #: What is added to each logit last of all, for other shares of the classes.
    prior_shift: Floats

    @classmethod
    def fit(
        cls,
        held_out: HeldOut,
        *,
        is_category: Flags,
        prior: Floats | None,
        rng: np.random.Generator,
    ) -> Self:
        """Fit the spline, and boost what it leaves for each class."""
        spline, scores = SplineMap.fit(held_out), held_out.scores
        logits = to_host(
            stack_blocks(lambda span: spline.transform(scores, span), scores.values)
        )
        # No correction can reach a row whose true class is masked.
        weights = np.isfinite(pick(logits, held_out.truth)).astype(np.float64)
        if held_out.weights is not None:
            weights *= held_out.weights
        counts: Any = np.bincount(held_out.truth, weights, scores.n_classes)
        # Borrowed rows would teach the trees the subgroups of other labels.
        indices = np.flatnonzero(weights[: len(weights) - held_out.n_borrowed])
        own, logits = held_out.take(indices), logits[indices]
        corrections = _fit_corrections(own, weights[indices], logits, is_category, rng)
        return cls(spline, corrections, prior_shift(counts, prior))

    def transform(self, scores: Scores, span: slice) -> Array:
        block, changes = self.spline.transform(scores, span), self.prior_shift
        if any(self.corrections):
            changes = changes + self._correct(to_host(block), scores.features[span])
        block = block + to_device(changes, block, block.dtype)
        return block - row_max(block)[:, None]

    def attributes(self) -> dict[str, Any]:
        n_trees = np.array([count_trees(correction) for correction in self.corrections])
        own = {
            "corrections_": self.corrections,
            "n_trees_": n_trees,
            "prior_shift_": self.prior_shift,
        }
        return self.spline.attributes() | own

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> Self:
        return cls(
            SplineMap.from_attributes(attributes),
            attributes["corrections_"],
            attributes["prior_shift_"],
        )

    def _correct(self, logits: Floats, features: Floats) -> Floats:
        """Return what the trees add to each logit."""
        before = _log_odds(logits)
        changes = np.column_stack(
            [
                apply_correction(correction, features, column)
                for correction, column in zip(self.corrections, before.T, strict=True)
            ]
        )
        if len(self.corrections) == 1:
            return changes * [0, 1]
        # Adding the changes themselves would count a mix-up of two classes twice. So a
        # corrected class gets its own new probability, and the others make room.
        own = log_expit(before + changes) - log_expit(before)
        room = (own - changes).sum(axis=1, keepdims=True)
        return np.where([bool(each) for each in self.corrections], own, room)


def _log_odds(logits: Floats) -> Floats:
    """Return the log-odds of each class that is corrected."""
    proba = softmax(logits.astype(np.float64))
    corrected = proba[:, 1:] if proba.shape[1] == 2 else proba
    return np.clip(logit(corrected), -_SUREST, _SUREST)


def _fit_corrections(
    held_out: HeldOut,
    weights: Floats,
    logits: Floats,
    is_category: Flags,
    rng: np.random.Generator,
) -> list[Correction | None]:
    log_odds = _log_odds(logits)
    # Rows without a mistake cannot show how sure to be: trees would only sharpen.
    if (logits.argmax(axis=1) == held_out.truth).all():
        return [None] * log_odds.shape[1]
    indices, weights, units, repeats = find_observations(held_out, weights, log_odds)
    features, truth = held_out.scores.features[indices], held_out.truth[indices]
    first = logits.shape[1] - log_odds.shape[1]
    by_class = (
        Outcomes(column, truth == k, weights, units, repeats)
        for k, column in enumerate(log_odds[indices].T, first)
    )
    return [fit_correction(each, features, is_category, rng) for each in by_class]
