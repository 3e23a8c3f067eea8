"""Temperature scaling."""

from .._maps.held_out import HeldOut
from .._maps.temperature import TemperatureMap
from .scaler import Scaler


class TemperatureScaler(Scaler):
    """Calibrate a classifier by dividing its logits by one fitted number.

    The probabilities are ``softmax(logits / T)``, with the T that minimises negative
    log-likelihood on rows that the classifier was not trained on. Predictions do not
    change. One number needs little data, but cannot repair a class that is over- or
    under-predicted: a warning then says so.

    Parameters
    ----------
    estimator : classifier
        A fitted classifier is used as it is, and all rows given to `fit` calibrate it.
        An unfitted one is cross-validated: T is fitted to the pooled held-out scores,
        and a copy is trained on all rows.
    prefit : "auto" or bool, default="auto"
        Whether `estimator` is fitted. Inside cross-validation or a search, a fitted
        classifier needs True, to keep it, or False, to train copies of it. With True
        the very object is kept; by default it is copied, and its own training rows are
        recognised where it remembers them.
    cv : int, splitter or iterable, default=None
        The folds for an unfitted classifier. By default five stratified ones, which
        keep `groups` together if `fit` gets any.
    response_method : {"auto", "decision_function", "predict_proba"}, default="auto"
        The scores to scale. ``"auto"`` takes `decision_function` if it is the only
        output or its softmax is `predict_proba`, and else ``log(p + floor_)``.
    n_jobs : int, default=None
        The number of folds to train at once.

    Attributes
    ----------
    temperature_ : float
        The temperature. Above 1, it softens the probabilities.
    floor_ : float
        What is added to probabilities before their log is taken; 0 for logits. It is
        fitted along with T if a true class had probability 0.
    estimator_ : classifier
        The fitted classifier.
    classes_ : ndarray of shape (n_classes,)
        The class of each column of the outputs.
    prefit_ : bool
        Whether the classifier was used as it came, without folds.
    multilabel_ : bool
        Whether the classifier is multilabel. Then each label has a map of its own, and
        each attribute of the map an entry for each label.
    response_method_ : str
        The scores that are scaled.

    See Also
    --------
    SplineScaler : The best calibrator, with nothing to choose.
    VectorScaler, MatrixScaler : Linear maps, which also repair a bias.

    References
    ----------
    Guo, Pleiss, Sun and Weinberger, ICML 2017.

    Examples
    --------
    Naive Bayes is far too sure of handwritten digits:

    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_calib import TemperatureScaler, nll_scorer
    >>> X, y = load_digits(return_X_y=True)
    >>> model = GaussianNB().fit(X[0::3], y[0::3])
    >>> scaler = TemperatureScaler(model).fit(X[1::3], y[1::3])
    >>> [round(-nll_scorer(m, X[2::3], y[2::3]), 1) for m in (model, scaler)]
    [2.8, 0.5]
    """

    _map_type = TemperatureMap

    def _fit_map(self, held_out: HeldOut) -> TemperatureMap:
        return TemperatureMap.fit(held_out)

    def _keeps_predictions(self) -> bool:
        return True
