"""Spline scaling."""

from typing import Any

import numpy as np

from .._inputs.prior import Shares, check_prior
from .._maps.held_out import HeldOut
from .._maps.spline import SplineMap
from .._wrapping.nesting import Classifier
from .._wrapping.prefit import Prefit
from .scaler import ResponseMethod, Scaler


class SplineScaler(Scaler):
    """Calibrate a classifier with smooth curves, as flexible as the rows can support.

    This is the calibrator to use unless you need one number or a linear map. It has
    nothing to tune: with few rows, or a classifier that is already calibrated, it stays
    near `TemperatureScaler`, and it bends further as the evidence grows.

    For two classes it is a strictly rising curve of the log-odds, so the ranking and
    the AUC stay as they are. For more, all classes share a curve of the
    log-probabilities whose slopes depend on the row. Each class also has its own curve
    and bias, and up to 1,000 classes there are terms between classes.

    Parameters
    ----------
    estimator : classifier
        A fitted classifier is used as it is, and all rows given to `fit` calibrate it.
        An unfitted one is cross-validated, and a copy is trained on all rows.
    keep_predictions : bool, default=False
        Whether to use only terms that keep each row's order of classes. `predict` is
        then the classifier's own, and a bias towards some class is repaired only as far
        as that allows.
    prior : dict, array-like of shape (n_classes,) or float, default=None
        The share of each class where the model will be used, if that differs from the
        calibration rows': a dict or Series by class, an array in the order of
        `classes_`, or the share of ``classes_[1]`` of two. For a multilabel classifier
        it is the share of rows that have each label.
    prefit, cv, response_method, n_jobs
        As in `TemperatureScaler`.

    Attributes
    ----------
    knots_ : ndarray of shape (n_knots,)
        Where the curve bends. For two classes these are the classifier's own log-odds,
        ``log(p1 + floor_) - log(p0 + floor_)``, or its margins. For more they are
        temperature-scaled log-probabilities.
    values_ : ndarray of shape (n_knots,)
        For two classes only: the calibrated log-odds at `knots_`. The curve is linear
        between knots, as in `numpy.interp`, and its first and last lines continue.
    log_slopes_, summary_limits_ : ndarray of shape (n_knots - 1, 4) and (2, 4)
        For more classes: the curve that they share. The manual's page "Which
        calibrator?" has the formula.
    class_slopes_ : ndarray of shape (n_classes, n_knots - 1) or None
        For more classes: what each adds to the shared slopes. This and the next two are
        None if predictions are kept.
    intercept_ : ndarray of shape (n_classes,) or None
        For more classes: the bias of each.
    coef_ : ndarray of shape (n_classes, n_classes) or None
        For 3 to 1,000 classes: the effect on each of the others' probabilities.
    temperature_ : float
        The temperature that the fit started from.
    floor_ : float
        What is added to probabilities before their log is taken; 0 for logits. It can
        be far below that of `TemperatureScaler`, since a curve can use tiny values.
    estimator_, classes_, prefit_, response_method_
        As in `TemperatureScaler`.

    See Also
    --------
    TemperatureScaler : One number, which never changes a prediction.
    VectorScaler, MatrixScaler : Linear maps.
    adjust_prior : The correction of `prior`, without calibration rows.

    Examples
    --------
    Naive Bayes is far too sure of handwritten digits:

    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_calib import SplineScaler, nll_scorer
    >>> X, y = load_digits(return_X_y=True)
    >>> model = GaussianNB().fit(X[0::3], y[0::3])
    >>> scaler = SplineScaler(model).fit(X[1::3], y[1::3])
    >>> [round(-nll_scorer(m, X[2::3], y[2::3]), 1) for m in (model, scaler)]
    [2.8, 0.4]
    """

    _map_type = SplineMap

    def __init__(
        self,
        estimator: Classifier,
        *,
        keep_predictions: bool = False,
        prior: Shares = None,
        prefit: Prefit = "auto",
        cv: Any = None,
        response_method: ResponseMethod = "auto",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            estimator,
            prefit=prefit,
            cv=cv,
            response_method=response_method,
            n_jobs=n_jobs,
        )
        self.keep_predictions = keep_predictions
        self.prior = prior

    def _fit_map(self, held_out: HeldOut) -> SplineMap:
        prior = check_prior(self.prior, self.classes_)
        return SplineMap.fit(held_out, keep_order=self.keep_predictions, prior=prior)

    def _keeps_predictions(self) -> bool:
        return self.keep_predictions

    def _check_options(self) -> None:
        super()._check_options()
        if not isinstance(self.keep_predictions, bool | np.bool_):
            raise ValueError(
                "keep_predictions must be True or False; got "
                f"{self.keep_predictions!r}."
            )
