import numpy as np
import pytest

from tests.simulation import (
    beta_population,
    certify,
    real_population,
    selective_outcomes,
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
    # 0.98 ** 114 is just under 0.1.
    assert certify(np.linspace(0.6, 1, 114), np.zeros(114, bool)) == 0.6
    assert certify(np.linspace(0.6, 1, 113), np.zeros(113, bool)) == np.inf


def test_mistakes_among_the_surest_rows_do_not_end_the_search():
    assert certify(np.linspace(1, 0.6, 2000), np.arange(2000) < 3) == 0.6


def test_tied_rows_pass_or_fail_together():
    confidence = np.repeat([0.99, 0.8], 500)
    assert certify(confidence, np.arange(1000) >= 950) == 0.99
