import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

from sklearn_calib._inputs.arguments import check_predictions
from sklearn_calib._metrics.classes import judge_classes
from sklearn_calib._metrics.gap_noise import noise_floor
from sklearn_calib._metrics.outcome_weights import outcome_ratio
from sklearn_calib._metrics.rows import Event
from sklearn_calib._metrics.sampling import shortages, tally_sample, tally_whole
from tests.synthetic import make_proba

RNG = np.random.default_rng(0)
P = expit(RNG.normal(size=1000) - 1)
Y = RNG.random(1000) < P
NOISE = RNG.lognormal(0, 0.3, 1000)


@pytest.mark.parametrize("weights", [None, np.full(1000, 0.3), NOISE, 1 / P])
def test_weights_that_ignore_the_outcome_have_the_size_of_kish(weights):
    assert outcome_ratio(Event(P, Y, weights)) is None
    w = np.ones(1000) if weights is None else weights
    assert tally_whole(Event(P, Y, weights)).size == pytest.approx(
        w.sum() ** 2 / (w @ w)
    )


@pytest.mark.parametrize(("base", "rel"), [(1, 1e-9), (NOISE, 0.05), (1 / P, 0.05)])
def test_the_ratio_of_weights_by_outcome_is_found(base, rel):
    event = Event(P, Y, base * np.where(Y, 5.0, 1.0))
    assert outcome_ratio(event) == pytest.approx(5, rel=rel)


def test_a_case_control_sample_has_the_size_of_its_sandwich_variance():
    y = np.arange(100) < 50
    weights, rate = np.where(y, 1.0, 19.0), 0.05
    variance = np.square(weights * (y - rate)).sum() / weights.sum() ** 2
    size = tally_whole(Event(np.full(100, rate), y, weights)).size
    assert size == pytest.approx(rate * (1 - rate) / variance)


@pytest.mark.parametrize("kernel", [None, np.array([[1, 0.1], [0.5, 0.5], [0, 1]])])
def test_copies_in_a_cluster_count_once(kernel):
    slots = np.digitize(P, [0.2, 0.4])
    once = tally_sample(Event(P, Y, None), slots, 3, kernel)
    copies = np.arange(1000).repeat(4)
    event = Event(P[copies], Y[copies], None, copies)
    assert tally_sample(event, slots[copies], 3, kernel).size == pytest.approx(
        once.size
    )


def test_without_events_a_cluster_counts_as_one_row():
    event = Event(np.full(300, 0.01), np.zeros(300, bool), None, np.arange(300) // 10)
    assert tally_whole(event).size == pytest.approx(30)


def test_clusters_of_independent_rows_cost_little():
    assert 700 < tally_whole(Event(P, Y, None, np.arange(1000) // 10)).size <= 1000


def test_shortages():
    groups = np.digitize(np.arange(1000), [500, 990])
    clusters = np.where(groups == 1, groups, np.arange(1000) // 2 + 2)
    assert shortages(Event(P, Y, None, clusters), groups)[:2] == [None, "clusters"]
    assert shortages(Event(P, Y, None), groups) == [None, None, "events"]


@pytest.mark.parametrize(("n", "p"), [(1, 0.3), (40, 0.5), (300, 0.001), (9, 1.0)])
def test_the_noise_floor_is_the_binomial_mean_deviation(n, p):
    tally, hits = tally_whole(Event(np.full(n, p), Y[:n], None)), np.arange(n + 1)
    assert noise_floor(tally) == pytest.approx(
        binom.pmf(hits, n, p) @ abs(hits / n - p)
    )


@pytest.mark.parametrize("design", ["clusters", "class weights"])
def test_classes_are_not_blamed_for_how_they_were_sampled(design):
    alarms = []
    for seed in range(60):
        y, proba = make_proba(1500, 4, temperature=1, seed=seed)
        if design == "clusters":
            rows = np.arange(2, 102).repeat(8)
            options = {"clusters": rows}
        else:
            weights = np.array([1, 1, 2, 8])[y]
            rows = np.flatnonzero(RNG.random(1500) < 1 / weights)
            options = {"sample_weight": weights[rows]}
        judged = judge_classes(check_predictions(y[rows], proba[rows], **options))
        alarms.append(judged.pvalue.min() <= 0.05)
    assert np.mean(alarms) <= 0.05


def test_a_class_has_an_upper_limit():
    y, proba = make_proba(5000, 4, temperature=1)
    judged = judge_classes(check_predictions(y, proba[:, [0, 2, 1, 3]]))
    assert (judged.pvalue < 0.05).tolist() == [False, True, True, False]
    assert (judged.ece < judged.high).all()
    assert (judged.high < judged.ece + 0.02).all()
