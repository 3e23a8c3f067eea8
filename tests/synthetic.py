"""Seeded predictions whose true probabilities are known, and the shared real ones."""

import os
from pathlib import Path

import numpy as np
from scipy.special import softmax


def draw_labels(proba, rng):
    chance = rng.random((len(proba), 1))
    return (proba.cumsum(axis=1)[:, :-1] < chance).sum(axis=1)


def make_logits(n, k, *, temperature=2.0, dtype=np.float64, seed=0):
    """Return labels, and logits that dividing by `temperature` would calibrate."""
    rng = np.random.default_rng(seed)
    logits = rng.standard_normal((n, k), dtype=dtype)
    logits *= 1.5
    logits[np.arange(n), rng.integers(k, size=n)] += np.log(k)
    y = draw_labels(softmax(logits, axis=1), rng)
    if n >= 2:
        y[:2] = 0, k - 1
    logits *= temperature
    return y, logits


def make_proba(n, k, **options):
    y, logits = make_logits(n, k, **options)
    return y, softmax(logits, axis=1)


def load_real(name):
    """Return the arrays of a real data set, or None if there is no such folder."""
    folder = os.environ.get("SKLEARN_CALIB_TEST_DATA")
    if not folder:
        return None
    with np.load(Path(folder) / f"{name}.npz") as arrays:
        return dict(arrays)
