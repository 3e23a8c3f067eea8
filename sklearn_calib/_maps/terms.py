"""The terms that vector, matrix and spline scaling are lists of, and their fit.

A term turns its parameters into changes of a map's coefficients. A class's terms act on
their inputs less the *centre*: the inputs' mean, weighted by that class's p(1 - p).
That makes them nearly independent of the intercepts.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays.libraries import Flags, Floats
from .coefficients import Coefficients
from .likelihood import Likelihood
from .moments import Moments
from .solver import BlockDiagonal, Prior, Width, minimise
from .start import FREE_WIDTH

#: The default widths of the terms that several maps have.
INTERCEPT_WIDTH, SCALE_WIDTH = Width(0.4), Width(0.25)


class Term(ABC):
    """Parameters of shape (n_blocks, size), and what they do to a map."""

    #: About the Hessian of the NLL by each block, of shape (n_blocks, size, size).
    curvature: Floats
    widths: Sequence[Width]
    #: Which of `widths` each parameter has. It broadcasts to the parameters' shape.
    groups: Any = 0

    @abstractmethod
    def add(self, values: Floats, to: Coefficients) -> None:
        """Add the effect of these parameters."""

    @abstractmethod
    def gradient(self, by: Coefficients) -> Floats:
        """Return the derivatives by the parameters, given those by the coefficients."""


class Intercepts(Term):
    """A bias for each class. Where one `is_free`, it is not shrunk."""

    def __init__(self, moments: Moments, width: Width, is_free: Flags) -> None:
        self.curvature = moments.variance[:, None, None]
        self.widths = [width, Width(FREE_WIDTH, is_fixed=True)]
        self.groups = is_free[:, None]

    def add(self, values: Floats, to: Coefficients) -> None:
        to.intercept += values[:, 0]

    def gradient(self, by: Coefficients) -> Floats:
        return by.intercept


class CommonScale(Term):
    """One more temperature. If it `is_free`, it has neither a prior nor a centre."""

    def __init__(self, moments: Moments, *, is_free: bool) -> None:
        scatter, variance = abs(moments.scatter.sum()), moments.variance
        if is_free:
            self.centre = np.zeros_like(moments.centre)
            self.widths = [Width(np.inf, is_fixed=True)]
            scatter += (
                variance @ np.square(moments.centre - moments.centre.mean())[:, 0]
            )
        else:
            self.centre = moments.centre
            # Scores that hardly vary may need a huge scale.
            deviation = np.sqrt(scatter / variance.sum())
            self.widths = [Width(0.2 / deviation.clip(1e-4, 1))]
        self.curvature = np.full((1, 1, 1), scatter)

    def add(self, values: Floats, to: Coefficients) -> None:
        to.slopes += values
        to.intercept -= (values * self.centre)[:, 0]

    def gradient(self, by: Coefficients) -> Floats:
        return by.slopes.sum() - by.intercept @ self.centre


class ClassCurves(Term):
    """How each class's slopes depart from their mean, in the columns of `shapes`."""

    def __init__(
        self, moments: Moments, shapes: Floats, widths: Sequence[Width], groups: Any = 0
    ) -> None:
        self.centre, self.shapes = moments.centre, shapes
        self.widths, self.groups = widths, groups
        self.curvature = _in_shapes(moments.scatter, shapes)

    def add(self, values: Floats, to: Coefficients) -> None:
        slopes = (values - values.mean(axis=0)) @ self.shapes.T
        to.slopes += slopes
        to.intercept -= np.vecdot(slopes, self.centre)

    def gradient(self, by: Coefficients) -> Floats:
        gradient = (by.slopes - by.intercept[:, None] * self.centre) @ self.shapes
        return gradient - gradient.mean(axis=0)


class BetweenClasses(Term):
    """The entries of a matrix off its diagonal."""

    def __init__(self, moments: Moments, width: Width) -> None:
        self.centre, self.widths = moments.centre_between, [width]
        np.fill_diagonal(moments.scatter_between, 0)
        self.curvature = moments.scatter_between.reshape(-1, 1, 1)

    def add(self, values: Floats, to: Coefficients) -> None:
        to.between += values.reshape(self.centre.shape)
        to.intercept -= np.vecdot(to.between, self.centre)

    def gradient(self, by: Coefficients) -> Floats:
        gradient = by.between - by.intercept[:, None] * self.centre
        np.fill_diagonal(gradient, 0)
        return gradient


class SharedCurve(Term):
    """The coefficients that all classes share, in the columns of `shapes`."""

    def __init__(
        self, moments: Moments, shapes: Floats, widths: Sequence[Width], groups: Any
    ) -> None:
        self.shapes, self.widths, self.groups = shapes, widths, groups
        self.curvature = _in_shapes(moments.shared[None], shapes)

    def add(self, values: Floats, to: Coefficients) -> None:
        to.shared += (self.shapes @ values[0]).reshape(to.shared.shape)

    def gradient(self, by: Coefficients) -> Floats:
        return by.shared.ravel() @ self.shapes


def _in_shapes(hessians: Floats, shapes: Floats) -> Floats:
    """Return Hessians by the columns of `shapes`, kept positive despite rounding."""
    values, vectors = np.linalg.eigh(shapes.T @ hessians @ shapes)
    return (vectors * np.abs(values)[:, None, :]) @ vectors.mT


def fit_terms(
    likelihood: Likelihood, terms: Sequence[Term]
) -> tuple[Coefficients, Floats]:
    """Return the most probable coefficients, and the terms' fitted widths in order."""
    curvature = BlockDiagonal([term.curvature for term in terms])

    def coefficients(point: Floats) -> Coefficients:
        found = likelihood.origin.convert(lambda array: array.astype(point.dtype))
        for term, values in zip(terms, curvature.split(point), strict=True):
            term.add(values, found)
        return found

    def nll(point: Floats) -> tuple[float, Floats]:
        loss, by = likelihood(coefficients(point))
        gradients = [term.gradient(by) for term in terms]
        return loss, np.concatenate(gradients, axis=None, dtype=point.dtype)

    widths: list[Width] = []
    groups = []
    for term in terms:
        groups.append(
            np.full(term.curvature.shape[:2], len(widths) + term.groups, np.int8)
        )
        widths += term.widths
    prior = Prior(widths, np.concatenate(groups, axis=None))
    tolerance = _tolerance(likelihood.start.counts, prior)
    point = minimise(nll, curvature, prior, likelihood.dtype, tolerance)
    return coefficients(point.astype(np.float64)), prior.widths


def _tolerance(counts: Floats, prior: Prior) -> float:
    """Return how many nats for each parameter the fit may stop short by."""
    if prior.is_fixed.all():
        return 1e-6
    # This is far below the noise, and leaves the rarest class's total right to 2%.
    return min(1e-4 * counts[counts > 0].min(), 0.03)
