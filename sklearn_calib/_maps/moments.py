"""The curvature of the NLL at the temperature, which guides the solver.

It is a covariance of the inputs, with each class's p(1 - p) as weights.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays.libraries import Floats
from .coefficients import Inputs
from .likelihood import Block, Likelihood


class Moments:
    """Sums over the samples, for those coefficients that the map has."""

    #: The sum of each class's probabilities, and that of p(1 - p).
    expected: Floats
    variance: Floats
    #: The weighted mean of each class's pieces, (K, M), and their scatter, (K, M, M).
    centre: Floats
    scatter: Floats
    #: The same for what each class sees of each other one, both (K, K).
    centre_between: Floats
    scatter_between: Floats
    #: The Hessian by the shared coefficients, (M * R, M * R).
    shared: Floats

    def __init__(self, likelihood: Likelihood) -> None:
        identity = likelihood.identity

        def visit(block: Block, inputs: Inputs, proba: Floats) -> Iterator[Any]:
            if identity.shared is not None:
                yield _shared_hessian(inputs, proba, block.weights)
            if identity.slopes is None:
                return
            variance = (1 - proba) * proba
            yield from (proba @ block.weights, variance @ block.weights)
            variance *= block.weights
            yield inputs.pieces @ variance[:, :, None]
            yield (inputs.pieces * variance[:, None, :]) @ inputs.pieces.mT
            if identity.between is not None:
                yield variance @ inputs.shown.T
                yield variance @ np.square(inputs.shown).T

        sums = iter(likelihood.at_identity(visit))
        if identity.shared is not None:
            self.shared = next(sums)
        if identity.slopes is None:
            return
        self.expected, self.variance = next(sums), next(sums) + 1e-12
        first, second = next(sums), next(sums)
        self.centre = first[:, :, 0] / self.variance[:, None]
        self.scatter = second - first * self.centre[:, None, :]
        if identity.between is not None:
            first, second = sums
            self.centre_between = first / self.variance[:, None]
            self.scatter_between = np.abs(second - first * self.centre_between)


def _shared_hessian(inputs: Inputs, proba: Floats, weights: Floats) -> Floats:
    """Return the sum of each sample's covariance of pieces times pairs of summaries."""
    pieces, summaries = inputs.pieces, inputs.summaries
    mean = np.einsum("kmi,ki->mi", pieces, proba)
    size, n_samples = mean.shape
    # An input that reaches down into one piece has passed through all those above it,
    # which are then at their lowest. That gives the products without another pass.
    lowest = pieces.min(axis=(0, 2))
    below, above = np.triu_indices(size, 1)
    products = np.empty((size, size, n_samples), mean.dtype)
    products[below, above] = products[above, below] = mean[below] * lowest[above, None]
    products[np.diag_indices(size)] = np.einsum("kmi,kmi,ki->mi", pieces, pieces, proba)
    covariance = products - mean[:, None] * mean
    pairs = summaries[:, None] * (summaries * weights)
    hessian = np.tensordot(covariance, pairs, (2, 2)).transpose(0, 2, 1, 3)
    return hessian.reshape(size * len(summaries), -1)
