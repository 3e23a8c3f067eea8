"""Decide whether a wrapped classifier is kept or trained, also through `clone`."""

import copy
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from .._inputs.arrays import ArrayLike
from .classifiers import Classifier, is_fitted
from .precomputed import PrecomputedClassifier

Prefit: TypeAlias = bool | Literal["auto"]

_CHOICES = (
    "Pass prefit=True (or wrap it in FrozenEstimator) to keep it as it is, if it was "
    "not trained on these rows; or prefit=False to train a copy of it."
)


class PrefitEstimator(BaseEstimator):
    """An estimator whose `estimator` may be fitted already.

    In cross-validation, keeping a fitted classifier leaks if it was trained on those
    rows, and dropping it retrains the user's model. So under ``prefit="auto"`` a clone
    remembers that the choice is open, and refuses to fit.
    """

    estimator: Classifier
    prefit: Prefit
    cv: Any

    #: In a clone that cannot tell whether to keep a fitted classifier: the unfitted
    #: copy that it was given, and the original.
    _undecided: tuple[Classifier, Classifier] | None = None

    def _check_options(self) -> None:
        if isinstance(self.estimator, type):
            raise TypeError(
                f"estimator is a class. Pass an instance: {self.estimator.__name__}()."
            )
        if not isinstance(self.prefit, bool | np.bool_) and self.prefit != "auto":
            raise ValueError(
                f"prefit must be 'auto', True or False; got {self.prefit!r}."
            )

    def _trains(self) -> bool:
        """Tell whether `fit` would train the classifier."""
        if isinstance(self.estimator, FrozenEstimator | PrecomputedClassifier):
            return False
        if self.prefit == "auto":
            return self._original() is None and not is_fitted(self.estimator)
        return not self.prefit

    def _original(self) -> Classifier | None:
        """Return the fitted classifier that `estimator` is an undecided copy of."""
        if self._undecided is not None and self._undecided[0] is self.estimator:
            return self._undecided[1]
        return None

    def _fitted_classifier(self, X: ArrayLike, y: Any) -> Classifier | None:
        """Return the classifier to use as it is, or None if one is to be trained."""
        if self._trains():
            return None
        classifier, original = self.estimator, self._original()
        if isinstance(classifier, PrecomputedClassifier):
            if self.prefit is False or not is_fitted(classifier):
                classifier = clone(classifier)
                # Whatever reads the scores next checks their values.
                classifier._learn_classes(X, y)
            return classifier
        if self.prefit == "auto" and not isinstance(classifier, FrozenEstimator):
            if original is not None:
                raise ValueError(
                    f"This {type(self).__name__} is a clone, as cross-validation and "
                    f"searches make, of one that holds a fitted classifier. {_CHOICES}"
                )
            if self.cv is not None:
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

    def __sklearn_clone__(self) -> Self:
        classifier, original = self.estimator, self._original()
        if original is None and (self._trains() or not is_fitted(classifier)):
            return super().__sklearn_clone__()
        template = copy.copy(self)
        template.estimator = None
        twin = super(PrefitEstimator, template).__sklearn_clone__()
        if isinstance(classifier, FrozenEstimator | PrecomputedClassifier):
            twin.estimator = copy.copy(classifier)
        elif self.prefit != "auto" and self.prefit:
            twin.estimator = FrozenEstimator(
                classifier if original is None else original
            )
        else:
            twin.estimator = clone(classifier, safe=False)
            twin._undecided = (
                twin.estimator,
                classifier if original is None else original,
            )
        return twin
