"""Scorers for scikit-learn's `scoring=`."""

import copy
import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Self

from sklearn.utils.metadata_routing import MetadataRequest

from .._arrays.libraries import ArrayLike, as_floats
from .._formats.stored import Stored
from .._inputs.layout import check_layout, pop_layout
from .._inputs.predictions import Predictions
from .._inputs.warn import warn
from .._metrics.registry import METRICS, UnknownOptionError, check_options, evaluate
from .._metrics.rows import Rows
from .._wrapping.nesting import Classifier
from .._wrapping.predictions import predictions_of
from .._wrapping.scores import as_columns

Loss = Callable[..., float]


class _NotForDecisionsError(AttributeError, ValueError):
    """A bad argument to the user, and a missing attribute to `hasattr`."""


class CalibrationScorer(Stored):
    """A scorer that lines probabilities up with ``estimator.classes_``.

    It is a class of its own because a function given to `make_scorer` never sees
    `classes_`, and a bare function loses its weights under metadata routing.
    """

    def __init__(
        self,
        metric: str | list[str] | Loss,
        options: dict[str, Any],
        *,
        shared: bool = False,
    ) -> None:
        self._metric = metric
        self._options = options
        self._shared = shared
        self._weight_request: bool | str | None = True
        self.__name__ = (
            _key(metric)
            if isinstance(metric, str)
            else getattr(metric, "__name__", "calibration_scores")
        )

    def __call__(
        self,
        estimator: Classifier,
        X: ArrayLike,
        y_true: ArrayLike,
        *,
        sample_weight: ArrayLike = None,
    ) -> Any:
        """Score a fitted classifier.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier with `predict_proba`.
        X, y_true : array-like
            Rows that it has not seen, and their labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        float or dict
            The score, or one for each name. Greater is better.
        """
        try:
            return self._score(estimator, X, y_true, sample_weight)
        except Exception:
            # A search would put one number in place of the dict, and die of that later.
            error_score = _error_score_of_caller()
            if error_score == "raise" or not isinstance(self._metric, list):
                raise
            warn(
                f"Scoring failed, so it gives {error_score}:\n{traceback.format_exc()}"
            )
            return dict.fromkeys(map(_key, self._metric), error_score)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, routed weights reach this scorer.

        Parameters
        ----------
        sample_weight : bool, str or None
            True, the default, to take them; False not to; or the name that they have.

        Returns
        -------
        scorer
            This one or, as the four ready scorers are shared, a changed copy of it.
        """
        scorer = copy.copy(self) if self._shared else self
        _request(self.__name__, sample_weight)
        scorer._weight_request, scorer._shared = sample_weight, False
        return scorer

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the metadata that this scorer requests.

        Returns
        -------
        MetadataRequest
            The request for `sample_weight`.
        """
        return _request(self.__name__, self._weight_request)

    def _accept_sample_weight(self) -> bool:
        """Answer a search that asks, with routing off, whether to pass weights on."""
        return not callable(self._metric) or _accepts(self._metric, "sample_weight")

    def _score(
        self, estimator: Classifier, X: ArrayLike, y_true: ArrayLike, weights: ArrayLike
    ) -> Any:
        options = dict(self._options)
        layout, pos_label = pop_layout(options), options.get("pos_label")
        predictions = predictions_of(estimator, X, y_true, pos_label, weights, **layout)
        if callable(self._metric):
            return -float(_call_loss(self._metric, predictions, options))
        names = [self._metric] if isinstance(self._metric, str) else self._metric
        values = evaluate(Rows(predictions), names, options)
        scores = {
            _key(name): -value if METRICS[name].is_loss else value
            for name, value in values.items()
        }
        return scores[self.__name__] if isinstance(self._metric, str) else scores

    def __getattr__(self, name: str) -> Any:
        if name in ("_score_func", "_sign"):
            raise _NotForDecisionsError(
                "A calibration scorer judges probabilities, which no decision "
                "threshold changes, so it cannot tune one. Calibrate first, and give "
                "TunedThresholdClassifierCV a score of the decisions, such as a cost."
            )
        raise AttributeError(f"A calibration scorer has no attribute {name!r}.")

    def __repr__(self) -> str:
        metric = self.__name__ if callable(self._metric) else repr(self._metric)
        options = "".join(
            f", {name}={value!r}" for name, value in self._options.items()
        )
        return f"make_calibration_scorer({metric}{options})"


