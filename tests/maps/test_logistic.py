import numpy as np
import pytest
from scipy.special import expit, logit

from sklearn_calib._maps.logistic import fit_logistic


def test_two_levels_are_fitted_exactly():
    terms = np.array([[1.0, 1.0], [0.0, 1.0]])
    fit = fit_logistic(terms, np.array([0.2, 0.9]), np.array([10.0, 30.0]))
    assert fit.coef == pytest.approx([logit(0.2), logit(0.9) - logit(0.2)], abs=1e-8)
    assert fit.hessian == pytest.approx(np.array([[1.6 + 2.7, 2.7], [2.7, 2.7]]))


@pytest.mark.parametrize("offset", [-36.0, 0.0, 600.0])
def test_an_intercept_undoes_any_offset(offset):
    outcomes = np.arange(40_000) % 4 == 0
    fit = fit_logistic(np.ones((1, 40_000)), outcomes, offset=np.full(40_000, offset))
    assert fit.coef[0] == pytest.approx(logit(0.25) - offset, abs=1e-7)


def test_a_prior_balances_the_residuals():
    terms, outcomes = np.array([[-1.0, 1.0]]), np.array([False, True])
    (coef,) = fit_logistic(terms, outcomes, precision=np.array([0.5])).coef
    assert 2 * expit(-coef) == pytest.approx(0.5 * coef)
    assert 20 < fit_logistic(terms, outcomes).coef[0] < 100
