"""A classifier's `score`, also for labels that are tokens, pixels or padded."""

import numpy as np
from sklearn.base import ClassifierMixin

from .._arrays.libraries import ArrayLike, to_host
from .._inputs.weights import weighted_mean
from .._wrapping.readers import read_sample, reader_of


class LayoutClassifierMixin(ClassifierMixin):
    """scikit-learn's mixin, with an accuracy that leaves ignored labels out."""

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> float:
        """Return the accuracy of `predict`.

        Parameters
        ----------
        X, y : array-like
            Rows and their labels, laid out as in `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        float
            The share of rows that are right; if multilabel, right in every label.
        """
        if reader_of(self) is None:
            return super().score(X, y, sample_weight)
        _, sample = read_sample(self, X, y, sample_weight, None)
        is_right, weights = self.predict(sample.X) == to_host(sample.y), sample.weights
        if sample.is_matrix:
            counted = (sample.y >= 0).any(axis=1)
            is_right = (is_right | (sample.y < 0)).all(axis=1)[counted]
            weights = None if weights is None else np.max(weights, axis=1)[counted]
        return weighted_mean(is_right, weights)
