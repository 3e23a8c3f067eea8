"""What the scalers share: fit a map to held-out scores, and predict through it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeAlias

from .._arrays.blocks import stack_blocks
from .._arrays.libraries import Array, ArrayLike
from .._inputs.logits import log_softmax, softmax
from .._inputs.options import check_choice
from .._maps.base import Map
from .._maps.held_out import HeldOut, Scores
from .._wrapping.classifiers import Classifier, require_fitted, top_classes
from .._wrapping.collect import Question, Sample, collect_held_out
from .._wrapping.folds import Folds
from .._wrapping.prefit import Prefit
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
        """Return the most probable calibrated class for each row of X."""
        if self._keeps_predictions():
            return super().predict(X)
        scores, calibration = self._scores(X), self._map()
        return top_classes(
            self.classes_,
            lambda span: calibration.transform(scores, span),
            scores.values,
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return calibrated probabilities, a column for each of `classes_`."""
        return self._calibrate(X, softmax)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the log of `predict_proba`, exact even where that underflows."""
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
        self.response_method_ = choose_method(
            classifier, sample.X, len(sample.y), len(classes), self.response_method
        )
        question = Question(
            classes, self.response_method_, hasattr(classifier, "predict_proba")
        )
        source = classifier if folds is None else folds.with_seen_classes(sample.y)
        held_out = collect_held_out(source, question, sample)
        features, indices = self._features(sample.X, fitting=True), held_out.source_rows
        if features is not None:
            features = features if indices is None else features[indices]
            scores = replace(held_out.scores, features=features)
            held_out = replace(held_out, scores=scores)
        self.__dict__.update(self._fit_map(held_out).attributes())

    def _map(self) -> Map:
        return self._map_type.from_attributes(vars(self))

    def _scores(self, X: ArrayLike) -> Scores:
        require_fitted(self, "prefit_")
        method = self.response_method_
        values = get_scores(self.estimator_, method, X, len(self.classes_))
        return Scores(
            values, method == "predict_proba", self._features(X, fitting=False)
        )

    def _calibrate(self, X: ArrayLike, finish: Callable[[Array], Array]) -> Array:
        scores, calibration = self._scores(X), self._map()
        return stack_blocks(
            lambda span: finish(calibration.transform(scores, span)), scores.values
        )
