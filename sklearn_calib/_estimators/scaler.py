"""What the scalers share: fit a map to held-out scores, and predict through it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from .._arrays.blocks import stack_blocks
from .._arrays.libraries import Array, ArrayLike, namespace, to_host
from .._inputs.logits import log_softmax, margin_columns, softmax
from .._inputs.options import check_choice
from .._inputs.prior import named_classes
from .._maps.base import Map
from .._maps.held_out import HeldOut, Scores
from .._maps.per_label import LabelMaps
from .._wrapping.classifiers import available_methods, top_classes
from .._wrapping.collect import Question, collect_held_out
from .._wrapping.fitted import require_fitted
from .._wrapping.folds import Folds
from .._wrapping.nesting import Classifier
from .._wrapping.prefit import Prefit
from .._wrapping.readers import Restore, to_rows
from .._wrapping.sample import Sample
from .._wrapping.scores import choose_method, get_scores
from .wrapper import Wrapper

ResponseMethod: TypeAlias = Literal["auto", "decision_function", "predict_proba"]


class Scaler(Wrapper):
    """Base of the scalers. Each names its kind of map, and fits it in `_fit_map`."""

    _map_type: ClassVar[type[Map]]

    def __init__(
        self,
        estimator: Classifier,
        *,
        prefit: Prefit = "auto",
        cv: Any = None,
        response_method: ResponseMethod = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.prefit = prefit
        self.cv = cv
        self.response_method = response_method
        self.n_jobs = n_jobs

    def predict(self, X: ArrayLike) -> Any:
        """Return the most probable calibrated class.

        If the scaler keeps predictions, these are the wrapped classifier's own.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        ndarray of shape (n_samples,)
            One label of `classes_` for each row; if multilabel, a matrix of 0 and 1.
        """
        if self._keeps_predictions():
            return super().predict(X)
        scores, restore = self._scores(X)
        if self.multilabel_:
            return restore((to_host(self._by_label(scores, softmax)) > 0.5).astype(int))
        calibration = self._map()
        return restore(
            top_classes(
                self.classes_,
                lambda span: calibration.transform(scores, span),
                scores.values,
            )
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return calibrated probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        array of shape (n_samples, n_classes)
            A column for each of `classes_`. Saved scores keep their type and layout.
        """
        return self._calibrate(X, softmax)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the log of `predict_proba`, exact even where that underflows.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        array of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        return self._calibrate(X, log_softmax)

    def _fit_map(self, held_out: HeldOut) -> Map:
        raise NotImplementedError

    def _features(self, X: ArrayLike, *, fitting: bool) -> Any:
        """Return a row of numbers for each row of X, if the map looks at features."""
        return None

    def _keeps_predictions(self) -> bool:
        """Tell whether the map keeps each row's order of classes."""
        return False

    def _check_options(self) -> None:
        super()._check_options()
        check_choice(
            "response_method",
            self.response_method,
            ("auto", "decision_function", "predict_proba"),
        )

    def _learn(self, folds: Folds | None, sample: Sample) -> None:
        classifier, classes = self.estimator_, self.classes_
        self.response_method_ = method = choose_method(
            classifier, sample.X, len(classes), self.response_method, self.multilabel_
        )
        has_confidence = "predict_proba" in available_methods(classifier)
        if folds is not None and not self.multilabel_:
            folds = folds.with_seen_classes(sample.y)
        question = Question(classes, method, has_confidence, self.multilabel_)
        held_out = collect_held_out(folds or classifier, question, sample)
        features, indices = self._features(sample.X, fitting=True), held_out.source_rows
        if features is not None:
            features = features if indices is None else features[indices]
            scores = replace(held_out.scores, features=features)
            held_out = replace(held_out, scores=scores)
        if self.multilabel_:
            fitted = LabelMaps.fit(held_out, self._fit_label).attributes()
        else:
            fitted = self._fit_map(held_out).attributes()
        self.__dict__.update(fitted)

    def _fit_label(self, held_out: HeldOut, label: int) -> Map:
        """Fit one label's map, as a scaler of two classes with that label's prior."""
        own = copy.copy(self)
        own.classes_ = np.arange(2)
        if (prior := getattr(self, "prior", None)) is not None:
            names = self.classes_.tolist()
            by_name = named_classes(prior) is not None
            shares = np.array([*map(prior.get, names)] if by_name else prior, float)
            if shares.shape != (len(names),) or np.isnan(shares).any():
                raise ValueError(
                    f"With {len(names)} labels, prior must give each label's share of "
                    "cases: a dict by label, or an array in the order of classes_."
                )
            own.prior = float(shares[label])
        return own._fit_map(held_out)

    def _map(self) -> Map:
        return self._map_type.from_attributes(vars(self))

    def _scores(self, X: ArrayLike) -> tuple[Scores, Restore]:
        require_fitted(self, "prefit_")
        classifier, method = self.estimator_, self.response_method_
        rows, restore = to_rows(classifier, X)
        values = get_scores(
            classifier, method, rows, len(self.classes_), multilabel=self.multilabel_
        )
        features = self._features(X, fitting=False)
        return Scores(values, method == "predict_proba", features), restore

    def _calibrate(self, X: ArrayLike, finish: Callable[[Array], Array]) -> Array:
        scores, restore = self._scores(X)
        if self.multilabel_:
            return restore(self._by_label(scores, finish))
        calibration = self._map()
        return restore(
            stack_blocks(
                lambda span: finish(calibration.transform(scores, span)), scores.values
            )
        )

    def _by_label(self, scores: Scores, finish: Callable[[Array], Array]) -> Array:
        """Return what `finish` gives the outcome 1, with a column for each label."""
        maps = LabelMaps.from_attributes(vars(self), self._map_type)

        def visit(span: slice) -> Array:
            margins = maps.margins(scores, span)
            reshape = namespace(margins).reshape
            both = finish(margin_columns(reshape(margins, (-1,))))
            return reshape(both[:, 1], margins.shape)

        return stack_blocks(visit, scores.values)
