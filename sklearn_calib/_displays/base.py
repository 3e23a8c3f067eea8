"""The ways to make a display, from a classifier or from cross-validation."""

import inspect
from typing import Any, ClassVar, Self

from .._arrays.libraries import ArrayLike
from .._inputs.layout import pop_layout
from .._metrics.rows import Rows
from .._wrapping.nesting import Classifier
from .._wrapping.predictions import pool_cv_results, predictions_of
from .._wrapping.readers import reader_of


class Display:
    """Base of the displays, which add `from_predictions`, `_compute` and `plot`."""

    #: The keywords of `_compute`.
    _curve_options: ClassVar[set[str]]

    #: Whether the curve ranks rows by confidence, which one column leaves in doubt.
    _ranks_rows: ClassVar[bool] = False

    def __init__(self, curve: Any, *, name: str | None = None) -> None:
        self.curve = curve
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Classifier,
        X: ArrayLike,
        y: ArrayLike,
        *,
        pos_label: Any = None,
        sample_weight: ArrayLike = None,
        clusters: ArrayLike = None,
        name: str | None = None,
        **options: Any,
    ) -> Self:
        """Draw the curve of a fitted classifier.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier with `predict_proba`.
        X, y : array-like
            Rows that it has not seen, and their labels.
        pos_label, sample_weight
            As in `expected_calibration_error`.
        clusters : array-like of shape (n_samples,), default=None
            The patient, image or question that each row belongs to. Intervals allow for
            rows of one cluster being alike.
        name : str, default=None
            The name in the legend; by default, that of the classifier's class.
        **options : dict
            The arguments of the function that computes the curve, and of `plot`.

        Returns
        -------
        display
            The display, drawn.
        """
        predictions = predictions_of(
            estimator, X, y, pos_label, sample_weight, **pop_layout(options)
        )
        reader, is_told = reader_of(estimator), "confidence_score" in options
        if cls._ranks_rows and reader and pos_label is None and not is_told:
            reader._require_classifier_output()
        name = type(estimator).__name__ if name is None else name
        return cls._draw(Rows(predictions.with_clusters(clusters)), name, options)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: dict[str, Any],
        X: ArrayLike,
        y: ArrayLike,
        *,
        pos_label: Any = None,
        sample_weight: ArrayLike = None,
        clusters: ArrayLike = None,
        name: str | None = None,
        **options: Any,
    ) -> Self:
        """Draw one curve of the held-out predictions of all folds together.

        Parameters
        ----------
        cv_results : dict
            From ``cross_validate(..., return_estimator=True, return_indices=True)``.
        X, y : array-like
            The data that `cross_validate` was given.
        pos_label, sample_weight, clusters, name, **options
            As in `from_estimator`.

        Returns
        -------
        display
            The display, drawn.
        """
        predictions = pool_cv_results(cv_results, X, y, pos_label, sample_weight)
        name = type(cv_results["estimator"][0]).__name__ if name is None else name
        return cls._draw(Rows(predictions.with_clusters(clusters)), name, options)

    @classmethod
    def _draw(cls, rows: Rows, name: str | None, options: dict[str, Any]) -> Self:
        drawing = {
            key: options.pop(key)
            for key in inspect.signature(cls.plot).parameters
            if key in options
        }
        if unknown := options.keys() - cls._curve_options:
            raise TypeError(
                f"{cls.__name__} has no option {min(unknown)!r}. The legend's entry is "
                "name=, and properties of the line go in curve_kwargs=."
            )
        return cls(cls._compute(rows, **options), name=name).plot(**drawing)

    @staticmethod
    def _compute(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def plot(self, *args: Any, **kwargs: Any) -> Self:
        raise NotImplementedError
