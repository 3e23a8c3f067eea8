"""Definitions written as plain loops, and inputs on which to compare with them."""

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def ece(confidence, happened, n_bins=15, norm="l1"):
    bins = {}
    for p, hit in zip(confidence, happened, strict=True):
        bins.setdefault(min(int((float(p) + 1e-7) * n_bins), n_bins - 1), []).append(
            int(hit) - float(p)
        )
    gaps = np.abs([np.mean(residuals) for residuals in bins.values()])
    shares = np.array([len(residuals) for residuals in bins.values()]) / len(happened)
    return {"l1": shares @ gaps, "l2": np.sqrt(shares @ gaps**2), "max": gaps.max()}[
        norm
    ]


def temperature(logits, y, weights=None):
    def loss(log_t):
        log_proba = log_softmax(logits.astype(float) / np.exp(log_t), axis=1)
        return -np.average(log_proba[np.arange(len(y)), y], weights=weights)

    return np.exp(minimize_scalar(loss, bounds=(-6, 8), options={"xatol": 1e-12}).x)


@st.composite
def predictions(draw, classes=(2, 3, 5, 30, 70)):
    """Draw labels, probabilities and integer weights, with ties and edge values."""
    n, k = draw(st.integers(1, 60)), draw(st.sampled_from(classes))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    proba = rng.dirichlet(np.full(k, draw(st.sampled_from([0.05, 1.0]))), n)
    if votes := draw(st.sampled_from([0, 4, 30])):
        proba = rng.multinomial(votes, proba) / votes
    weights = rng.integers(0, 4, n)
    weights[0] = 1
    y = np.where(rng.random(n) < 0.5, proba.argmax(axis=1), rng.integers(k, size=n))
    return y, np.asarray(proba, order=draw(st.sampled_from("CF"))), weights


def case_a():
    """Return forecasts of 0.1 and 0.9 that come true 20% and 80% of the time."""
    return np.repeat([1, 0, 1, 0], [4, 16, 16, 4]), np.repeat([0.1, 0.9], 20)
