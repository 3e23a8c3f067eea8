"""What every estimator that wraps a classifier shares: `fit`, routing and tags."""

import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .._arrays.libraries import ArrayLike, Integers, is_foreign
from .._formats.stored import Stored
from .._inputs.categories import as_column, factorize
from .._inputs.labels import Classes, resolve_classes
from .._inputs.probabilities import as_scores
from .._inputs.weights import Weights, check_weights
from .._wrapping.classifiers import (
    Classifier,
    classes_of,
    require_fitted,
    thaw,
)
from .._wrapping.collect import Sample
from .._wrapping.folds import Folds, Split, Training, make_splits
from .._wrapping.prefit import Prefit, Undecided, Wrapped
from .._wrapping.routing import route
from .._wrapping.scores import available_methods, predict_classes


class Wrapper(Stored, ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Base of the estimators that learn something from a classifier's held-out output.

    `fit` settles which fitted classifier to use. A subclass then learns in `_learn`.
    """

    estimator: Classifier
    prefit: Prefit
    cv: Any
    n_jobs: int | None
    estimator_: Classifier
    classes_: Classes
    _undecided: Undecided = None

    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        **fit_params: Any,
    ) -> Self:
        """Learn from rows that the classifier has not been trained on.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes. It is passed on as it is.
        y : array-like of shape (n_samples,)
            True labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which also reach a classifier that is trained here.
        **fit_params : dict
            `groups` goes to the splitter, and the rest to the classifier's `fit`. With
            metadata routing on, each goes where it is requested.

        Returns
        -------
        self
            The fitted estimator.
        """
        # A fit that fails halfway must not pass for fitted, with parts of two fits.
        self.__dict__.pop("prefit_", None)
        self.__dict__.pop("feature_names_in_", None)
        self._check_options()
        y = self._check_target(y)
        column = as_column(y, "y")
        weights = check_weights(sample_weight, len(column))
        if self._wrapped().is_trained_here:
            fitted, folds = self._train(*self._plan_training(X, y, weights, fit_params))
        else:
            fitted, folds = (
                self._wrapped().kept(X, column, self.cv, type(self).__name__),
                None,
            )
            if unused := sorted(fit_params.keys() - {"groups"}):
                raise ValueError(
                    f"The classifier is already fitted, so {unused} would not be used. "
                    "To train a copy of it, pass prefit=False."
                )
        self._adopt(fitted, X, column)
        self._learn(folds, Sample(X, column, weights, fit_params.get("groups")))
        self.prefit_ = folds is None
        return self

    def predict(self, X: ArrayLike) -> Any:
        """Return the wrapped classifier's own prediction for each row of X."""
        require_fitted(self, "prefit_")
        return predict_classes(self.estimator_, X, self.classes_)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return what `fit` uses itself, and sends to the splitter and classifier."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        splitter = self.cv if hasattr(self.cv, "split") else StratifiedGroupKFold()
        router.add(
            splitter=splitter,
            method_mapping=MethodMapping().add(caller="fit", callee="split"),
        )
        if self._wrapped().is_trained_here:
            mapping = MethodMapping().add(caller="fit", callee="fit")
            router.add(estimator=self.estimator, method_mapping=mapping)
        return router

    def _check_n_classes(self, n_classes: int) -> None:
        if n_classes < 2:
            raise ValueError("There is only one class; a classifier needs two or more.")

    def _check_options(self) -> None:
        self._wrapped().check()

    def _wrapped(self) -> Wrapped:
        return Wrapped(self.estimator, self.prefit, self._undecided)

    def _learn(self, folds: Folds | None, sample: Sample) -> None:
        """Learn from the folds or, without any, from `estimator_` on all rows."""
        raise NotImplementedError

    def _train(
        self, training: Training, splits: list[Split]
    ) -> tuple[Classifier, Folds]:
        """Return the classifier to predict with, and the folds to learn from."""
        return training.fit(), Folds(splits, training, self.n_jobs)

    def _make_splits(
        self, X: ArrayLike, y: ArrayLike, codes: Integers, params: dict[str, Any]
    ) -> list[Split]:
        return make_splits(self.cv, X, y, codes, params)

    def _check_target(self, y: ArrayLike) -> ArrayLike:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        if not hasattr(y, "__len__") and not is_foreign(y):
            y = np.asarray(y)
        if not is_foreign(y) and np.shape(y[:1])[1:] == (1,):
            return column_or_1d(y, warn=True)
        return y

    def _plan_training(
        self, X: ArrayLike, y: ArrayLike, weights: Weights, params: dict[str, Any]
    ) -> tuple[Training, list[Split]]:
        distinct, codes = factorize(as_column(y, "y"), "y")
        check_consistent_length(X, codes)
        check_classification_targets(np.repeat(distinct, 2))
        self._check_n_classes(len(distinct))
        to_classifier, to_splitter = route(self, weights, params)
        training = Training(self.estimator, X, y, to_classifier)
        return training, self._make_splits(X, y, codes, to_splitter)

    def _adopt(self, fitted: Classifier, X: ArrayLike, y: ArrayLike) -> None:
        """Take `fitted` as the classifier that predictions come from."""
        classes = classes_of(fitted)
        if classes is None:
            method = getattr(fitted, available_methods(fitted, "auto")[0])
            shape = tuple(as_scores(method(X), "The classifier's output").shape)
            classes, _ = resolve_classes(y, shape, keyword="classes_")
        self._check_n_classes(len(classes))
        self.estimator_, self.classes_ = fitted, classes
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))

    def __sklearn_clone__(self) -> Self:
        template = copy.copy(self)
        template.estimator = None
        twin = super(Wrapper, template).__sklearn_clone__()
        twin.estimator, undecided = self._wrapped().for_clone()
        if undecided is not None:
            twin._undecided = undecided
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return "prefit_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        classifier = thaw(self.estimator)
        if hasattr(classifier, "__sklearn_tags__"):
            inner = get_tags(classifier)
            # A fitted kernel machine needs all of X's columns, whichever rows it gets.
            pairwise = inner.input_tags.pairwise and self._wrapped().is_trained_here
            tags.input_tags = replace(inner.input_tags, pairwise=pairwise)
            if inner.classifier_tags is not None:
                tags.classifier_tags = replace(inner.classifier_tags, multi_label=False)
        return tags
