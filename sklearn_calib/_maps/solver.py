"""Minimise NLL under Gaussian priors, whose widths come from the data.

The search is L-BFGS, preconditioned by the curvature of each term. Its memory holds
changes in the gradient of the NLL alone, so it stays valid when the widths move. They
move whenever the search is near its end, by MacKay's update towards more evidence.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._arrays.libraries import Floats, Integers

_MAX_STEPS = 200
_MAX_RETREATS = 5
_MEMORY = 6
_WIDTH_UPDATES = 8
# The widths move when a step promises under this many nats for each parameter that the
# data determine. Noise costs each such parameter half a nat.
_NEAR = 0.05
_LEAST_PRECISION = 1e-9


class Width(NamedTuple):
    """The standard deviation of the prior, around 0, of a group of parameters."""

    default: float
    #: Whether the data have no say in it.
    is_fixed: bool = False


class Prior:
    """A width for each group, and the group of each parameter."""

    def __init__(self, widths: Sequence[Width], groups: Integers) -> None:
        self.groups = groups
        self.defaults, self.is_fixed = map(np.array, zip(*widths, strict=True))
        self.widths = self.defaults

    def precision(self) -> Floats:
        """Return one over the variance of each parameter."""
        return np.maximum(self.widths**-2.0, _LEAST_PRECISION)[self.groups]

    def update(self, values: Floats, determined: Floats) -> None:
        """Take MacKay's step, with each default as one pseudo-observation.

        `determined` says how far the data, not the prior, set each value: from 0 to 1.
        """
        squares = np.bincount(self.groups, values**2, len(self.widths))
        counts = np.bincount(self.groups, determined, len(self.widths))
        estimates = np.sqrt((squares + self.defaults**2) / (counts.clip(0) + 1))
        self.widths = np.where(self.is_fixed, self.defaults, estimates)


class BlockDiagonal:
    """A matrix made of stacks of square blocks, each (n_blocks, size, size)."""

    def __init__(self, stacks: Sequence[Floats]) -> None:
        self.stacks = stacks
        ends = np.cumsum([stack[:, 0].size for stack in stacks]).tolist()
        self.spans = list(map(slice, [0, *ends], ends))

    def split(self, vector: Floats) -> list[Floats]:
        """Return the part of `vector` for each stack, of shape (n_blocks, size)."""
        pairs = zip(self.stacks, self.spans, strict=True)
        return [vector[span].reshape(len(stack), -1) for stack, span in pairs]

    def inverse_with(self, diagonal: Floats) -> "BlockDiagonal":
        """Return the inverse of this matrix plus a diagonal one."""

        def invert(stack: Floats, added: Floats) -> Floats:
            total = stack + added[:, :, None] * np.eye(stack.shape[1])
            inverse = 1 / total if stack.shape[1] == 1 else np.linalg.inv(total)
            return inverse.astype(added.dtype)

        return BlockDiagonal(list(map(invert, self.stacks, self.split(diagonal))))

    def diagonal(self) -> Floats:
        """Return the diagonal of the whole matrix."""
        return np.concatenate([s.diagonal(0, 1, 2) for s in self.stacks], axis=None)

    def __matmul__(self, vector: Floats) -> Floats:
        pairs = zip(self.stacks, self.split(vector), strict=True)
        return np.concatenate([np.einsum("bij,bj->bi", *p) for p in pairs], axis=None)


class _Memory:
    """L-BFGS's estimate of the inverse Hessian of the NLL plus the penalty."""

    def __init__(self, curvature: BlockDiagonal, prior: Prior, dtype: np.dtype) -> None:
        self.curvature, self.dtype = curvature, dtype
        self.history: deque[Floats] = deque(maxlen=_MEMORY)
        self.assume(prior)

    def assume(self, prior: Prior) -> None:
        """Take the prior's present widths."""
        self.precision = prior.precision().astype(self.dtype)
        self.covariance = self.curvature.inverse_with(self.precision)
        self.n_determined = float(self.determined().sum()) + 1

    def determined(self) -> Floats:
        """Return the share of each parameter's prior variance that the data remove."""
        return 1 - self.precision * self.covariance.diagonal()

    def remember(self, step: Floats, change: Floats) -> None:
        """Note how the gradient of the NLL changed over a step."""
        if step @ change > 0:
            self.history.append(np.array([step, change]))

    def solve(self, vector: Floats) -> Floats:
        """Return the inverse Hessian times `vector`, by the two-loop recursion."""
        lengths = []
        for step, change in reversed(self.history):
            change = change + self.precision * step
            lengths.append(step @ vector / (step @ change))
            vector = vector - lengths[-1] * change
        vector = self.covariance @ vector
        if self.history:
            # Terms that overlap are stiffer together than each is alone.
            step, change = self.history[-1]
            change = change + self.precision * step
            vector *= np.sqrt(step @ change / (change @ (self.covariance @ change)))
        for step, change in self.history:
            change = change + self.precision * step
            vector += (lengths.pop() - change @ vector / (step @ change)) * step
        return vector


def minimise(
    nll: Callable[[Floats], tuple[float, Floats]],
    curvature: BlockDiagonal,
    prior: Prior,
    dtype: np.dtype,
    tolerance: float,
) -> Floats:
    """Return the most probable parameters, and leave `prior` at its fitted widths.

    `nll` returns the sum of the rows' losses and its gradient, worked out in `dtype`.
    `curvature` is near its Hessian at 0, where the search starts. It stops when a
    step promises under `tolerance` nats for each parameter that the data determine.
    """
    point = np.zeros(len(prior.groups), dtype)
    loss, gradient = nll(point)
    memory = _Memory(curvature, prior, dtype)
    updates_left = 0 if prior.is_fixed.all() else _WIDTH_UPDATES
    for _ in range(_MAX_STEPS):
        step = -memory.solve(gradient + memory.precision * point)
        promise = -step @ (gradient + memory.precision * point) / 2
        if updates_left and promise < _NEAR * memory.n_determined:
            prior.update(point + step, memory.determined())
            memory.assume(prior)
            updates_left -= 1
            continue
        if promise < tolerance * memory.n_determined:
            return point + step
        for _ in range(_MAX_RETREATS):
            new_loss, new_gradient = nll(point + step)
            if new_loss + float((memory.precision * step) @ (point + step / 2)) < loss:
                break
            step /= 5
        else:
            # What is left to gain is lost in the rounding of the loss.
            break
        memory.remember(step, new_gradient - gradient)
        point, loss, gradient = point + step, new_loss, new_gradient
    return point
