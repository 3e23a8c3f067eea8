"""A classifier that abstains where it is not sure enough."""

from dataclasses import astuple
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.blocks import map_blocks, split_rows
from .._arrays.libraries import Array, ArrayLike, Flags, Floats, as_floats, to_host
from .._arrays.rowwise import row_max
from .._inputs.categories import factorize
from .._inputs.options import check_fraction
from .._inputs.probabilities import read_probabilities
from .._metrics.rows import Event
from .._uncertainty.threshold import certify, outcome_at, threshold_for_coverage
from .._wrapping.classifiers import is_pairwise, require_probabilities
from .._wrapping.collect import Question, collect_held_out
from .._wrapping.fitted import require_fitted
from .._wrapping.folds import Folds, Split, Training, unstratified_split
from .._wrapping.nesting import Classifier
from .._wrapping.predictions import all_classes
from .._wrapping.prefit import Prefit
from .._wrapping.readers import reader_of, to_rows
from .._wrapping.sample import Sample
from .._wrapping.scores import as_columns, get_scores
from .._wrapping.training_rows import are_training_rows
from .wrapper import Wrapper


class SelectiveClassifier(Wrapper):
    """Accept a classifier's surest predictions, and abstain on the rest.

    Give exactly one of `threshold`, `max_risk` and `coverage`. Confidence is a row's
    largest probability, and an error is a wrong answer from `predict`.

    With `max_risk`, the error rate among accepted future rows is at most that, with
    probability `confidence_level` over the draw of the rows given to `fit`. Those must
    be drawn like the future ones, and used neither to train nor to calibrate the
    classifier. If several rows belong to one patient or document, pass `groups`.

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
    max_weight : float, default=None
        For `max_risk`, the largest weight that a row could have had, if none has it. A
        row counts as its weight's share of the largest.
    prefit, n_jobs
        As in `TemperatureScaler`.
    cv : int, splitter or iterable, default=None
        The folds for an unfitted classifier; by default five. With `max_risk` only the
        first split is used, and it is never stratified; the default holds out a
        shuffled third of the rows.

    Attributes
    ----------
    threshold_ : float
        The lowest confidence that is accepted; infinite if none is.
    coverage_, risk_ : float
        The share of the held-out rows that are accepted, and the error rate among
        them (NaN if there are none).
    estimator_, classes_, prefit_
        As in `TemperatureScaler`.

    See Also
    --------
    certify_threshold : The same guarantee, for answers that are right or wrong.
    RiskCoverageDisplay : Plot the risk at every threshold.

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
        max_weight: float | None = None,
        prefit: Prefit = "auto",
        cv: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.max_risk = max_risk
        self.coverage = coverage
        self.confidence_level = confidence_level
        self.max_weight = max_weight
        self.prefit = prefit
        self.cv = cv
        self.n_jobs = n_jobs

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the wrapped classifier's probabilities, for accepted rows and others.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        array of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        require_fitted(self, "prefit_")
        X, restore = to_rows(self.estimator_, X)
        return restore(as_floats(as_columns(self._proba(X), "predict_proba")))

    def accepts(self, X: ArrayLike) -> Flags:
        """Tell which rows are sure enough to be answered.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.

        Returns
        -------
        ndarray of bool of shape (n_samples,)
            Whether each row's largest probability is at least `threshold_`.
        """
        require_fitted(self, "prefit_")
        X, restore = to_rows(self.estimator_, X)
        return restore(_confidence(self._proba(X)) >= self.threshold_)

    def predict_or_abstain(
        self, X: ArrayLike, abstain_value: Any = None
    ) -> NDArray[Any]:
        """Return the prediction for accepted rows, and `abstain_value` for the rest.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Anything that the classifier takes.
        abstain_value : object, default=None
            What to answer where the classifier is not sure enough. It must not be one
            of the classes.

        Returns
        -------
        ndarray of shape (n_samples,)
            An array of objects, unless labels and `abstain_value` are of one kind.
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

    def _proba(self, X: ArrayLike) -> Array:
        return get_scores(self.estimator_, "predict_proba", X, len(self.classes_))

    def _make_splits(self, sample: Sample, params: dict[str, Any]) -> list[Split]:
        if self.max_risk is None:
            return super()._make_splits(sample, params)
        return [unstratified_split(self.cv, sample, params)]

    def _needs_copies(self, sample: Sample) -> bool:
        if self.max_risk is None:
            return super()._needs_copies(sample)
        if are_training_rows(self.estimator_, sample, self.classes_):
            raise ValueError(
                "These are the classifier's training rows, on which it is right too "
                "often, so max_risk cannot be certified on them. Pass rows that it has "
                "not seen, or prefit=False to train a copy on a part of these."
            )
        return False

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
        classifier = self.estimator_
        require_probabilities(classifier)
        self._refuse_other_kinds()
        # A class that the classifier never saw is one more way for it to be wrong.
        classes = factorize(sample.y, "y")[0]
        if folds is None:
            classes = all_classes(self.classes_, classes)
        question = Question(
            classes,
            "predict_proba",
            with_predictions=True,
            by_predict=self._predicts_labels,
        )
        held_out = collect_held_out(folds or classifier, question, sample)
        errors = Event(
            _confidence(held_out.scores.values),
            held_out.truth != np.asarray(held_out.predicted),
            held_out.weights,
            held_out.groups,
        )
        if self.max_risk is not None:
            level = self.confidence_level
            threshold = certify(errors, self.max_risk, level, self.max_weight)
        elif self.coverage is not None:
            threshold = threshold_for_coverage(errors, self.coverage)
        else:
            threshold = float(self.threshold or 0)
        self.threshold_, self.coverage_, self.risk_ = astuple(
            outcome_at(errors, threshold)
        )

    def _refuse_other_kinds(self) -> None:
        if self.multilabel_:
            raise ValueError(
                "SelectiveClassifier does not take a multilabel classifier. Use "
                "certify_threshold on the decisions that are to be automated."
            )
        if (reader := reader_of(self.estimator_)) is not None:
            reader._require_classifier_output()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = False
        return tags


def _confidence(proba: Array) -> Floats:
    blocks = map_blocks(
        lambda span: to_host(row_max(read_probabilities(proba, span))),
        split_rows(proba),
    )
    return np.concatenate(blocks, dtype=np.float64)
