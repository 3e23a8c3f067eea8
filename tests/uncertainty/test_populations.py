"""A quick form of the benchmark's hard populations. Limits allow for its own noise."""

import numpy as np
import pytest
from scipy.stats import binom

from tests.populations import CALIBRATED, CLASSES, TARGETS

DRAWS = 60
SAMPLED = {
    name: population
    for name, population in CALIBRATED.items()
    if population.keep or population.sizes
} | CLASSES


def is_plausible(found, least, most):
    """Tell whether a rate of `DRAWS` draws fits a true percentage in this range."""
    low, high = binom.ppf([0.01, 0.99], DRAWS, np.array([least, most]) / 100)
    return low <= round(found * DRAWS) <= high


@pytest.mark.parametrize(
    ("population", "counted", "metric", "least", "most"),
    [pytest.param(*rest, id=f"{name}: {rest[2]}") for name, *rest in TARGETS],
)
def test_targets(population, counted, metric, least, most):
    assert is_plausible(getattr(population, counted)(metric, DRAWS), least, most)


@pytest.mark.parametrize("name", SAMPLED)
def test_weights_and_clusters_keep_the_error_rate(name):
    population = SAMPLED[name]
    for metric in ("combined", "classwise_ece" if name in CLASSES else "ece"):
        assert is_plausible(population.rejects(metric, DRAWS), 0, 6)
    for metric in ("ece", "accuracy"):
        assert is_plausible(population.covers(metric, DRAWS), 93, 100)
