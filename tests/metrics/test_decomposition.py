import numpy as np
import pytest
from scipy.special import softmax

import sklearn_calib as sc
from tests import naive
from tests.synthetic import make_logits, make_proba


def test_by_hand():
    parts = sc.decompose_score(*naive.case_a())
    found = (
        parts.score,
        parts.miscalibration,
        parts.refinement,
        parts.discrimination,
        parts.uncertainty,
    )
    assert found == pytest.approx((0.17, 0.01, 0.16, 0.09, 0.25))


def test_multiclass_brier_sums_its_columns():
    y, proba = make_proba(400, 4)
    whole, columns = (
        sc.decompose_score(y, proba),
        [sc.decompose_score(y == k, p) for k, p in enumerate(proba.T)],
    )
    for field in ("score", "miscalibration", "discrimination", "uncertainty"):
        assert getattr(whole, field) == pytest.approx(
            sum(getattr(part, field) for part in columns)
        )


def test_multiclass_nll_is_split_at_the_best_temperature():
    y, logits = make_logits(400, 4, temperature=1.5)
    best = softmax(logits / naive.temperature(logits, y), axis=1)
    parts = sc.decompose_score(y, softmax(logits, axis=1), metric="nll")
    assert parts.refinement == pytest.approx(sc.negative_log_likelihood(y, best))
    assert parts.miscalibration > 10 * parts.noise_floor


@pytest.mark.parametrize(
    ("n", "k", "metric", "n_draws"),
    [
        (300, 2, "brier", 100),
        (3000, 2, "nll", 60),
        (1000, 100, "brier", 3),
        (300, 4, "nll", 600),
    ],
)
def test_the_noise_floor_is_a_calibrated_models_mean(n, k, metric, n_draws):
    samples = (make_proba(n, k, temperature=1, seed=seed) for seed in range(n_draws))
    # The first two labels are fixed, not drawn.
    parts = [
        sc.decompose_score(y[2:], p[2:], labels=range(k), metric=metric)
        for y, p in samples
    ]
    mean = np.mean([part.miscalibration for part in parts])
    assert np.mean([part.noise_floor for part in parts]) == pytest.approx(
        mean, rel=0.15
    )


@pytest.mark.parametrize(
    ("name", "brier", "nll"),
    [
        ("NOAA", (0.144, 0.006, 0.073, 0.211), (0.449, 0.027, 0.191, 0.614)),
        ("SIDC", (0.172, 0.014, 0.053, 0.211), (0.515, 0.036, 0.135, 0.614)),
        ("MCSTAT", (0.193, 0.034, 0.052, 0.211), (0.587, 0.101, 0.128, 0.614)),
    ],
)
def test_published_decompositions(real, name, brier, nll):
    flares = real("solar_flares_c1")
    for metric, expected in [("brier", brier), ("nll", nll)]:
        p = sc.decompose_score(flares["y"], flares[f"proba_{name}"], metric=metric)
        assert (
            p.score,
            p.miscalibration,
            p.discrimination,
            p.uncertainty,
        ) == pytest.approx(expected, abs=5e-4)


def test_published_nll_after_isotonic_regression(real):
    data = real("sst2_gpt2")
    parts = sc.decompose_score(data["y"], softmax(data["logits"], axis=1), metric="nll")
    assert round(parts.refinement / parts.uncertainty, 3) == 0.478
