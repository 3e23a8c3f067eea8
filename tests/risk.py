"""Populations whose true risk is known, to count how often a guarantee fails."""

import numpy as np
from scipy.special import softmax

import sklearn_calib as sc


def certify(confidence, wrong, max_risk=0.02, **options):
    """Return the threshold that is certified at 90% for these answers."""
    return sc.certify_threshold(
        ~wrong, confidence, max_risk=max_risk, confidence_level=0.9, **options
    ).threshold


def independent(risk, n, rng):
    indices = rng.integers(len(risk), size=n)
    return indices, rng.random(n) < risk[indices], {}


def thinned(mistakes=1, others=1, **stated):
    """Keep one in so many mistakes and one in so many others, and weigh them so."""

    def sampler(risk, n, rng):
        indices, wrong, _ = independent(risk, n * max(mistakes, others), rng)
        weights = np.where(wrong, mistakes, others)
        kept = np.flatnonzero(rng.random(len(wrong)) * weights < 1)[:n]
        return indices[kept], wrong[kept], {"sample_weight": weights[kept]} | stated

    return sampler


def unevenly_weighted(risk, n, rng):
    return *independent(risk, n, rng)[:2], {"sample_weight": rng.uniform(0.5, 1.5, n)}


def clustered(size, shared=1.0):
    """Make each row of a cluster a copy of its first, with the chance `shared`."""

    def sampler(risk, n, rng):
        indices, wrong, _ = independent(risk, n, rng)
        clusters = np.arange(n) // size
        source = np.where(rng.random(n) < shared, clusters * size, np.arange(n))
        return indices[source], wrong[source], {"clusters": clusters}

    return sampler


def selective_outcomes(confidence, risk, n, n_draws, max_risk=0.02, draw=independent):
    """Return how often the true risk exceeds the target, and the mean true coverage.

    The population is these rows, each wrong with the probability `risk`.
    """
    rng, order = np.random.default_rng(n), np.argsort(confidence)
    confidence, risk = confidence[order], risk[order]
    errors_from = np.append(np.cumsum(risk[::-1])[::-1], 0)
    exceeded, coverage = [], []
    for _ in range(n_draws):
        indices, wrong, options = draw(risk, n, rng)
        first = confidence.searchsorted(
            certify(confidence[indices], wrong, max_risk, **options)
        )
        exceeded.append(errors_from[first] > max_risk * (len(risk) - first))
        coverage.append(1 - first / len(risk))
    return np.mean(exceeded), np.mean(coverage)


def beta_population():
    confidence = 1 - np.random.default_rng(0).beta(0.3, 2, 200_000) / 2
    return confidence, 1 - confidence


def flat_population(risk):
    confidence, _ = beta_population()
    return confidence, np.full_like(confidence, risk)


def real_population(data):
    proba = data["proba"] if "proba" in data else softmax(data["logits"], axis=1)
    return proba.max(axis=1).astype(float), 1.0 * (proba.argmax(axis=1) != data["y"])
