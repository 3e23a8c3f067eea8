import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import sklearn_calib as sc
from sklearn_calib._uncertainty.threshold import _at_most
from tests.risk import (
    beta_population,
    certify,
    clustered,
    flat_population,
    real_population,
    selective_outcomes,
    thinned,
)

pytestmark = pytest.mark.filterwarnings("ignore:No threshold can be certified")


@pytest.mark.parametrize(("n", "least_coverage"), [(500, 0.40), (2000, 0.64)])
def test_a_calibrated_model(n, least_coverage):
    exceeded, coverage = selective_outcomes(*beta_population(), n, 1000)
    assert exceeded <= 0.12
    assert coverage >= least_coverage


@pytest.mark.parametrize("n", [120, 500, 5000])
def test_a_risk_just_too_high_everywhere(n):
    confidence, _ = beta_population()
    exceeded, _ = selective_outcomes(
        confidence, np.full_like(confidence, 0.0201), n, 1000
    )
    assert exceeded <= 0.12


@pytest.mark.parametrize("name", ["cifar10_vgg16", "news20"])
def test_resamples_of_real_predictions(real, name):
    exceeded, coverage = selective_outcomes(*real_population(real(name)), 2000, 1000)
    assert exceeded <= 0.12
    assert coverage > 0.6


def test_the_fewest_rows_that_can_pass():
    # 0.98 ** 114 is just under 0.1, and the row at the threshold does not count.
    assert certify(np.linspace(0.6, 1, 115), np.zeros(115, bool)) == 0.6
    assert certify(np.linspace(0.6, 1, 114), np.zeros(114, bool)) == np.inf


def test_mistakes_among_the_surest_rows_do_not_end_the_search():
    assert certify(np.linspace(1, 0.6, 2000), np.arange(2000) < 3) == 0.6


def test_tied_rows_pass_or_fail_together():
    confidence = np.repeat([0.99, 0.8], 500)
    assert certify(confidence, np.arange(1000) >= 950) == 0.99


@pytest.mark.parametrize(
    ("risk", "draw", "n"),
    [
        (0.04, thinned(mistakes=10), 1000),
        (0.0201, thinned(mistakes=3), 2000),
        (0.0201, thinned(others=10), 1000),
        (0.03, clustered(5), 2000),
        (0.0201, clustered(10, shared=0.5), 2000),
    ],
)
def test_weights_and_clusters_keep_the_guarantee(risk, draw, n):
    exceeded, _ = selective_outcomes(*flat_population(risk), n, 300, draw=draw)
    assert exceeded <= 0.1


@pytest.mark.parametrize("risk", [0.02, 0.3])
@pytest.mark.parametrize("n", [20, 150, 1000])
def test_the_exact_level_of_a_test_in_which_rows_count_as_fractions(n, risk):
    counts, lighter = np.arange(n + 1), np.geomspace(0.01, 1, 60)
    for wrong, right in [*((w, 1) for w in lighter), *((1, w) for w in lighter)]:
        # At this chance of a mistake, the weighted risk is exactly the target.
        chance = risk * right / (risk * right + (1 - risk) * wrong)
        pvalues = _at_most(counts * wrong, counts * wrong + counts[::-1] * right, risk)
        for level in (0.01, 0.1, 0.25):
            assert binom.pmf(counts, n, chance) @ (pvalues <= level) <= level


def test_a_row_counts_as_its_share_of_the_largest_weight():
    score, wrong = np.arange(460.0), np.zeros(460, bool)
    # One row and 459 quarters make 115.75 rows, of which 114 are needed.
    weights = np.where(score == 459, 4, 1)
    assert certify(score, wrong, sample_weight=weights) == 0
    assert certify(score[7:], wrong[7:], sample_weight=weights[7:]) == np.inf
    assert certify(score, wrong, max_weight=4) == 0
    assert certify(score, wrong, max_weight=4.1) == np.inf
    with pytest.raises(ValueError, match="max_weight"):
        certify(score, wrong, max_weight=0)


@pytest.mark.parametrize("surest_first", [False, True])
def test_weights_that_decay_to_nothing(surest_first):
    age = np.arange(3000) / 2
    result = sc.certify_threshold(
        np.full(3000, True),
        -age if surest_first else age,
        max_risk=0.5,
        sample_weight=0.5 ** (age / 2),
    )
    assert result.coverage == pytest.approx(1)


@given(st.integers(0, 999), st.floats(0.05, 0.4))
def test_the_classifier_uses_the_same_procedure_on_any_rising_score(seed, max_risk):
    rng = np.random.default_rng(seed)
    confidence = rng.uniform(0.51, 1, 300).round(2)
    correct, weights = rng.random(300) < confidence**0.5, rng.integers(0, 3, 300)
    saved = sc.PrecomputedClassifier("proba", classes=[0, 1])
    selective = sc.SelectiveClassifier(saved, max_risk=max_risk)
    selective.fit(confidence, correct.astype(int), weights)
    result = sc.certify_threshold(
        correct[::-1],
        np.log(confidence[::-1]),
        max_risk=max_risk,
        sample_weight=weights[::-1] / 7,
    )
    assert (np.exp(result.threshold), result.coverage, result.risk) == pytest.approx(
        (selective.threshold_, selective.coverage_, selective.risk_), nan_ok=True
    )
