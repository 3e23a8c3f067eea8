"""The NLL of a map's coefficients, from samples that are kept on the host."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays.blocks import map_blocks, map_shares, split_rows
from .._arrays.libraries import Array, Floats, Integers, to_host
from .._arrays.rowwise import at_least
from .coefficients import LOWEST_INPUT, Coefficients, Inputs
from .start import Start

# A finite stand-in for -inf, which would turn a row of weight 0 into NaN.
_IMPOSSIBLE = -1e4
# A class that is absent where fewer rows than this were expected is just rare.
_MISSED = 0.1
# With its pieces, a block of this many values stays in the cache. A matrix product
# needs a few hundred samples to run at full speed.
_BLOCK_VALUES, _MIN_BLOCK_SAMPLES = 2**17, 256


@dataclass(frozen=True)
class Block:
    """Some labelled samples, with a row for each class and a column for each sample."""

    x: Floats
    #: What lies below `LOWEST_INPUT`, if anything does.
    rest: Integers | None
    #: The flat index in `x` of each sample's true class.
    true_entries: Integers
    weights: Floats
    summaries: Floats | None = None
    #: The temperature's probabilities of the classes that have been left out.
    imputed: Floats | None = None


def read_blocks(
    start: Start, split: Callable[[Array], tuple[Array, Array]]
) -> list[Block]:
    """Return the samples. `split` gives the inputs and the rest of scaled logits."""
    problem = start.problem
    step = max(_BLOCK_VALUES // len(start.counts), _MIN_BLOCK_SAMPLES)
    spans: list[slice] = []
    for span in split_rows(problem.logits.scores):
        n_parts = max((span.stop - span.start) // step, 1)
        ends = np.linspace(span.start, span.stop, n_parts + 1, dtype=int).tolist()
        spans += map(slice, ends, ends[1:])

    def read(span: slice) -> Block:
        logits = to_host(problem.logits.read(span, 1 / start.scale.temperature))
        x, rest = (part.T for part in split(np.asfortranarray(logits)))
        # Whole numbers are exact enough this far down, and take less memory.
        has_rest = rest.min() < 0
        rest = at_least(rest, _IMPOSSIBLE).round().astype("i2") if has_rest else None
        entries = problem.truth[span] * np.intp(len(logits)) + np.arange(len(logits))
        return Block(x, rest, entries, start.weights[span].astype(x.dtype))

    return map_blocks(read, spans)


def add_up(visit: Callable[[Block], Iterable[Any]], blocks: list[Block]) -> list[Any]:
    """Return the sum over the blocks of each array that `visit` gives."""

    def add(share: list[Block]) -> list[Any]:
        sums = [np.array(array) for array in visit(share[0])]
        for block in share[1:]:
            for total, array in zip(sums, visit(block), strict=True):
                total += array
        return sums

    first, *others = map_shares(add, blocks, heavy=True)
    return [sum(rest, total) for total, *rest in zip(first, *others, strict=True)]


def beats_chance(blocks: list[Block], counts: Floats) -> bool:
    """Tell whether a class's input tends to be higher where it is the true class."""

    def visit(block: Block) -> tuple[Any, Floats]:
        return block.x.take(block.true_entries) @ block.weights, block.x @ block.weights

    at_truth, by_class = add_up(visit, blocks)
    shares = counts / counts.sum()
    return bool(at_truth - shares @ by_class > 1e-5 * counts @ (1 - shares))


def has_mistakes(blocks: list[Block], counts: Floats) -> bool:
    """Tell whether some sample is mistaken for a class that other samples have.

    If none is, they cannot show how sure to be, and a map would sharpen without end.
    """
    present = slice(None) if counts.all() else counts > 0
    return any(
        block.weights
        @ (block.x[present].max(axis=0) > block.x.take(block.true_entries))
        for block in blocks
    )


class Likelihood:
    """The sum of the samples' weighted losses, as a function of a map's coefficients.

    The samples say nothing of a class that has been left out of them. So that it is not
    pushed to 0, its probability at the `origin`, where the search starts, counts as
    that share of each label.
    """

    def __init__(
        self,
        blocks: list[Block],
        expand: Callable[[Block], Inputs],
        origin: Coefficients,
        start: Start,
    ) -> None:
        self.blocks, self.expand = blocks, expand
        self.origin, self.start = origin, start
        self.dtype = blocks[0].x.dtype
        self.absent: Integers = np.arange(0)
        # Without intercepts, no class can be singled out.
        if origin.intercept is not None and not start.counts.all():
            self._impute()

    def __call__(self, coefficients: Coefficients) -> tuple[float, Coefficients]:
        """Return the loss and its gradient."""
        rounded = self._cast(coefficients)

        def visit(block: Block) -> list[Any]:
            inputs = self.expand(block)
            residuals, losses = self._forward(block, rounded, inputs)
            label = 1
            if block.imputed is not None:
                residuals[self.absent] -= block.imputed
                label = 1 - block.imputed.sum(axis=0)
            residuals.ravel()[block.true_entries] -= label
            residuals *= block.weights
            loss = (losses * block.weights).sum(dtype=np.float64)
            return [loss, *rounded.derivatives(inputs, residuals)]

        loss, *sums = add_up(visit, self.blocks)
        return float(loss), rounded.convert(lambda _: sums.pop(0))

    def at_origin(
        self, visit: Callable[[Block, Inputs, Floats], Iterable[Any]]
    ) -> list[Any]:
        """Return the sums of ``visit(block, inputs, probabilities)``."""
        rounded = self._cast(self.origin)

        def prepare(block: Block) -> Iterable[Any]:
            inputs = self.expand(block)
            return visit(block, inputs, self._forward(block, rounded, inputs)[0])

        return add_up(prepare, self.blocks)

    def _impute(self) -> None:
        (expected,) = self.at_origin(lambda block, _, proba: [proba @ block.weights])
        self.absent = np.flatnonzero((self.start.counts == 0) & (expected > _MISSED))
        origin, blocks = self._cast(self.origin), self.blocks
        imputed = (self._forward(b, origin, self.expand(b))[0] for b in blocks)
        self.blocks = [
            replace(block, imputed=proba[self.absent])
            for block, proba in zip(blocks, imputed, strict=True)
        ]

    def _cast(self, coefficients: Coefficients) -> Coefficients:
        return coefficients.convert(lambda array: array.astype(self.dtype, copy=False))

    def _forward(
        self, block: Block, coefficients: Coefficients, inputs: Inputs
    ) -> tuple[Floats, Floats]:
        """Return the probabilities and the losses of a block."""
        logits = coefficients.logits(inputs)
        if block.rest is not None:
            logits += block.rest
        logits -= logits.max(axis=0)
        true = logits.take(block.true_entries)
        if block.imputed is not None:
            true += ((logits[self.absent] - true) * block.imputed).sum(axis=0)
        proba = np.exp(logits.clip(LOWEST_INPUT, 0, out=logits), out=logits)
        total = proba.sum(axis=0)
        proba *= 1 / total
        return proba, np.log(total) - true
