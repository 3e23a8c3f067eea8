"""What every estimator that wraps a classifier shares: `fit`, routing and tags."""

import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.multiclass import check_classification_targets

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.categories import factorize
from .._inputs.labels import Classes, check_same_length
from .._inputs.warn import warn
from .._wrapping.adopt import learn_classes
from .._wrapping.fitted import require_fitted
from .._wrapping.folds import Folds, Split, Training, count_rows, make_splits
from .._wrapping.nesting import Classifier, thaw
from .._wrapping.predict import predict_labels, predicts_labels
from .._wrapping.prefit import Prefit, Undecided, Wrapped
from .._wrapping.readers import read_sample, to_rows
from .._wrapping.routing import route
from .._wrapping.sample import Sample, check_target
from .._wrapping.training_rows import are_training_rows
from .accuracy import LayoutClassifierMixin


class Wrapper(Stored, LayoutClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Base of the estimators that learn something from a classifier's held-out output.

    `fit` settles which fitted classifier to use. A subclass then learns in `_learn`.
    """

    estimator: Classifier
    prefit: Prefit
    cv: Any
    n_jobs: int | None
    estimator_: Classifier
    classes_: Classes
    multilabel_: bool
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
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            True labels; for a multilabel classifier, a matrix of 0 and 1.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, which also reach a classifier that is trained here.
        **fit_params : dict
            `groups` marks rows that belong together, which stay in one fold. The rest
            go to the classifier's `fit`. With metadata routing on, each goes where it
            is requested.

        Returns
        -------
        self
            The fitted estimator.
        """
        # A fit that fails halfway must not pass for fitted, with parts of two fits.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._check_options()
        if "clusters" in fit_params:
            raise ValueError("In fit, pass rows that belong together as groups=.")
        wrapped, groups = self._wrapped(), fit_params.get("groups")
        is_prefit = not wrapped.is_trained_here
        if is_prefit:
            kept = wrapped.kept(self.cv is not None, type(self).__name__, fit_params)
            kept, sample = read_sample(kept, X, y, sample_weight, groups)
            self._fit_around(kept, sample, fit_params)
        else:
            wrapped.require_trainable()
            y = check_target(y)
            sample = Sample.check(X, y, sample_weight, groups)
            fitted, folds = self._train(*self._plan_training(sample, y, fit_params))
            self._learn(folds, self._adopt(fitted, sample))
        self.prefit_ = is_prefit
        return self

    def predict(self, X: ArrayLike) -> Any:
        """Return the wrapped classifier's own predictions.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        ndarray of shape (n_samples,)
            One label of `classes_` for each row.
        """
        require_fitted(self, "prefit_")
        X, restore = to_rows(self.estimator_, X)
        return restore(
            predict_labels(
                self.estimator_, X, self.classes_, by_predict=self._predicts_labels
            )
        )

    def get_metadata_routing(self) -> MetadataRouter:
        """Return what `fit` uses itself, and sends to the splitter and classifier.

        Returns
        -------
        MetadataRouter
            The routes.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        splitter = self.cv if hasattr(self.cv, "split") else StratifiedGroupKFold()
        router.add(
            splitter=splitter,
            method_mapping=MethodMapping().add(caller="fit", callee="split"),
        )
        if (wrapped := self._wrapped()).is_trained_here:
            mapping = MethodMapping().add(caller="fit", callee="fit")
            router.add(estimator=wrapped.template, method_mapping=mapping)
        return router

    def _check_options(self) -> None:
        self._wrapped().check()

    def _check_n_classes(self, n_classes: int) -> None:
        if n_classes < 2:
            raise ValueError("There is only one class; a classifier needs two or more.")

    def _learn(self, folds: Folds | None, sample: Sample) -> None:
        """Learn from the folds or, without any, from `estimator_` on all rows."""
        raise NotImplementedError

    def _train(
        self, training: Training, splits: list[Split]
    ) -> tuple[Classifier, Folds]:
        """Return the classifier to predict with, and the folds to learn from."""
        return training.fit(), Folds(splits, training, self.n_jobs)

    def _make_splits(self, sample: Sample, params: dict[str, Any]) -> list[Split]:
        return make_splits(self.cv, sample, params)

    def _wrapped(self) -> Wrapped:
        return Wrapped(self.estimator, self.prefit, self._undecided)

    @property
    def _inner_classifier(self) -> Classifier:
        return self.estimator_

    def _fit_around(
        self, kept: Classifier, sample: Sample, params: dict[str, Any]
    ) -> None:
        """Learn from a fitted classifier or, on its training rows, from its copies."""
        try:
            given, sample = sample, self._adopt(kept, sample)
            if not self._needs_copies(sample):
                return self._learn(None, sample)
        except NotFittedError as error:
            raise NotFittedError(
                "With prefit=True or a FrozenEstimator, the classifier must be fitted. "
                "A fitted one that is a value in a grid needs FrozenEstimator."
            ) from error
        seen = "These are the rows that the classifier was trained on"
        try:
            self._wrapped().require_trainable(afresh=True)
            training, splits = self._plan_training(given, given.y, params)
            self._learn(Folds(splits, training, self.n_jobs), sample)
        except Exception as error:
            raise ValueError(
                f"{seen}, and copies of it cannot be cross-validated in its place "
                f"({error}). Pass rows that it has not seen."
            ) from error
        warn(
            f"{seen}, and it is right too often on its training rows. So copies of it "
            f"were cross-validated to fit {type(self).__name__}; the classifier itself "
            "is unchanged. Fresh rows, or an unfitted classifier, avoid this warning."
        )

    def _needs_copies(self, sample: Sample) -> bool:
        """Tell whether the kept classifier was trained on the very rows of `sample`."""
        return self._wrapped().is_guessed and are_training_rows(
            self.estimator_, sample, self.classes_
        )

    def _plan_training(
        self, sample: Sample, y: ArrayLike, params: dict[str, Any]
    ) -> tuple[Training, list[Split]]:
        check_same_length(len(sample.y), count_rows(sample.X))
        if not sample.is_matrix:
            distinct, _ = factorize(sample.y, "y")
            check_classification_targets(np.repeat(distinct, 2))
            self._check_n_classes(len(distinct))
        template = self._wrapped().template
        to_classifier, to_splitter = route(self, template, sample.weights, params)
        training = Training(template, sample.X, y, to_classifier)
        return training, self._make_splits(sample, to_splitter)

    def _adopt(self, fitted: Classifier, sample: Sample) -> Sample:
        """Take `fitted` as the classifier to predict with. One-hot labels get names."""
        classes, self.multilabel_, sample = learn_classes(fitted, sample)
        self._check_n_classes(2 if self.multilabel_ else len(classes))
        self.estimator_, self.classes_ = fitted, classes
        self._predicts_labels = self.multilabel_ or predicts_labels(
            fitted, sample.X, classes
        )
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
        return sample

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
                tags.classifier_tags = replace(inner.classifier_tags)
        return tags
