from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binom

import sklearn_calib as sc
from sklearn_calib._inputs.arguments import check_predictions
from sklearn_calib._metrics.bins import check_binning
from sklearn_calib._metrics.rows import Event
from sklearn_calib._uncertainty.binned import binned_errors, error_limits
from sklearn_calib._uncertainty.classes import examine_classes
from sklearn_calib._uncertainty.combined import bias_pvalues, combined_pvalues
from tests.populations import FAULTS, grouped_pvalues, grouped_rejections
from tests.synthetic import make_logits


@pytest.mark.parametrize("name", FAULTS)
def test_power(name):
    population, power = FAULTS[name]
    assert 100 * grouped_rejections(population, 1000) >= power - 5


@pytest.mark.parametrize(
    ("n", "slope", "shift"), [(8, 1, 0), (30, 5, 0), (50, 1, -4), (30, 0, -3)]
)
def test_the_far_tail_holds_on_small_groups(n, slope, shift):
    rng = np.random.default_rng(n)
    p = expit(slope * rng.normal(size=(2000, n)) + shift)
    pvalues = grouped_pvalues(rng.random(p.shape) < p, p)
    for level in (0.05, 0.01, 1e-3, 1e-5):
        assert (pvalues <= level).sum() <= binom.isf(0.01, 2000, level)


@pytest.mark.parametrize(
    ("n", "p", "hits"), [(40, 0.5, 33), (500, 0.004, 12), (900, 0.01, 1)]
)
def test_bias_is_the_binomial_test(n, p, hits):
    exact = 2 * min(binom.cdf(hits, n, p), binom.sf(hits - 1, n, p))
    event = Event(np.full(n, p), np.arange(n) < hits, None)
    assert 0.95 * exact < bias_pvalues(event) < 1.2 * exact


def test_no_event_is_no_less_likely_than_it_is():
    result = sc.calibration_test([0] * 300, [0.01] * 300, metric="combined")
    assert result.pvalue == pytest.approx(2 * 0.99**300, rel=0.15)


def test_a_mistake_at_0_is_excused_only_as_far_as_rounding_explains_it():
    p = np.repeat([0.0, 0.01, 0.5], 400)
    y = np.arange(1200) % 400 < np.repeat([1, 4, 200], 400)
    assert sc.calibration_test(y, p, metric="combined").pvalue > 0.5
    y[:12] = True
    assert sc.calibration_test(y, p, metric="combined").pvalue < 0.001


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_groups_at_once_are_groups_one_by_one(clustered, strategy):
    rng = np.random.default_rng(0)
    p, groups = rng.random(900), rng.choice([0, 1, 3], 900)
    clusters = rng.integers(60, size=900) if clustered else None
    event = Event(p, rng.random(900) < p**1.3, rng.random(900) + 0.5, clusters)

    def measure(event, groups=None):
        ece = binned_errors(event, check_binning(7, strategy), 0.9, groups=groups)
        tests = (test(event, groups) for test in (combined_pvalues, bias_pvalues))
        return np.array([*astuple(ece)[:4], *tests, error_limits(event, 0.9, groups)])

    together = measure(event, groups)
    for group in (0, 1, 3):
        alone = measure(event.take(groups == group))[:, 0]
        assert together[:, group] == pytest.approx(alone, rel=1e-3)


def test_the_limit_sees_a_rare_event_ranked_backwards():
    rng = np.random.default_rng(0)
    z = rng.normal(size=100_000)
    y, q, p = rng.random(100_000) < expit(z - 6), expit(z - 6), expit(-z - 6)
    assert sc.calibration_interval(y, p).high < q.mean() / 4
    assert error_limits(Event(p, y, None), 0.95) > np.abs(q - p).mean()
    assert error_limits(Event(q, y, None), 0.95) < q.mean() / 4


@pytest.mark.parametrize("floor", [0, 1e-15, 1e-7])
def test_many_rows_that_are_sure_and_right_raise_no_alarm(floor):
    rng = np.random.default_rng(0)
    votes = np.round(20 * expit(rng.normal(size=(500, 1000)) - 4)) / 20
    p = np.maximum(votes, floor)
    assert np.mean(grouped_pvalues(rng.random(p.shape) < p, p) <= 0.05) <= 0.06


def test_a_class_of_the_wrong_shape_is_found():
    found = []
    for seed in range(8):
        y, logits = make_logits(2000, 10, temperature=1, seed=seed)
        logits[:, 4] = 1.3 * logits[:, 4] - 0.6
        judged = examine_classes(check_predictions(y, softmax(logits, axis=1)))
        found.append(judged.pvalue <= 0.05)
    assert np.mean(found, axis=0)[4] >= 0.6
