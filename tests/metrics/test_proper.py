import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.metrics import brier_score_loss, log_loss

from sklearn_calib import brier_loss, negative_log_likelihood
from tests.synthetic import make_proba


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, int])
def test_nll_is_clipped_alike_in_every_type(dtype):
    assert negative_log_likelihood([0, 1], np.ones(2, dtype)) == pytest.approx(
        18.0218, abs=1e-4
    )


@pytest.mark.parametrize("k", [2, 3, 50])
def test_ordinary_input(k):
    y, proba = make_proba(1000, k)
    weights = np.random.default_rng(0).random(1000)
    options = {"sample_weight": weights}
    assert negative_log_likelihood(y, proba, **options) == pytest.approx(
        log_loss(y, proba, labels=range(k), **options)
    )
    total = sum(brier_score_loss(y == c, proba[:, c], **options) for c in range(k))
    assert brier_loss(y, proba, **options) == pytest.approx(
        total / 2 if k == 2 else total
    )


def test_published_normalised_nll(real):
    for name, expected in [("cifar100_vgg19", 0.392), ("sst2_gpt2", 0.917)]:
        data = real(name)
        nll = negative_log_likelihood(data["y"], softmax(data["logits"], axis=1))
        assert round(nll / entropy(np.bincount(data["y"])), 3) == expected
