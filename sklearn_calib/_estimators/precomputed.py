"""A classifier whose input is its output, for scores that were saved elsewhere."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from .._arrays.blocks import map_blocks, read_block, split_rows, stack_blocks
from .._arrays.libraries import (
    Array,
    ArrayLike,
    as_floats,
    is_foreign,
    take,
    to_host,
)
from .._formats.stored import Stored
from .._inputs.frames import column_names
from .._inputs.labels import (
    Classes,
    resolve_classes,
)
from .._inputs.logits import Logits, softmax
from .._inputs.options import check_choice
from .._inputs.probabilities import are_probabilities, as_scores, read_probabilities
from .._wrapping.classifiers import Method, ScoreReader, require_fitted, top_classes
from .._wrapping.scores import as_columns


class PrecomputedClassifier(Stored, ScoreReader, ClassifierMixin, BaseEstimator):
    """Hand X back as its scores, so that saved outputs work wherever a classifier does.

    It has nothing to learn but its classes, so wrappers never cross-validate it.
    Tensors stay tensors, on their device.

    Parameters
    ----------
    kind : {"logits", "proba"}
        What X holds. Log-probabilities are logits. One column is the margin, or the
        probability, of the last of two classes.
    classes : array-like of shape (n_classes,), default=None
        The class of each column of X, in order. By default, the sorted labels of y.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted. The columns of all outputs are in this order.
    n_features_in_ : int
        The number of columns of X.

    Examples
    --------
    The columns of X are in a network's own order, and come back sorted:

    >>> from sklearn_calib import PrecomputedClassifier
    >>> proba = [[0.9, 0.1], [0.2, 0.8]]
    >>> saved = PrecomputedClassifier("proba", classes=["dog", "cat"])
    >>> saved.fit(proba, ["dog", "cat"]).predict_proba(proba)
    array([[0.1, 0.9],
           [0.8, 0.2]])
    """

    def __init__(
        self, kind: Literal["logits", "proba"], *, classes: ArrayLike = None
    ) -> None:
        self.kind = kind
        self.classes = classes

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Check the scores, and learn the classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_classes) or (n_samples,)
            The scores.
        y : array-like of shape (n_samples,)
            True labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Ignored.

        Returns
        -------
        self
            The fitted classifier.
        """
        scores = self._learn_classes(X, y)
        map_blocks(lambda span: self._read(scores, span).shape, split_rows(scores))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score in each row of X."""
        scores = self._sorted(X)
        return top_classes(self.classes_, lambda span: self._read(scores, span), scores)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probabilities in X, or the softmax of its logits."""
        scores = self._sorted(X)
        if self.kind == "proba":
            return as_columns(scores, "predict_proba")
        return stack_blocks(lambda span: softmax(self._read(scores, span)), scores)

    @available_if(lambda self: self.kind == "logits")
    def decision_function(self, X: ArrayLike) -> Array:
        """Return the logits in X; for two classes, the second less the first."""
        scores = self._sorted(X)
        if scores.ndim == 1 or scores.shape[1] > 2:
            return scores
        scores = as_floats(scores)
        with np.errstate(over="ignore", invalid="ignore"):
            return scores[:, 1] - scores[:, 0]

    @property
    def _method(self) -> Method:
        return "decision_function" if self.kind == "logits" else "predict_proba"

    def _ready_for(self, X: ArrayLike, y: ArrayLike, *, anew: bool) -> Self:
        if hasattr(self, "classes_") and not anew:
            return self
        fresh = clone(self)
        # Whatever reads the scores next checks their values.
        fresh._learn_classes(X, y)
        return fresh

    def _learn_classes(self, X: ArrayLike, y: ArrayLike) -> Array:
        """Do all of `fit` but the pass over the values, and return the scores."""
        check_choice("kind", self.kind, ("logits", "proba"))
        scores = as_scores(X, "X")
        given, _ = resolve_classes(
            y,
            tuple(scores.shape),
            self.classes,
            keyword="classes",
            names=column_names(X),
        )
        if self.kind == "logits" and _look_like_probabilities(scores):
            raise ValueError(
                "X holds probabilities, not logits: every row is within [0, 1] and "
                "sums to 1. Use PrecomputedClassifier('proba')."
            )
        order = np.argsort(given)
        self.classes_: Classes = given[order]
        self.n_features_in_ = scores.shape[1] if scores.ndim == 2 else 1
        self._names = column_names(X)
        self._order = None if (order[1:] > order[:-1]).all() else order
        return scores

    def _read(self, scores: Array, span: slice) -> Array:
        if self.kind == "proba":
            return read_probabilities(scores, span)
        return Logits(scores).read(span)

    def _sorted(self, X: ArrayLike) -> Array:
        require_fitted(self, "classes_")
        scores = as_scores(X, "X")
        width = scores.shape[1] if scores.ndim == 2 else 1
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but PrecomputedClassifier is expecting "
                f"{self.n_features_in_} features as input."
            )
        names = column_names(X)
        if (
            names
            and self._names
            and names != self._names
            and set(names) == set(self._names)
        ):
            raise ValueError(
                f"The columns of X must be in the order of fit: {self._names}."
            )
        if self._order is None:
            return scores
        if scores.ndim == 1 and self.kind == "logits":
            return -as_floats(scores)
        scores = as_columns(scores, "predict_proba")
        return take(scores, self._order, axis=1)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        # A tensor of classes would tie the pickle to its library and its device.
        return (
            state | {"classes": to_host(self.classes)}
            if is_foreign(self.classes)
            else state
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        return tags


def _look_like_probabilities(scores: Array) -> bool:
    if not all(
        are_probabilities(read_block(scores, span)) for span in split_rows(scores)
    ):
        return False
    # Tiny margins of both signs are within rounding of [0, 1] too.
    return scores.ndim == 2 or bool(
        to_host(scores).min() >= -0.01 * to_host(scores).max()
    )
