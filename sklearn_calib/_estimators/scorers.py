"""Scorers for scikit-learn's `scoring=`."""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Self

from sklearn.utils.metadata_routing import MetadataRequest

from .._arrays.libraries import ArrayLike
from .._formats.stored import Stored
from .._inputs.predictions import Predictions
from .._metrics.registry import METRICS, UnknownOptionError, check_options, evaluate
from .._metrics.rows import Rows
from .._wrapping.classifiers import Classifier
from .._wrapping.scores import as_columns, predictions_of

Loss = Callable[..., float]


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
        """Return the score, or a dict of scores; greater is better."""
        pos_label = self._options.get("pos_label")
        predictions = predictions_of(estimator, X, y_true, pos_label, sample_weight)
        if callable(self._metric):
            return -float(self._call_loss(self._metric, y_true, predictions))
        names = [self._metric] if isinstance(self._metric, str) else self._metric
        values = evaluate(Rows(predictions), names, self._options)
        scores = {
            _key(name): -value if METRICS[name].is_loss else value
            for name, value in values.items()
        }
        return scores[self.__name__] if isinstance(self._metric, str) else scores

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, routed weights reach this scorer.

        They do by default. The four ready scorers are shared by the whole program, so
        they return a changed copy.
        """
        scorer = copy.copy(self) if self._shared else self
        _request(self.__name__, sample_weight)
        scorer._weight_request, scorer._shared = sample_weight, False
        return scorer

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the metadata that this scorer requests."""
        return _request(self.__name__, self._weight_request)

    def _accept_sample_weight(self) -> bool:
        """Answer a search that asks, with routing off, whether to pass weights on."""
        return not callable(self._metric) or _accepts(self._metric, "sample_weight")

    def _call_loss(
        self, loss: Loss, y_true: ArrayLike, predictions: Predictions
    ) -> float:
        options = dict(self._options)
        if _accepts(loss, "labels"):
            options["labels"] = predictions.classes
        if predictions.weights is not None:
            options["sample_weight"] = predictions.weights
        return loss(y_true, as_columns(predictions.proba, "predict_proba"), **options)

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

    Returns
    -------
    callable
        ``scorer(estimator, X, y_true, *, sample_weight=None)``.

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
    if callable(metric):
        for name in kwargs:
            if not _accepts(metric, name):
                raise UnknownOptionError(f"{name!r} is not an option of {metric!r}.")
        return CalibrationScorer(metric, kwargs)
    names: list[Any] = (
        list(metric) if isinstance(metric, list | tuple) and metric else [metric]
    )
    check_options(
        names, {name: value for name, value in kwargs.items() if name != "pos_label"}
    )
    return CalibrationScorer(metric if isinstance(metric, str) else names, kwargs)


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
