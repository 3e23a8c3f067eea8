"""What the scalers share: gather held-out scores, fit a temperature, and predict."""

from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from .._inputs.arrays import Array, ArrayLike, Integers
from .._inputs.blocks import stack_blocks
from .._inputs.categories import as_column
from .._inputs.labels import check_same_length, encode
from .._inputs.logits import Logits, log_softmax, softmax
from .._inputs.options import check_choice
from .._inputs.warn import warn
from .._inputs.weights import Weights, take_weights
from .._solvers.floor import fit_probabilities
from .._solvers.temperature import Problem, TemperatureFit, fit_temperature
from .classifiers import Classifier, require_fitted, thaw
from .folds import Split, Training
from .precomputed import PrecomputedClassifier
from .prefit import Prefit
from .scores import aligned_scores, choose_method, get_scores
from .wrapper import Wrapper

ResponseMethod: TypeAlias = Literal["auto", "decision_function", "predict_proba"]


class Scaler(Wrapper):
    """Base of the scalers, which differ only in `_fit_map` and `_map`."""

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

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return calibrated probabilities, a column for each of `classes_`."""
        logits = self._logits(X)
        return stack_blocks(
            lambda rows: softmax(self._map(logits, rows)), logits.scores
        )

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the log of `predict_proba`, exact even where that underflows."""
        logits = self._logits(X)
        return stack_blocks(
            lambda rows: log_softmax(self._map(logits, rows)), logits.scores
        )

    def _map(self, logits: Logits, rows: slice) -> Array:
        """Return the calibrated logits of some rows, each row's largest being 0."""
        return logits.read(rows, 1 / self.temperature_)

    def _fit_map(self, fit: TemperatureFit) -> None:
        """Learn the map, given the best temperature."""
        self.temperature_ = fit.temperature
        if fit.outcome == "chance":
            warn_of_chance()

    def _logits(self, X: ArrayLike) -> Logits:
        require_fitted(self, "prefit_")
        scores = get_scores(
            self.estimator_, self.response_method_, X, len(self.classes_)
        )
        return Logits(
            scores, self.floor_ if self.response_method_ == "predict_proba" else None
        )

    def _check_options(self) -> None:
        super()._check_options()
        check_choice(
            "response_method",
            self.response_method,
            ("auto", "decision_function", "predict_proba"),
        )

    def _learn_from_fitted(self, X: ArrayLike, y: Any, weights: Weights) -> None:
        truth = encode(y, self.classes_, "the classifier's classes")
        self._settle_method(X, len(y))
        scores = get_scores(
            self.estimator_, self.response_method_, X, len(self.classes_)
        )
        check_same_length(len(truth), scores.shape[0])
        self._learn(scores, truth, weights)

    def _learn_from_folds(
        self, training: Training, splits: list[Split], weights: Weights
    ) -> None:
        y = as_column(training.y, "y")
        self._adopt(training.fit_all(), training.X, y)
        self._settle_method(training.X, len(y))
        truth = encode(y, self.classes_, "the classifier's classes")

        n_held_out = sum(len(test) for _, test in splits)
        splits = [split for split in splits if len(np.unique(truth[split[0]])) > 1]
        usable = [np.isin(truth[test], truth[train]) for train, test in splits]
        n_usable = sum(map(np.count_nonzero, usable))
        if n_usable == 0:
            raise ValueError(
                "No held-out row has its class, and another, in its training fold. Use "
                "a stratified or shuffled cv, or more rows."
            )
        ask = partial(
            aligned_scores, method=self.response_method_, classes=self.classes_
        )
        scores = np.concatenate(training.held_out(ask, splits, self.n_jobs))
        rows, kept = (
            np.concatenate([test for _, test in splits]),
            np.concatenate(usable),
        )
        if n_usable < n_held_out:
            warn(
                f"{n_held_out - n_usable} held-out rows are left out of the fit: "
                "their training fold was missing their class, or had only one."
            )
            scores, rows = scores[kept], rows[kept]
        # Repeated folds show a row several times, but it is still one row.
        repeats = len(rows) / len(np.unique(rows))
        self._learn(scores, truth[rows], take_weights(weights, rows), repeats)

    def _settle_method(self, X: ArrayLike, n_rows: int) -> None:
        classifier, wanted = self.estimator_, self.response_method
        if wanted == "auto" and isinstance(thaw(classifier), PrecomputedClassifier):
            wanted = (
                "decision_function" if classifier.kind == "logits" else "predict_proba"
            )
        self.response_method_ = choose_method(
            classifier, X, n_rows, len(self.classes_), wanted
        )

    def _learn(
        self, scores: Array, truth: Integers, weights: Weights, repeats: float = 1.0
    ) -> None:
        if weights is not None and not weights.any():
            raise ValueError("sample_weight is zero in all held-out rows.")
        if self.response_method_ == "predict_proba":
            fit = fit_probabilities(scores, truth, weights, repeats)
        else:
            has_probabilities = hasattr(self.estimator_, "predict_proba")
            problem = Problem(Logits(scores), truth, weights, repeats)
            fit = fit_temperature(problem, has_probabilities=has_probabilities)
        if fit.n_left_out:
            warn(
                f"{fit.n_left_out} rows are left out of the fit: their true class "
                "has a logit of -inf."
            )
        if fit.outcome == "no_mistakes":
            warn(
                "The classifier makes no mistake on the calibration rows, so they "
                "cannot show how sure it should be. Are they its training rows?"
            )
        self.floor_ = fit.problem.logits.floor or 0.0
        self._fit_map(fit)


def warn_of_chance() -> None:
    """Say that the scores could only be flattened."""
    warn(
        "The classifier is no better than chance on these rows, so its scores are "
        "scaled to almost nothing. Are its classes in the right order?"
    )
