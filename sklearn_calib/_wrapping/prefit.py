"""Decide whether a wrapped classifier is kept or trained, also through `clone`.

In cross-validation, keeping a fitted classifier leaks if it was trained on those rows,
and dropping it retrains the user's model. So a clone remembers the fitted original, and
its own `prefit` decides: True keeps that, False trains copies, and "auto" refuses.
"""

import copy
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from .fitted import fresh_copy, holds_trained_network, is_fitted, kept_parts, own_copy
from .nesting import Classifier
from .readers import ScoreReader

Prefit: TypeAlias = bool | Literal["auto"]
#: In a clone: the `estimator` that it was given, and the original that this stands for.
Undecided: TypeAlias = tuple[Classifier, Classifier] | None

_CHOICES = (
    "Pass prefit=True (or wrap it in FrozenEstimator) to keep it as it is, if it was "
    "not trained on these rows; or prefit=False to train a copy of it."
)


@dataclass(frozen=True)
class Wrapped:
    """A wrapper's `estimator`, with what the wrapper was told about it."""

    classifier: Classifier
    prefit: Prefit
    undecided: Undecided

    def check(self) -> None:
        """Refuse a class in place of an instance, and an unknown `prefit`."""
        if isinstance(self.classifier, type):
            name = self.classifier.__name__
            raise TypeError(f"estimator is a class. Pass an instance: {name}().")
        if not isinstance(self.prefit, bool | np.bool_) and self.prefit != "auto":
            raise ValueError(
                f"prefit must be 'auto', True or False; got {self.prefit!r}."
            )

    @property
    def original(self) -> Classifier:
        """The user's own object, which in a clone is not `classifier`."""
        if self.undecided is not None and self.undecided[0] is self.classifier:
            return self.undecided[1]
        return self.classifier

    @property
    def is_untrainable(self) -> bool:
        """Whether the classifier is of a kind that is never trained."""
        return isinstance(self.original, FrozenEstimator | ScoreReader)

    @property
    def is_guessed(self) -> bool:
        """Whether the user left it to us to keep or to train the classifier."""
        return self.prefit == "auto" and not self.is_untrainable

    @property
    def is_trained_here(self) -> bool:
        """Whether the wrapper's `fit` would train the classifier."""
        if self.is_guessed:
            return is_fitted(self.original) is False
        return not (self.prefit or self.is_untrainable)

    @property
    def template(self) -> Classifier:
        """What copies are made from, to be trained."""
        was_frozen_here = isinstance(self.classifier, FrozenEstimator)
        return self.original if was_frozen_here else self.classifier

    def require_trainable(self, *, afresh: bool = False) -> None:
        """Refuse a classifier whose copies would keep what it has learned.

        Parts that the user froze are meant to, unless all must start `afresh`.
        """
        if holds_trained_network(self.original):
            raise ValueError(
                "The classifier holds an instance of a trained network, so its copies "
                "would keep the weights. Give it the network's class in place of the "
                "instance, or pass prefit=True and rows that it has not seen."
            )
        if afresh and kept_parts(self.template):
            raise ValueError("A part of it is frozen, and would not be trained anew")

    def kept(self, has_cv: bool, owner: str, params: dict[str, Any]) -> Classifier:
        """Return the fitted classifier to use, where none is to be trained."""
        if unused := sorted(params.keys() - {"groups"}):
            raise ValueError(
                f"{unused} would not be used: {owner}.fit itself takes only "
                "sample_weight and groups. Other keywords go to the classifier's own "
                "fit, which is called only if it is unfitted or prefit=False."
            )
        original = self.original
        if isinstance(original, ScoreReader) and self.prefit is not True:
            return copy.copy(original) if self.prefit else clone(original)
        if not self.is_guessed:
            is_frozen = isinstance(self.classifier, FrozenEstimator)
            return self.classifier if is_frozen else original
        if is_fitted(original) is None:
            raise ValueError(
                f"There is no telling whether this {type(original).__name__} is "
                "fitted: it has no classes_, no other attribute that ends in an "
                f"underscore, and no __sklearn_is_fitted__. {_CHOICES}"
            )
        if original is not self.classifier:
            raise ValueError(
                f"This {owner} is a clone, as cross-validation and searches make, of "
                f"one that holds a fitted classifier. {_CHOICES}"
            )
        if has_cv:
            raise ValueError(
                f"cv is given, but the classifier is already fitted. {_CHOICES}"
            )
        return own_copy(original)

    def for_clone(self) -> tuple[Classifier, Undecided]:
        """Return the `estimator` of a clone, and what the clone must remember."""
        original = self.original
        if self.is_untrainable:
            return copy.copy(original), None
        is_kept = self.prefit != "auto" and self.prefit
        if is_fitted(original) is False:
            stand_in = fresh_copy(self.template)
            is_needed = is_kept or holds_trained_network(original)
            return stand_in, (stand_in, original) if is_needed else None
        # Frozen, so that no `set_params` on the clone can change the user's model.
        stand_in = FrozenEstimator(original) if is_kept else fresh_copy(self.template)
        return stand_in, (stand_in, original)
