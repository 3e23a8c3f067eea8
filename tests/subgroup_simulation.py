"""Populations in which a model is wrong for no group, or for a known one."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

import sklearn_calib as sc

#: A standard normal is above this in 38.7% of rows, and two of them are in 15%.
CUT = 0.2864


@dataclass
class Draw:
    """A sample, with the keywords that describe it and its miscalibrated group."""

    y: np.ndarray
    proba: np.ndarray
    X: object
    options: dict = field(default_factory=dict)
    group: np.ndarray | None = None

    def search(self, **options):
        return sc.find_subgroups(self.y, self.proba, self.X, **self.options, **options)

    def overlap(self, subgroup):
        """Return the share of the rows in either group that are in both."""
        found = subgroup.mask(self.X)
        return (found & self.group).sum() / (found | self.group).sum()


def independent(rng, n=4000, *, base=0.0, shift=0.0, distort=None, related=0.0):
    """Ten normal features. Two define the group, and the third follows the score."""
    X, z = rng.normal(size=(n, 10)), rng.normal(size=n)
    X[:, 2] = related * z + np.sqrt(1 - related**2) * X[:, 2]
    group = (X[:, 0] > CUT) & (X[:, 1] > CUT)
    y = rng.random(n) < expit(base + z + shift * group)
    stated = base + z if distort is None else distort(base + z)
    return Draw(y, expit(stated), X, group=group)


def sampled(rng, n, keep, **options):
    """Keep each row with probability ``keep(draw)``, and weight it by the inverse."""
    draw = independent(rng, n, **options)
    chance = keep(draw)
    kept = rng.random(n) < chance
    weights = {"sample_weight": 1 / chance[kept]}
    return Draw(draw.y[kept], draw.proba[kept], draw.X[kept], weights, draw.group[kept])


def clustered(rng, sizes, correlation, *, base=0.0, shift=0.0, own_scores=True):
    """Rows share their cluster's features, and a part of its luck."""
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(sizes), 10))[clusters]
    shared, own = (
        rng.normal(size=(2, len(sizes)))[:, clusters],
        rng.normal(size=(2, len(X))),
    )
    luck = np.sqrt(correlation) * shared[0] + np.sqrt(1 - correlation) * own[0]
    z = base + (own[1] if own_scores else shared[1])
    group = (X[:, 0] > CUT) & (X[:, 1] > CUT)
    y = ndtr(luck) < expit(z + shift * group)
    return Draw(y, expit(z), X, {"clusters": clusters}, group)


def patients(
    rng, n=4000, *, shift=0.0, who=lambda X: (X.site == "east") & (X.age > 50)
):
    """A frame with every kind of column, whose model is right but for `who`."""
    X = pd.DataFrame(
        {
            "site": rng.choice(["east", "north", "south", "west"], n),
            "age": rng.integers(20, 90, n),
            "smoker": rng.random(n) < 0.3,
            "income": np.where(rng.random(n) < 0.15, np.nan, rng.lognormal(10, 1, n)),
            "ward": pd.Categorical(rng.integers(40, size=n)),
            "seen": pd.date_range("2020", "2024")[rng.integers(1461, size=n)],
            "record": [f"r{i}" for i in range(n)],
        }
    )
    stated = (X.age.to_numpy() - 70) / 25 + 0.5 * X.smoker.to_numpy()
    stated += 0.7 * rng.normal(size=n)
    group = np.asarray(who(X))
    return Draw(
        rng.random(n) < expit(stated + shift * group), expit(stated), X, {}, group
    )


def votes(rng, n=4000):
    """Shares of ten trees, with many ties, of which a feature is a noisy copy."""
    draw = independent(rng, n, base=-1.5, related=0.95)
    draw.proba = rng.binomial(10, draw.proba) / 10
    draw.X[:, 2] = draw.proba + 0.05 * rng.normal(size=n)
    draw.y = rng.random(n) < 0.05 + 0.7 * draw.proba
    return draw


def five_classes(rng, n=4000, *, sharpness=1.0):
    """Five classes, whose logits are too large by `sharpness` in the group."""
    draw, logits = independent(rng, n), 1.5 * rng.normal(size=(n, 5))
    true = logits / np.where(draw.group, sharpness, 1.0)[:, None]
    y = (true + rng.gumbel(size=true.shape)).argmax(axis=1)
    return Draw(y, logits, draw.X, {"from_logits": True}, draw.group)


def wavy(z):
    return logit(expit(z) + 0.05 * np.sin(6 * np.pi * expit(z)))


def rates(population, n_draws, seed=0):
    """Return how often something is reported, the group is, and more than one is."""
    rng, counts = np.random.default_rng(seed), np.zeros(3)
    for _ in range(n_draws):
        draw = population(rng)
        found = draw.search()
        is_found = any(draw.overlap(subgroup) > 0.5 for subgroup in found)
        counts += len(found) > 0, is_found, len(found) > 1
    return counts / n_draws
