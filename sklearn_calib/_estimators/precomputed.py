"""A classifier whose input is its output, for scores that were saved elsewhere."""

import copy
import math
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from .._arrays.axes import as_rows
from .._arrays.blocks import map_blocks, split_rows, stack_blocks
from .._arrays.lazy import Lazy
from .._arrays.libraries import (
    Array,
    ArrayLike,
    as_floats,
    as_numbers,
    is_foreign,
    namespace,
    take,
    to_host,
)
from .._formats.stored import Stored
from .._inputs.arguments import label_names
from .._inputs.false_logits import refuse_false_logits
from .._inputs.frames import column_names
from .._inputs.labels import Classes
from .._inputs.layout import Arranged, Layout, arrange, check_layout
from .._inputs.logits import Logits, lazy_probabilities, softmax
from .._inputs.names import column_order
from .._inputs.options import check_choice
from .._inputs.origin import Origin
from .._inputs.outcomes import refuse_ambiguous_column
from .._inputs.probabilities import as_scores, read_probabilities
from .._wrapping.classifiers import Method, top_classes
from .._wrapping.fitted import require_fitted
from .._wrapping.readers import Restore, ScoreReader, unchanged
from .._wrapping.sample import Sample
from .._wrapping.saved import (
    as_matrices,
    by_label,
    rows_of,
    sample_of,
)
from .._wrapping.scores import as_columns
from .accuracy import LayoutClassifierMixin


