"""Cut [0, 1] into bins, and find the bin of each confidence."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from .._arrays.libraries import ArrayLike, Floats, Integers, as_numbers, to_host
from .._inputs.options import check_choice, check_count
from .._inputs.weights import Weights, total_weight

Strategy: TypeAlias = Literal["uniform", "quantile"]

MAX_BINS = 10_000
#: A value this close below a fixed edge is on it, so that 0.7 is in one bin whether it
#: came as float32, as float64 or as 1 - 0.3.
EDGE_SLACK = 1e-7
# Values that differ by this factor or less differ by rounding: 0.1 + 0.2 and 0.3.
_TIE = 1 + 1e-12
# Up to here, comparing with every edge beats a binary search.
_FEW_EDGES = 64


@dataclass(frozen=True)
class Bins:
    """Bins that hold their left edge; the last also holds its right one."""

    edges: Floats
    slack: float = EDGE_SLACK
    is_uniform: bool = False

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def span_unit_interval(self) -> bool:
        """Whether every probability has a bin."""
        edges, slack = self.edges, self.slack
        return self.is_uniform or bool(edges[0] <= slack and edges[-1] >= 1 - slack)

    def require_unit_interval(self) -> None:
        """Refuse edges that would leave out some class's probability."""
        if not self.span_unit_interval:
            raise ValueError(
                "For classwise errors, the edges in n_bins must run from 0 to 1."
            )

    def index(self, values: Floats) -> Integers:
        """Return a new array with the bin of each probability."""
        if self.is_uniform:
            n_bins = len(self.edges) - 1
            scaled = np.add(values, self.slack, dtype=np.float64)
            scaled *= n_bins
            return np.minimum(scaled, n_bins - 1.0, out=scaled).astype(np.intp)
        if not self.span_unit_interval:
            self._refuse_outside(values)
        starts = self.edges[1:-1] - self.slack
        if len(starts) > _FEW_EDGES or len(values) < 1000:
            return np.searchsorted(starts, values, side="right")
        passed = np.greater_equal(values, starts[:, None]).view(np.uint8)
        return passed.sum(axis=0, dtype=np.uint8).astype(np.intp)

    def _refuse_outside(self, values: Floats) -> None:
        low, high = self.edges[[0, -1]]
        outside = values[(values < low - self.slack) | (values > high + self.slack)]
        if len(outside):
            raise ValueError(
                f"The edges in n_bins run from {low:g} to {high:g}, which leaves out "
                f"the confidence {outside[0]:g}."
            )


@dataclass(frozen=True)
class Binning:
    """A checked choice of bins: fixed ones, or a number of equal-mass ones."""

    n_bins: int
    fixed: Bins | None

    def bins_for(self, values: Floats, weights: Weights) -> Bins:
        """Return the bins for these confidences."""
        if self.fixed is not None:
            return self.fixed
        return _equal_mass_bins(values, weights, self.n_bins)

    def index_sorted(self, ordered: Floats, weights: Floats) -> Integers:
        """Return the bin of each value of a matrix, with bins for each sorted row.

        Equal-mass bins get the rows that `bins_for` gives them, but may skip numbers.
        """
        if self.fixed is not None:
            return self.fixed.index(ordered.ravel()).reshape(ordered.shape)
        through = np.cumsum(weights, axis=1)
        starts, stops = np.ones((2, *ordered.shape), bool)
        starts[:, 1:] = stops[:, :-1] = ordered[:, 1:] > ordered[:, :-1] * _TIE
        # The mass before each value's run of equal ones, and the mass through it.
        low = np.maximum.accumulate(np.where(starts, through - weights, 0), axis=1)
        high = np.minimum.accumulate(np.where(stops, through, np.inf)[:, ::-1], axis=1)
        middles = (low + high[:, ::-1]) / (2 * through[:, -1:] / _TIE)
        return np.minimum((middles * self.n_bins).astype(np.intp), self.n_bins - 1)


def check_binning(n_bins: int | ArrayLike, strategy: Strategy) -> Binning:
    """Check the `n_bins` and `strategy` that all binned metrics share."""
    check_choice("strategy", strategy, ("uniform", "quantile"))
    if strategy == "uniform":
        bins = fixed_bins(n_bins)
        return Binning(len(bins), bins)
    if np.ndim(n_bins):
        raise ValueError(
            "strategy='quantile' chooses the edges: n_bins must be a number."
        )
    return Binning(check_count("n_bins", n_bins, MAX_BINS), None)


def fixed_bins(n_bins: int | ArrayLike) -> Bins:
    """Return that many equal-width bins, or those with the given edges."""
    if isinstance(n_bins, int) or not np.ndim(n_bins):
        count = check_count("n_bins", n_bins, MAX_BINS)
        return Bins(np.arange(count + 1) / count, is_uniform=True)
    edges = to_host(as_numbers(n_bins, "n_bins")).astype(np.float64)
    if not (
        edges.ndim == 1
        and 2 <= len(edges) <= MAX_BINS + 1
        and (np.diff(edges) > 0).all()
        and edges[0] >= -EDGE_SLACK
        and edges[-1] <= 1 + EDGE_SLACK
    ):
        raise ValueError(
            "As edges, n_bins must rise strictly within [0, 1], and make from 1 to "
            f"{MAX_BINS:,} bins."
        )
    return Bins(edges)


def _equal_mass_bins(values: Floats, weights: Weights, n_bins: int) -> Bins:
    """Put each run of equal values, whole, in the bin where its middle falls."""
    if not total_weight(weights, len(values)):
        return Bins(np.array([0.0, 1.0]), slack=0.0)
    fractions = np.arange(1, n_bins) / n_bins
    if weights is None:
        ordered = np.sort(values)
        # The nudge keeps rounding from deciding a cut that falls on a run's middle.
        targets = fractions * (len(values) / _TIE)
        first, after = _run_around(ordered, targets.astype(np.intp))
        middles = (first + after) / 2
    else:
        order = np.argsort(values)
        order = order[weights[order] > 0]
        ordered = values[order]
        mass_before = np.concatenate(([0], np.cumsum(weights[order])))
        targets = fractions * (mass_before[-1] / _TIE)
        first, after = _run_around(ordered, mass_before.searchsorted(targets) - 1)
        middles = (mass_before[first] + mass_before[after]) / 2
    cuts = np.unique(np.where(middles >= targets, first, after))
    starts = ordered[cuts[(cuts > 0) & (cuts < len(ordered))]]
    return Bins(np.concatenate(([0.0], starts, [1.0])), slack=0.0)


def _run_around(ordered: Floats, positions: Integers) -> tuple[Integers, Integers]:
    """Return where the run of equal values at each position starts and stops."""
    values = ordered[positions]
    first = ordered.searchsorted(values / _TIE, side="left")
    return first, ordered.searchsorted(values * _TIE, side="right")
