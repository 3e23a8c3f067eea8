"""The scaler that also looks at who a row is."""

from typing import Any, Self

import numpy as np

from .._arrays.libraries import ArrayLike, Floats
from .._inputs.features import as_matrix, choose_columns, learn_features, read_feature
from .._inputs.prior import Shares, check_prior
from .._inputs.table import Table
from .._maps.held_out import HeldOut
from .._maps.subgroup import SubgroupMap
from .._metrics.null import Seed, own_stream
from .._wrapping.nesting import Classifier
from .._wrapping.prefit import Prefit
from .._wrapping.readers import reader_of
from .scaler import ResponseMethod, Scaler

_MAX_CLASSES = 30
_RECIPE = (
    "For saved scores beside features, put both in one table X, and pick out the "
    "scores with a pipeline: saved = make_pipeline(make_column_transformer("
    "('passthrough', ['score'])), PrecomputedClassifier('proba')).fit(X, y). Then fit "
    "SubgroupScaler(saved, features=['site', 'age']) to X and y."
)


class SubgroupScaler(Scaler):
    """Calibrate a classifier overall, and then within groups that its features define.

    It is `SplineScaler`, followed by small boosted trees that correct the log-odds
    from the features and the score. Folds of the calibration rows choose the number of
    trees. If the trees do not clearly help there are none, and the result is that of
    `SplineScaler`. It may change predictions and rankings. It takes up to 30 classes.

    Parameters
    ----------
    estimator : classifier
        As in `TemperatureScaler`. X must be a table: a data frame, or a 2-D array.
        For saved scores in that table, pass a fitted pipeline of a `ColumnTransformer`
        that picks them out and a `PrecomputedClassifier`.
    features : list of str, int or bool, default=None
        The names or positions of up to 1,000 columns of X, or a mask; by default, all.
        They may hold numbers, booleans, categories, strings, dates and missing values.
        The classifier still gets all of X.
    prior : dict, array-like or float, default=None
        As in `SplineScaler`. It is applied after the correction.
    prefit, cv, response_method, n_jobs
        As in `TemperatureScaler`. Rows that share one of the `groups` given to `fit`
        also share a fold when the trees are chosen.
    random_state : int, Generator, RandomState or None, default=0
        Seeds those folds and the trees.

    Attributes
    ----------
    n_trees_ : ndarray of shape (n_classes,), or (1,) for two classes
        The number of trees that correct each class; 0 where nothing was found.
    features_ : list of dict
        The ``"name"``, ``"position"``, ``"kind"`` and frequent ``"categories"`` of
        each column that is used.
    corrections_ : list of dict or None
        For each entry of `n_trees_`: the ``"edges"`` of the features' bins, the
        ``"rounds"`` of `HistGradientBoostingRegressor` models, and the ``"knots"`` and
        ``"values"`` of the curve that their sum goes through.
    prior_shift_ : ndarray of shape (n_classes,)
        What `prior` adds to each logit.
    estimator_, classes_, prefit_, response_method_
        As in `TemperatureScaler`. It also has the attributes of `SplineScaler`.

    See Also
    --------
    find_subgroups : Name the groups on which a model is miscalibrated.
    SplineScaler : The same without the correction, for any kind of X.

    Examples
    --------
    A linear model cannot see that the risk is high only where the features agree:

    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_calib import SubgroupScaler
    >>> rng = np.random.default_rng(0)
    >>> X = rng.integers(2, size=(8000, 2))
    >>> y = rng.random(8000) < np.array([[0.4, 0.1], [0.1, 0.8]])[X[:, 0], X[:, 1]]
    >>> scaler = SubgroupScaler(LogisticRegression()).fit(X, y)
    >>> scaler.predict_proba([[0, 0], [0, 1], [1, 1]])[:, 1].round(1)
    array([0.4, 0.1, 0.8])
    """

    _map_type = SubgroupMap

    def __init__(
        self,
        estimator: Classifier,
        *,
        features: ArrayLike = None,
        prior: Shares = None,
        prefit: Prefit = "auto",
        cv: Any = None,
        response_method: ResponseMethod = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            estimator,
            prefit=prefit,
            cv=cv,
            response_method=response_method,
            n_jobs=n_jobs,
        )
        self.features = features
        self.prior = prior
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        **fit_params: Any,
    ) -> Self:
        """Learn from rows that the classifier has not been trained on.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            The classifier's input, which also holds the features.
        y, sample_weight, **fit_params
            As in `TemperatureScaler.fit`.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_table(Table(X), fit_params)
        return super().fit(X, y, sample_weight, **fit_params)

    def _check_table(self, table: Table, fit_params: dict[str, Any]) -> None:
        """Refuse features that cannot be read, before any classifier is trained."""
        if "features" in fit_params or len(getattr(self.features, "shape", ())) > 1:
            raise ValueError(
                "features is a parameter of SubgroupScaler that names columns of X. It "
                f"cannot be a table of its own. {_RECIPE}"
            )
        if reader_of(self.estimator) is not None and (
            self.features is not None or not table.is_numeric
        ):
            raise ValueError(
                f"PrecomputedClassifier takes all columns of X for scores. {_RECIPE}"
            )
        if table.names:
            choose_columns(table, self.features)

    def _features(self, X: ArrayLike, *, fitting: bool) -> Floats:
        table = Table(X)
        if fitting:
            self.features_, values = learn_features(table, self.features)
            return as_matrix(values)
        return as_matrix([read_feature(table, feature) for feature in self.features_])

    def _fit_map(self, held_out: HeldOut) -> SubgroupMap:
        is_category = np.array([f["kind"] == "category" for f in self.features_])
        return SubgroupMap.fit(
            held_out,
            is_category=is_category,
            prior=check_prior(self.prior, self.classes_),
            rng=own_stream(self.random_state),
        )

    def _check_n_classes(self, n_classes: int) -> None:
        super()._check_n_classes(n_classes)
        if n_classes > _MAX_CLASSES:
            raise ValueError(
                f"SubgroupScaler takes at most {_MAX_CLASSES} classes; got "
                f"{n_classes:,}. Use SplineScaler."
            )