def make_calibration_scorer(
    metric: str | Sequence[str] | Loss, **kwargs: Any
) -> CalibrationScorer:
    """Make a scorer for `scoring=` from a metric's name, several names, or a loss.

    Losses are negated, so that greater is better. Columns are lined up with the
    estimator's `classes_`, so a fold that lacks a class scores correctly.

    Parameters
    ----------
    metric : str, list of str or callable
        ``"ece"``, ``"classwise_ece"``, ``"smooth_ece"``, ``"brier"``, ``"nll"``,
        ``"accuracy"``, ``"aurc"``, ``"excess_aurc"`` or ``"augrc"``. A list makes one
        scorer that predicts once and returns a dict: ``"neg_ece"``, ..., and
        ``"accuracy"``. A loss is called as ``loss(y_true, y_proba)``, with a column
        for every class, and with `labels` if it takes that.
    **kwargs : dict
        `pos_label` and the metrics' own options. Each goes to those that take it.
        `class_axis`, `ignore_label` and `from_logits` describe a classifier's output,
        as in `expected_calibration_error`; a `PrecomputedClassifier` says them itself.

    Returns
    -------
    callable
        ``scorer(estimator, X, y_true, *, sample_weight=None)``.

    See Also
    --------
    expected_calibration_error, brier_loss, negative_log_likelihood : The losses.

    Examples
    --------
    Two metrics from one call of `predict_proba`:

    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_calib import make_calibration_scorer
    >>> X, y = [[0]] * 4, [0, 1, 1, 1]
    >>> scorer = make_calibration_scorer(["brier", "accuracy"])
    >>> scorer(DummyClassifier().fit(X, y), X, y)
    {'neg_brier': -0.1875, 'accuracy': 0.75}
    """
    for name in ("labels", "sample_weight"):
        if name in kwargs:
            raise UnknownOptionError(
                f"{name} is not an option: a scorer gets it with each call."
            )
    metric = next(
        (
            name
            for name, known in METRICS.items()
            if metric and known.function is metric
        ),
        metric,
    )
    options = dict(kwargs)
    check_layout(pop_layout(options))
    if callable(metric):
        for name in options:
            if not _accepts(metric, name):
                raise UnknownOptionError(f"{name!r} is not an option of {metric!r}.")
        return CalibrationScorer(metric, kwargs)
    names: list[Any] = (
        list(metric) if isinstance(metric, list | tuple) and metric else [metric]
    )
    options.pop("pos_label", None)
    check_options(names, options)
    return CalibrationScorer(metric if isinstance(metric, str) else names, kwargs)


def _call_loss(loss: Loss, predictions: Predictions, options: dict[str, Any]) -> float:
    """Call a user's loss on plain rows; multilabel entries are rows of two classes."""
    if _accepts(loss, "labels"):
        options["labels"] = predictions.classes
    if predictions.weights is not None:
        options["sample_weight"] = predictions.weights
    proba = as_floats(as_columns(predictions.proba, "predict_proba"))
    return loss(predictions.classes[predictions.truth], proba, **options)


def _error_score_of_caller() -> Any:
    """Return the `error_score` of the cross-validation that called the scorer.

    scikit-learn has no way to hand it to a scorer. Any other caller gets "raise".
    """
    caller = inspect.stack(context=0)[2].frame
    is_search = caller.f_globals.get("__name__", "").startswith("sklearn.")
    return caller.f_locals.get("error_score", "raise") if is_search else "raise"


def _key(name: str) -> str:
    return f"neg_{name}" if METRICS[name].is_loss else name


def _accepts(function: Loss, keyword: str) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == keyword or p.kind is p.VAR_KEYWORD for p in parameters)


def _request(owner: str, sample_weight: bool | str | None) -> MetadataRequest:
    request = MetadataRequest(owner=owner)
    request.score.add_request(param="sample_weight", alias=sample_weight)
    return request


ece_scorer = CalibrationScorer("ece", {}, shared=True)
classwise_ece_scorer = CalibrationScorer("classwise_ece", {}, shared=True)
brier_scorer = CalibrationScorer("brier", {}, shared=True)
nll_scorer = CalibrationScorer("nll", {}, shared=True)
