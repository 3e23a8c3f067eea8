"""Scalers that can treat each class differently."""

from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from .._inputs.prior import Shares, check_prior
from .._maps.held_out import HeldOut
from .._maps.linear import LinearMap
from .._wrapping.nesting import Classifier
from .._wrapping.prefit import Prefit
from .scaler import ResponseMethod, Scaler

_MAX_MATRIX_CLASSES = 1000


class LinearScaler(Scaler):
    """Base of the scalers that follow the temperature with a linear map."""

    _map_type = LinearMap
    _is_full: ClassVar[bool]

    def __init__(
        self,
        estimator: Classifier,
        *,
        alpha: float | Literal["auto"] = "auto",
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
        self.alpha = alpha
        self.prior = prior

    def _fit_map(self, held_out: HeldOut) -> LinearMap:
        prior = check_prior(self.prior, self.classes_)
        return LinearMap.fit(
            held_out, alpha=self.alpha, full=self._is_full, prior=prior
        )

    def _check_options(self) -> None:
        super()._check_options()
        is_number = isinstance(self.alpha, Real) and 0 <= self.alpha < np.inf
        if not is_number and self.alpha != "auto":
            raise ValueError(
                f"alpha must be 'auto', or finite and 0 or more; got {self.alpha!r}."
            )


class VectorScaler(LinearScaler):
    """Calibrate a classifier with a scale and a bias for each class.

    It repairs classes that are over- or under-predicted, which one temperature cannot,
    and so it may change predictions. For two classes it is Platt scaling on the logit.
    With few rows it stays close to `TemperatureScaler`.

    Parameters
    ----------
    estimator : classifier
        As in `TemperatureScaler`.
    alpha : "auto" or float, default="auto"
        How strongly the map is shrunk towards temperature scaling: the ridge penalty
        on the mean NLL. ``"auto"`` lets the data set one penalty for the biases and
        another for the scales, and does not shrink a bias that is beyond doubt.
    prior : dict, array-like of shape (n_classes,) or float, default=None
        As in `SplineScaler`. The correction is part of `intercept_`.
    prefit, cv, response_method, n_jobs
        As in `TemperatureScaler`.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_classes,)
        The calibrated logits are ``coef_ * x + intercept_``, where x is the
        temperature-scaled log-probabilities; for two classes, less their mean.
    alpha_ : float
        `alpha`, or the penalty that ``"auto"`` chose for the biases.
    temperature_, floor_, estimator_, classes_, prefit_, response_method_
        As in `TemperatureScaler`.

    See Also
    --------
    SplineScaler : The calibrator to use if the map need not be linear.
    MatrixScaler : The same, with terms between classes.

    Examples
    --------
    These margins lean towards class 1, which is right for only half of the rows:

    >>> import numpy as np
    >>> from sklearn_calib import PrecomputedClassifier, VectorScaler
    >>> margin = np.repeat([0.5, 3.5], 500)
    >>> y = np.repeat([0, 1, 0, 1], [400, 100, 100, 400])
    >>> scaler = VectorScaler(PrecomputedClassifier("logits")).fit(margin, y)
    >>> scaler.predict_proba([0.5, 3.5]).round(1)
    array([[0.8, 0.2],
           [0.2, 0.8]])
    """

    _is_full = False


class MatrixScaler(LinearScaler):
    """Calibrate a classifier with a full linear map of its log-probabilities.

    This is Dirichlet calibration, and beta calibration for two classes. It can also
    learn that one class is mistaken for another, given enough rows; with few it stays
    close to `TemperatureScaler`. It takes at most 1,000 classes.

    Parameters
    ----------
    estimator : classifier
        As in `TemperatureScaler`.
    alpha : "auto" or float, default="auto"
        As in `VectorScaler`. Entries off the diagonal have a penalty of their own,
        which is larger with many classes.
    prior : dict, array-like of shape (n_classes,) or float, default=None
        As in `SplineScaler`. The correction is part of `intercept_`.
    prefit, cv, response_method, n_jobs
        As in `TemperatureScaler`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_classes)
        The calibrated logits are ``coef_ @ x + intercept_``, where x is the
        temperature-scaled log-probabilities.
    intercept_ : ndarray of shape (n_classes,)
        The bias of each class.
    alpha_ : float
        `alpha`, or the penalty that ``"auto"`` chose for the biases.
    temperature_, floor_, estimator_, classes_, prefit_, response_method_
        As in `TemperatureScaler`.

    See Also
    --------
    SplineScaler : The calibrator to use if the map need not be linear.
    VectorScaler : The same, without terms between classes.

    References
    ----------
    Kull et al., "Beyond temperature scaling", NeurIPS 2019.

    Examples
    --------
    An unfitted classifier is cross-validated, then trained on all rows:

    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_calib import MatrixScaler
    >>> MatrixScaler(GaussianNB()).fit(*load_digits(return_X_y=True)).coef_.shape
    (10, 10)
    """

    _is_full = True

    def _check_n_classes(self, n_classes: int) -> None:
        super()._check_n_classes(n_classes)
        if n_classes > _MAX_MATRIX_CLASSES:
            raise ValueError(
                f"MatrixScaler takes at most {_MAX_MATRIX_CLASSES:,} classes; got "
                f"{n_classes:,}. Use VectorScaler or TemperatureScaler."
            )
