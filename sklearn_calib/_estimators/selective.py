"""A classifier that abstains where it is not sure enough."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, ArrayLike, Flags, Floats, Integers, to_host
from .._arrays.rowwise import row_max
from .._inputs.categories import factorize
from .._inputs.options import check_fraction
from .._inputs.probabilities import read_probabilities
from .._inputs.warn import warn
from .._inputs.weights import (
    effective_size,
    weighted_mean,
)
from .._metrics.rows import Event
from .._uncertainty.threshold import (
    certify_threshold,
    rows_needed,
    threshold_for_coverage,
)
from .._wrapping.classifiers import (
    Classifier,
    is_pairwise,
    require_fitted,
    require_probabilities,
)
from .._wrapping.collect import Question, Sample, collect_held_out
from .._wrapping.folds import Folds, Split, Training
from .._wrapping.prefit import Prefit
from .._wrapping.scores import as_columns, get_scores
from .wrapper import Wrapper


class SelectiveClassifier(Wrapper):
    """Accept a classifier's surest predictions, and abstain on the rest.

    Give exactly one of `threshold`, `max_risk` and `coverage`. Confidence is a row's
    largest probability, and an error is a wrong answer from `predict`.

    With `max_risk`, the error rate among accepted future rows is at most that, with
    probability `confidence_level` over the draw of the rows given to `fit`. This is
    exact for unweighted, independent rows from the same distribution as the future
    ones, which were used neither to train nor to calibrate the classifier. With
    weights it is approximate; under distribution shift it does not hold.

    Parameters
    ----------
    estimator : classifier
        A classifier with `predict_proba`, fitted or not. With `max_risk`, an unfitted
        one is trained on one part of the rows, certified on the rest and not refitted,
        since a threshold holds only for the very model that it was certified on.
        Otherwise it is cross-validated, and a copy is trained on all rows.
    threshold : float, default=None
        Accept rows whose confidence is at least this.
    max_risk : float, default=None
        Accept as many rows as can be certified to have at most this error rate. If
        none can, accept nothing, with a warning.
    coverage : float, default=None
        Accept at least this share of the rows.
    confidence_level : float, default=0.95
        The probability with which `max_risk` holds.
    prefit, n_jobs
        As in `TemperatureScaler`.
    cv : int, splitter or iterable, default=None
        As in `TemperatureScaler`. With `max_risk` only the first split is used, and the
        default holds out a shuffled third of the rows.

    Attributes
    ----------
    threshold_ : float
        The lowest confidence that is accepted; infinite if none is.
    coverage_, risk_ : float
        The share of the held-out rows that are accepted, and the error rate among
        them (NaN if there are none).
    estimator_, classes_, prefit_
        As in `TemperatureScaler`.

    Examples
    --------
    Answer as many digits as possible at 2% error:

    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_calib import SelectiveClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = KNeighborsClassifier(15).fit(X[0::2], y[0::2])
    >>> selective = SelectiveClassifier(model, max_risk=0.02).fit(X[1::2], y[1::2])
    >>> selective.coverage_ > 0.85, selective.risk_ < 0.02
    (True, True)
    """

    def __init__(
        self,
        estimator: Classifier,
        *,
        threshold: float | None = None,
        max_risk: float | None = None,
        coverage: float | None = None,
        confidence_level: float = 0.95,
        prefit: Prefit = "auto",
        cv: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.max_risk = max_risk
        self.coverage = coverage
        self.confidence_level = confidence_level
        self.prefit = prefit
        self.cv = cv
        self.n_jobs = n_jobs

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the wrapped classifier's probabilities for every row of X."""
        require_fitted(self, "prefit_")
        scores = get_scores(self.estimator_, "predict_proba", X, len(self.classes_))
        return as_columns(scores, "predict_proba")

    def accepts(self, X: ArrayLike) -> Flags:
        """Return whether each row of X is sure enough to be answered."""
        return _confidence(self.predict_proba(X)) >= self.threshold_

    def predict_or_abstain(
        self, X: ArrayLike, abstain_value: Any = None
    ) -> NDArray[Any]:
        """Return the prediction for accepted rows, and `abstain_value` for the rest.

        The result is an array of objects, unless both are numbers of one kind.
        """
        accepted = self.accepts(X)
        if (
            isinstance(abstain_value, str | Real | np.bool_)
            and abstain_value in self.classes_.tolist()
        ):
            raise ValueError(f"abstain_value={abstain_value!r} is one of the classes.")
        answers, marker = to_host(self.predict(X)), np.asarray(abstain_value)
        if answers.dtype.kind != marker.dtype.kind:
            answers, marker = answers.astype(object), marker.astype(object)
        return np.where(accepted, answers, marker)

    def _check_options(self) -> None:
        super()._check_options()
        ends = {"threshold": (0, 1), "max_risk": (), "coverage": (1,)}
        given = [name for name in ends if getattr(self, name) is not None]
        if len(given) != 1:
            raise ValueError(
                "Give exactly one of threshold, max_risk and coverage; got "
                f"{' and '.join(given) or 'none'}."
            )
        check_fraction(given[0], getattr(self, given[0]), ends=ends[given[0]])
        check_fraction("confidence_level", self.confidence_level)

    def _make_splits(
        self, X: ArrayLike, y: ArrayLike, codes: Integers, params: dict[str, Any]
    ) -> list[Split]:
        if self.max_risk is None or self.cv is not None:
            return super()._make_splits(X, y, codes, params)
        groups = params.get("groups")
        if groups is not None:
            return list(
                GroupShuffleSplit(1, test_size=1 / 3, random_state=0).split(
                    codes, codes, groups
                )
            )
        # Every third row of each class, shuffled: a class's first rows go to training.
        order = np.random.default_rng(0).permutation(len(codes))
        order = order[np.argsort(codes[order], kind="stable")]
        place = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
        held_out = place % 3 == 1
        return [(np.sort(order[~held_out]), np.sort(order[held_out]))]

    def _train(
        self, training: Training, splits: list[Split]
    ) -> tuple[Classifier, Folds]:
        if self.max_risk is None:
            return super()._train(training, splits)
        if is_pairwise(training.classifier):
            raise ValueError(
                "With max_risk, a classifier on a precomputed kernel must be fitted "
                "already: trained on some of the rows, it could not take a kernel "
                "with all of them."
            )
        fitted = training.fit(splits[0][0])
        return fitted, Folds(splits[:1], [fitted])

    def _learn(self, folds: Folds | None, sample: Sample) -> None:
        require_probabilities(self.estimator_)
        classes = self.classes_ if folds is None else factorize(sample.y, "y")[0]
        question = Question(classes, "predict_proba", with_predictions=True)
        held_out = collect_held_out(folds or self.estimator_, question, sample)
        confidence, weights = _confidence(held_out.scores.values), held_out.weights
        errors = Event(
            confidence, held_out.truth != np.asarray(held_out.predicted), weights
        )
        if self.threshold is not None:
            self.threshold_ = float(self.threshold)
        elif self.coverage is not None:
            self.threshold_ = threshold_for_coverage(errors, self.coverage)
        else:
            self.threshold_ = self._certify(errors, float(self.max_risk or 0))
        accepted = confidence >= self.threshold_
        self.coverage_ = weighted_mean(accepted, weights)
        wrong = weighted_mean(accepted & errors.happened, weights)
        self.risk_ = wrong / self.coverage_ if self.coverage_ else math.nan

    def _certify(self, errors: Event, max_risk: float) -> float:
        threshold = certify_threshold(errors, max_risk, 1 - self.confidence_level)
        if threshold == math.inf:
            n_rows = effective_size(errors.weights, len(errors.happened))
            needed = rows_needed(max_risk, 1 - self.confidence_level)
            cause = (
                f"There are {n_rows:.0f} held-out rows, but even the surest hold too "
                "many mistakes: raise max_risk, add rows, or improve the classifier."
                if n_rows >= needed
                else f"There are only {n_rows:.0f} held-out rows."
            )
            warn(
                f"No threshold can be certified for max_risk={max_risk:g} at "
                f"confidence_level={self.confidence_level:g}, so nothing is accepted. "
                f"It takes at least {needed} rows, if none is wrong. {cause}"
            )
        return threshold


def _confidence(proba: Array) -> Floats:
    blocks = map_blocks(
        lambda span: to_host(row_max(read_probabilities(proba, span))),
        split_rows(proba),
    )
    return np.concatenate(blocks, dtype=np.float64)
