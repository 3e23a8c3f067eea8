"""Decide whether a wrapped classifier is kept or trained, also through `clone`.

In cross-validation, keeping a fitted classifier leaks if it was trained on those rows,
and dropping it retrains the user's model. So under ``prefit="auto"`` a clone remembers
that the choice is open, and refuses to fit.
"""

import copy
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from .._arrays.libraries import ArrayLike
from .classifiers import Classifier, ScoreReader, is_fitted

Prefit: TypeAlias = bool | Literal["auto"]
#: In a clone: the unfitted copy that it was given, and the fitted original.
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
    def original(self) -> Classifier | None:
        """The fitted classifier that this one is an unfitted copy of, if it is."""
        if self.undecided is not None and self.undecided[0] is self.classifier:
            return self.undecided[1]
        return None

    @property
    def is_untrainable(self) -> bool:
        """Whether the classifier is of a kind that is never trained."""
        return isinstance(self.classifier, FrozenEstimator | ScoreReader)

    @property
    def is_trained_here(self) -> bool:
        """Whether the wrapper's `fit` would train the classifier."""
        if self.is_untrainable:
            return False
        if self.prefit == "auto":
            return self.original is None and not is_fitted(self.classifier)
        return not self.prefit

    def kept(self, X: ArrayLike, y: Any, cv: Any, owner: str) -> Classifier:
        """Return the fitted classifier to use, where none is to be trained."""
        classifier, original = self.classifier, self.original
        if isinstance(classifier, ScoreReader):
            return classifier._ready_for(X, y, anew=self.prefit is False)
        if self.prefit == "auto" and not self.is_untrainable:
            if original is not None:
                raise ValueError(
                    f"This {owner} is a clone, as cross-validation and searches make, "
                    f"of one that holds a fitted classifier. {_CHOICES}"
                )
            if cv is not None:
                raise ValueError(
                    f"cv is given, but the classifier is already fitted. {_CHOICES}"
                )
        classifier = classifier if original is None else original
        if not is_fitted(classifier):
            raise NotFittedError(
                "With prefit=True or a FrozenEstimator, the classifier must be fitted. "
                "A fitted one that is a value in a grid needs FrozenEstimator."
            )
        return classifier

    def for_clone(self) -> tuple[Classifier, Undecided]:
        """Return the `estimator` of a clone, and what the clone must remember."""
        classifier, original = self.classifier, self.original
        if original is None and (self.is_trained_here or not is_fitted(classifier)):
            return clone(classifier, safe=False), None
        if self.is_untrainable:
            return copy.copy(classifier), None
        original = classifier if original is None else original
        if self.prefit != "auto" and self.prefit:
            return FrozenEstimator(original), None
        unfitted = clone(classifier, safe=False)
        return unfitted, (unfitted, original)