class PrecomputedClassifier(Stored, ScoreReader, LayoutClassifierMixin, BaseEstimator):
    """Hand X back as its scores, so that saved outputs work wherever a classifier does.

    It has nothing to learn but its classes, so wrappers never cross-validate it. Its
    outputs, and those of a wrapper around it, have the layout of X. Tensors stay
    tensors, on their device.

    Parameters
    ----------
    kind : {"logits", "proba"}
        What X holds. The log-probabilities of all classes are logits. One column is the
        margin (log-odds), or the probability, of the last of two classes.
    classes : array-like of shape (n_classes,), default=None
        The class of each column of X, in order. By default, those that a frame's column
        names spell, or else the sorted labels of y. If multilabel, the labels' names.
    class_axis : int, default=-1
        The axis of X that holds the classes: -1 for (batch, tokens, vocabulary), and 1
        for (batch, classes, height, width).
    ignore_label : label, default=None
        Rows with this label, such as padding, are left out of `fit`. If it is given,
        scores that are NaN are taken for padding in a prediction too, and stay NaN.
    multilabel : bool, default=False
        Whether X has the shape of y, and each entry is a yes or no of its own. A scaler
        then fits a map for each label along the last axis; give the scores of a binary
        mask a last axis of length 1, to get one map.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted, or the labels. All outputs have this order of columns.
    n_features_in_ : int
        The number of columns of X.

    See Also
    --------
    SplineScaler, TemperatureScaler : Calibrate the saved outputs.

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

    classes_: Classes

    def __init__(
        self,
        kind: Literal["logits", "proba"],
        *,
        classes: ArrayLike = None,
        class_axis: int = -1,
        ignore_label: Any = None,
        multilabel: bool = False,
    ) -> None:
        self.kind = kind
        self.classes = classes
        self.class_axis = class_axis
        self.ignore_label = ignore_label
        self.multilabel = multilabel

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Check the scores, and learn the classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, ..., n_classes) or (n_samples,)
            The scores.
        y : array-like of shape (n_samples, ...)
            True labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Ignored.

        Returns
        -------
        self
            The fitted classifier.
        """
        self.__dict__.pop("_names", None)
        scores = self._learn(X, y, None, None)[1]
        map_blocks(lambda span: self._read(scores, span).shape, split_rows(scores))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score.

        Parameters
        ----------
        X : array-like
            Scores, laid out as in `fit`.

        Returns
        -------
        ndarray
            A class for each row; with `multilabel`, 0 or 1 for each entry.
        """
        X, restore = self._to_rows(X)
        scores = self._sorted(X)
        if self.multilabel:
            return restore((to_host(self._probabilities(scores)) > 0.5).astype(int))
        return restore(
            top_classes(self.classes_, lambda span: self._read(scores, span), scores)
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probabilities in X, or those that its logits stand for.

        Parameters
        ----------
        X : array-like
            Scores, laid out as in `fit`.

        Returns
        -------
        array
            The probability of each of `classes_`, in the layout of X.
        """
        X, restore = self._to_rows(X)
        return restore(self._probabilities(self._sorted(X)))

    @available_if(lambda self: self.kind == "logits")
    def decision_function(self, X: ArrayLike) -> Array:
        """Return the logits in X.

        Parameters
        ----------
        X : array-like
            Logits, laid out as in `fit`.

        Returns
        -------
        array
            The logits of `classes_`. For plain rows of two classes, one margin: the
            second less the first.
        """
        rows, restore = self._to_rows(X)
        logits = self._scores(rows, "decision_function")
        if isinstance(logits, Lazy):
            is_as_given = self._order is None and column_names(X) is None
            return as_numbers(X, "X") if is_as_given else restore(as_floats(logits))
        return restore(logits)

    @property
    def multilabel_(self) -> bool:
        """Whether the fitted classifier is multilabel."""
        require_fitted(self, "classes_")
        return self.multilabel

    @property
    def _method(self) -> Method:
        return "decision_function" if self.kind == "logits" else "predict_proba"

    @property
    def _layout(self) -> Layout:
        layout = Layout()
        if self.class_axis != -1:
            layout["class_axis"] = self.class_axis
        if self.ignore_label is not None:
            layout["ignore_label"] = self.ignore_label
        if self.multilabel is not False:
            layout["multilabel"] = self.multilabel
        return layout

    def _labelled(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, groups: ArrayLike
    ) -> tuple[Self, Sample]:
        # Whatever reads the scores next checks their values.
        if not hasattr(self, "classes_"):
            reader = copy.copy(self)
            return reader, reader._learn(X, y, sample_weight, groups)[0]
        arranged = self._arrange(self._in_order_of_fit(X), y)
        columns = (
            self.classes_.take(np.argsort(self._order))
            if self._order is not None
            else self.classes_
        )
        return self, self._sample(X, arranged, columns, sample_weight, groups)

    def _require_classifier_output(self) -> None:
        is_one_column = self.n_features_in_ == 1 and not self.multilabel
        if is_one_column and self.kind == "proba" and self.classes is None:
            refuse_ambiguous_column(
                self.classes_,
                "PrecomputedClassifier('proba', classes=[0, 1])",
                "certify_threshold, or aurc, with (correct, confidence_score=...)",
            )

    def _to_rows(self, X: ArrayLike) -> tuple[ArrayLike, Restore]:
        layout = self._layout
        if isinstance(X, Lazy) or not (layout or np.ndim(X) > 2):
            return X, unchanged
        require_fitted(self, "classes_")
        return rows_of(self._in_order_of_fit(X), layout)

    def _scores(self, X: ArrayLike, method: Method) -> Array:
        scores = self._sorted(X)
        if method != self._method:
            is_softmax = self.kind == "logits" and not self.multilabel
            return (
                lazy_probabilities(scores)
                if is_softmax
                else self._probabilities(scores)
            )
        is_pair = tuple(scores.shape[1:]) == (2,) and not isinstance(scores, Lazy)
        if self.kind == "proba" or self.multilabel or not is_pair:
            return scores
        scores = as_floats(scores)
        with np.errstate(over="ignore", invalid="ignore"):
            return scores[:, 1] - scores[:, 0]

    def _learn(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, groups: ArrayLike
    ) -> tuple[Sample, Array]:
        """Learn what the columns are. Return the sample, and its unchecked scores."""
        check_choice("kind", self.kind, ("logits", "proba"))
        arranged, is_logits = self._arrange(X, y), self.kind == "logits"
        if self.multilabel:
            # The scores may have a last axis of length 1 that the labels lack.
            shape = tuple(as_numbers(X, "X").shape)
            given = label_names(replace(arranged, origin=Origin(shape)), self.classes)
            order, width = np.arange(len(given)), len(given)
        else:
            given, _ = arranged.resolve(
                self.classes, keyword="classes", from_logits=is_logits
            )
            order, width = np.argsort(given), math.prod(arranged.scores.shape[1:])
        sample = self._sample(X, arranged, given, sample_weight, groups)
        if is_logits:
            refuse_false_logits(
                arranged.scores, "X", "Use PrecomputedClassifier('proba')."
            )
        self.classes_, self.n_features_in_ = given[order], width
        self._names = arranged.names
        self._order = None if (order[1:] > order[:-1]).all() else order
        return sample, arranged.scores

    def _arrange(self, X: ArrayLike, y: ArrayLike) -> Arranged:
        check_layout(self._layout)
        if self.multilabel and self.class_axis != -1:
            raise ValueError("With multilabel=True, the labels must be the last axis.")
        return arrange(
            y,
            X,
            "X",
            class_axis=self.class_axis,
            ignore_label=self.ignore_label,
            multilabel=self.multilabel,
        )

    def _sample(
        self,
        X: ArrayLike,
        arranged: Arranged,
        columns: Classes,
        sample_weight: ArrayLike,
        groups: ArrayLike,
    ) -> Sample:
        sample = sample_of(arranged, sample_weight, groups)
        if self.multilabel:
            scores = as_numbers(self._in_order_of_fit(X), "X")
            return as_matrices(sample, arranged, by_label(scores))
        if arranged.is_one_hot:
            sample = replace(sample, y=columns[sample.y])
        # A frame of plain rows stays a frame, for a map that reads it as features.
        return sample if isinstance(sample.X, Lazy) else replace(sample, X=X)

    def _read(self, scores: Array, span: slice) -> Array:
        """Return a checked block of probabilities, or of logits."""
        if self.kind == "proba":
            return read_probabilities(scores, span)
        return Logits(scores).read(span)

    def _probabilities(self, scores: Array) -> Array:
        rows = as_rows(as_floats(scores), None) if self.multilabel else scores
        finish = softmax if self.kind == "logits" else unchanged
        proba = stack_blocks(lambda span: finish(self._read(rows, span)), rows)
        if self.multilabel:
            return namespace(proba).reshape(proba[:, 1], tuple(scores.shape))
        return proba

    def _in_order_of_fit(self, X: ArrayLike) -> ArrayLike:
        order = column_order(X, getattr(self, "_names", None))
        return X if order is None else take(as_numbers(X, "X"), order, axis=1)

    def _sorted(self, X: ArrayLike) -> Array:
        """Return rows of scores, with their columns in the order of `classes_`."""
        require_fitted(self, "classes_")
        X = self._in_order_of_fit(X)
        scores = as_numbers(X, "X") if self.multilabel else as_scores(X, "X")
        width = scores.shape[1] if scores.ndim == 2 else 1
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but PrecomputedClassifier is expecting "
                f"{self.n_features_in_} features as input."
            )
        if self._order is None:
            return scores
        if scores.ndim == 1 and self.kind == "logits":
            return -as_floats(scores)
        return take(as_columns(scores, "predict_proba"), self._order, axis=1)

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
