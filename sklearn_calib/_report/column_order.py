"""Notice when the columns of probabilities seem to belong to other classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from .._arrays.blocks import split_rows
from .._arrays.libraries import Floats, Integers, to_host
from .._inputs.predictions import Predictions
from .._inputs.weights import total_weight

# The work grows with the square of the number of classes, or faster.
_MAX_CLASSES = 1000
# Another order must remove this share of the Brier score's excess over chance. Not all
# of it, since a model may be overconfident as well as mislabelled.
_REMOVED = 0.75


def better_order(predictions: Predictions, excess: float) -> Integers | None:
    """Return the class that each column seems to belong to, if it is not its own.

    `excess` is how much worse the Brier score is than that of the base rates. An order
    is chosen on half of the rows and scored on the other half, since among many orders
    one always fits the noise.
    """
    n_classes = len(predictions.classes)
    if n_classes > _MAX_CLASSES:
        return None
    halves = _sum_by_truth(predictions)
    columns = np.arange(n_classes)
    gained = sum(
        scored[_best_order(chosen), columns].sum() - scored.trace()
        for chosen, scored in (halves, halves[::-1])
    )
    # Only the true class's probability changes, and the Brier score counts it twice.
    # With two classes the score is halved.
    gained *= 1 if n_classes == 2 else 2
    total = total_weight(predictions.weights, len(predictions.truth))
    return (
        _best_order(halves.sum(axis=0)) if gained / total > _REMOVED * excess else None
    )


def _sum_by_truth(predictions: Predictions) -> Floats:
    """Sum each column over the rows of each true class, in two random halves."""
    n_classes, n_rows = len(predictions.classes), len(predictions.truth)
    weights = np.ones(n_rows) if predictions.weights is None else predictions.weights
    # Simulated labels often come from a small seed, and would then match the halves.
    half = np.random.default_rng(2**40).integers(2, size=n_rows)
    cells = half * n_classes + predictions.truth
    sums = np.zeros((2 * n_classes, n_classes))
    for span in split_rows(predictions.proba):
        present, slots = np.unique(cells[span], return_inverse=True)
        members = csr_array((weights[span], (slots, np.arange(len(slots)))))
        sums[present] += members @ to_host(predictions.read(span))
    return sums.reshape(2, n_classes, n_classes)


def _best_order(sums: Floats) -> Integers:
    """Give each column a class, so that true classes get the most probability."""
    return linear_sum_assignment(sums.T, maximize=True)[1]
