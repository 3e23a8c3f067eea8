"""The curvature of the NLL where the solver starts, which guides it.

It is a covariance of the inputs, with each class's p(1 - p) as weights.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays.libraries import Flags, Floats
from .coefficients import Inputs, by_class
from .likelihood import Block, Likelihood


class Moments:
    """Sums over the samples, for those coefficients that the map has."""

    #: The sum of each class's p(1 - p).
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
        origin = likelihood.origin

        def visit(block: Block, inputs: Inputs, proba: Floats) -> Iterator[Any]:
            if origin.shared is not None:
                yield _shared_hessian(inputs, proba, block.weights)
            if origin.slopes is None:
                return
            variance = (1 - proba) * proba
            yield variance @ block.weights
            variance *= block.weights
            pieces = by_class(inputs.pieces)
            yield pieces @ variance[:, :, None]
            yield by_class(inputs.pieces * variance) @ pieces.mT
            if origin.between is not None:
                yield variance @ inputs.shown.T
                yield variance @ np.square(inputs.shown).T

        sums = iter(likelihood.at_origin(visit))
        if origin.shared is not None:
            self.shared = next(sums)
        if origin.slopes is None:
            return
        self.variance = next(sums) + 1e-12
        first, second = next(sums), next(sums)
        self.centre = first[:, :, 0] / self.variance[:, None]
        self.scatter = second - first * self.centre[:, None, :]
        if origin.between is not None:
            first, second = sums
            self.centre_between = first / self.variance[:, None]
            self.scatter_between = np.abs(second - first * self.centre_between)


def remove_clear_biases(likelihood: Likelihood) -> Flags:
    """Tell which classes have a clear bias, and take most of it out of the origin.

    The curvature at the origin is then much nearer to that at the optimum.
    """

    def visit(block: Block, _: Inputs, proba: Floats) -> tuple[Floats, Floats]:
        return proba @ block.weights, ((1 - proba) * proba) @ block.weights

    expected, variance = (sums + 1e-12 for sums in likelihood.at_origin(visit))
    is_biased = likelihood.start.has_clear_bias(expected, variance)
    # Newton's step for the log of each count, less the part that the others will make.
    gains = (expected / variance).clip(1, 3) * (1 - variance / variance.sum())
    ratios = np.where(is_biased, likelihood.start.counts / expected, 1)
    likelihood.origin.intercept += gains * np.log(ratios)
    return is_biased


def _shared_hessian(inputs: Inputs, proba: Floats, weights: Floats) -> Floats:
    """Return the sum of each sample's covariance of pieces times pairs of summaries."""
    pieces, summaries = inputs.pieces, inputs.summaries
    mean = np.einsum("mki,ki->mi", pieces, proba)
    size, n_samples = mean.shape
    # An input that reaches down into one piece has passed through all those above it,
    # which are then at their lowest. That gives the products without another pass.
    lowest = pieces.min(axis=(1, 2))
    below, above = np.triu_indices(size, 1)
    products = np.empty((size, size, n_samples), mean.dtype)
    products[below, above] = products[above, below] = mean[below] * lowest[above, None]
    products[np.diag_indices(size)] = np.einsum("mki,mki,ki->mi", pieces, pieces, proba)
    covariance = products - mean[:, None] * mean
    pairs = summaries[:, None] * (summaries * weights)
    hessian = np.tensordot(covariance, pairs, (2, 2)).transpose(0, 2, 1, 3)
    return hessian.reshape(size * len(summaries), -1)
