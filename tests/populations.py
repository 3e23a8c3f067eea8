"""Populations with rare events, weights by label, or clusters.

z is standard normal, q is the true probability, and p is the model's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

import sklearn_calib as sc
from sklearn_calib._metrics.rows import Event
from sklearn_calib._uncertainty.combined import combined_pvalues
from tests.simulation import true_values
from tests.synthetic import make_proba

SIZE = 200_000
RISK_METRICS = {
    "oe_ratio": sc.observed_expected_ratio,
    "intercept": sc.calibration_intercept,
    "slope": sc.calibration_slope,
}


@dataclass(frozen=True)
class Population:
    """`n` rows, or `n` clusters, before any are dropped by `keep`."""

    n: int
    #: The true probability, from z.
    true: Callable
    #: The model's probability, from q and z; and that of a second one to compare with.
    stated: Callable = lambda q, z: q
    other: Callable | None = None
    #: The chance that a row is sampled, from y and p. Its weight is the inverse.
    keep: Callable | None = None
    #: The standard deviation of the log of a further weight that is mere noise.
    weight_noise: float = 0.0
    #: The sizes of the clusters, from a generator and their number.
    sizes: Callable | None = None
    #: The correlation within a cluster: of z, and of the chance that decides outcomes.
    correlation: float = 0.0

    def draw(self, rng):
        """Return labels, z, and the keywords for weights and clusters."""
        options = {}
        if self.sizes is None:
            z, chance = rng.normal(size=self.n), rng.random(self.n)
        else:
            clusters = np.repeat(np.arange(self.n), self.sizes(rng, self.n))
            options["clusters"], shared = clusters, np.sqrt(self.correlation)
            z = shared * rng.normal(size=self.n)[clusters]
            z += np.sqrt(1 - self.correlation) * rng.normal(size=len(z))
            copies = rng.random(len(z)) < shared
            chance = np.where(copies, rng.random(self.n)[clusters], rng.random(len(z)))
        y = (chance < self.true(z)).astype(int)
        if self.keep is not None:
            rate = self.keep(y, self.stated(self.true(z), z)) * np.ones(len(y))
            noise = rng.lognormal(0, self.weight_noise, len(y))
            kept = rng.random(len(y)) < rate
            options["sample_weight"] = noise / rate
            y, z, options = y[kept], z[kept], {k: v[kept] for k, v in options.items()}
        return y, z, options

    def samples(self, n_draws):
        rng = np.random.default_rng(self.n)
        for _ in range(n_draws):
            y, z, options = self.draw(rng)
            yield y, z, self.stated(self.true(z), z), options | {"labels": [0, 1]}

    @cached_property
    def _grid(self):
        z = ndtri((np.arange(SIZE) + 0.5) / SIZE)
        return self.true(z), self.stated(self.true(z), z)

    def truth(self, metric):
        q, p = self._grid
        if metric in RISK_METRICS:
            y, weights = np.repeat([1, 0], SIZE), np.append(q, 1 - q)
            return RISK_METRICS[metric](y, np.tile(p, 2), sample_weight=weights)
        return true_values(*(np.column_stack([1 - x, x]) for x in (p, q)))[metric]

    def rejects(self, metric, n_draws):
        """Return how often the test rejects at 5%."""
        results = (
            sc.calibration_test(
                y, p, metric=metric, n_resamples=99, random_state=i, **options
            )
            for i, (y, _, p, options) in enumerate(self.samples(n_draws))
        )
        return np.mean([result.pvalue <= 0.05 for result in results])

    def covers(self, metric, n_draws):
        """Return how often the 95% interval holds the true value."""
        truth = self.truth(metric)
        results = (
            sc.calibration_interval(y, p, metric=metric, **options)
            for y, _, p, options in self.samples(n_draws)
        )
        return np.mean([r.low - 1e-9 <= truth <= r.high + 1e-9 for r in results])

    def separates(self, metric, n_draws):
        """Return how often the comparison of the two models rejects at 5%."""
        results = (
            sc.compare_calibration(
                y, p, self.other(self.true(z), z), metric=metric, **options
            )
            for y, z, p, options in self.samples(n_draws)
        )
        return np.mean([result.pvalue <= 0.05 for result in results])

    def with_twins(self):
        """Return it with two equally good models: the truth, with opposite noise."""
        return replace(
            self,
            stated=lambda q, z: expit(logit(q) + 0.5 * np.sin(1000 * z)),
            other=lambda q, z: expit(logit(q) - 0.5 * np.sin(1000 * z)),
        )


@dataclass(frozen=True)
class ClassPopulation(Population):
    """Five calibrated classes, sampled at rates by class, or in clusters of ten."""

    #: "label" or "prediction" for what the rates go by, or "clusters".
    design: str = "label"

    @cached_property
    def _proba(self):
        return make_proba(SIZE, 5, temperature=1)[1]

    def truth(self, metric):
        if metric in RISK_METRICS:
            return 0 if metric == "intercept" else 1
        return true_values(self._proba, self._proba)[metric]

    def samples(self, n_draws):
        rng, labels = np.random.default_rng(self.n), {"labels": range(5)}
        for _ in range(n_draws):
            p, chance = self._proba[rng.integers(SIZE, size=self.n)], rng.random(self.n)
            clusters = np.arange(self.n) // 10
            if self.design == "clusters":
                shared = rng.random(self.n)[clusters]
                chance = np.where(rng.random(self.n) < 0.6, shared, chance)
            y = (p.cumsum(axis=1)[:, :-1] < chance[:, None]).sum(axis=1)
            if self.design == "clusters":
                yield y, None, p, labels | {"clusters": clusters}
                continue
            weights = np.array([1, 1, 2, 8, 8])[
                y if self.design == "label" else p.argmax(axis=1)
            ]
            kept = rng.random(self.n) < 1 / weights
            yield y[kept], None, p[kept], labels | {"sample_weight": weights[kept]}


def grouped_pvalues(y, p):
    """Return the combined test's p-value for each row of two matrices, all at once."""
    groups = np.arange(len(y)).repeat(y.shape[1])
    return combined_pvalues(Event(p.ravel(), y.ravel() > 0, None), groups)


def grouped_rejections(population, n_draws):
    """Return `Population.rejects` for the combined test on plain rows, but faster."""
    y, _, p, _ = zip(*population.samples(n_draws), strict=True)
    return np.mean(grouped_pvalues(np.array(y), np.array(p)) <= 0.05)


def balanced(z):
    return expit(2 * z)


def rate(mean):
    """Return risks with about this mean, whose log-odds have a spread of 1."""
    z = ndtri((np.arange(2000) + 0.5) / 2000)
    shifts = np.linspace(-10, 0, 201)
    shift = np.interp(mean, expit(shifts[:, None] + z).mean(axis=1), shifts)
    return lambda z: expit(z + shift)


def constant(value):
    return lambda *args: np.full_like(args[0], value)


def times(factor):
    return lambda q, z: np.minimum(factor * q, 1)


def line(slope, intercept=0.0):
    return lambda q, z: expit(slope * logit(q) + intercept)


def by_label(negatives, positives):
    return lambda y, p: np.where(y, positives, negatives)


def equal(size):
    return lambda rng, n: size


def equally_bad(n, q, metric):
    """Return a constant risk, and models below and above it with the same score."""
    grid = np.linspace(q, 4 * q, 100_000)
    loss = {
        "brier": lambda p: (p - q) ** 2,
        "nll": lambda p: -q * np.log(p) - (1 - q) * np.log1p(-p),
    }[metric]
    above = np.interp(loss(q / 2), loss(grid), grid)
    return Population(n, constant(q), constant(q / 2), constant(above))


def _votes(q, z):
    return np.round(balanced(1.5 * z), 1)


def _rare(z):
    return expit(z - 4.4)


#: Faults, and the percentage of samples in which the combined test should find them.
FAULTS = {
    "logit p = 1.3 logit q": (Population(500, balanced, line(1.3)), 76),
    "logit p = 0.75 logit q": (Population(500, balanced, line(0.75)), 66),
    "logit p = logit q + 0.35": (Population(500, balanced, line(1, 0.35)), 76),
    "p uniform, q = p + 0.1 sin(6πp)": (
        Population(
            500,
            lambda z: ndtr(z) + 0.1 * np.sin(6 * np.pi * ndtr(z)),
            lambda q, z: ndtr(z),
        ),
        76,
    ),
    "logit p = 4z, 1.5% of labels flipped": (
        Population(
            500, lambda z: 0.015 + 0.97 * expit(4 * z), lambda q, z: expit(4 * z)
        ),
        63,
    ),
    "logit q = z - 4.4, logit p = 1.5z - 4.95": (
        Population(1500, _rare, lambda q, z: expit(1.5 * z - 4.95)),
        56,
    ),
    "logit q = z - 4.4, p = 1.6q": (Population(1500, _rare, times(1.6)), 65),
}

#: Calibrated models.
CALIBRATED = {
    "500 rows, logit q = 2z": Population(500, balanced),
    "1,500 rows, 2% events": Population(1500, _rare),
    "1,000 rows, 10% events, positives 1 in 5": Population(
        1000, rate(0.1), keep=by_label(1, 0.2)
    ),
    "10,000 rows, 2% events, negatives 1 in 20": Population(
        10_000, rate(0.02), keep=by_label(0.05, 1)
    ),
    "100 clusters of 10, correlation 0.3": Population(
        100, balanced, sizes=equal(10), correlation=0.3
    ),
    "400 clusters of 5 identical rows": Population(
        400, balanced, sizes=equal(5), correlation=1
    ),
    "30 clusters of 25 identical rows": Population(
        30, balanced, sizes=equal(25), correlation=1
    ),
}

CLASSES = {
    "five classes, 1,200 rows, sampled 1 in up to 8 by label": ClassPopulation(
        1200, None
    ),
    "the same, by predicted class": ClassPopulation(1200, None, design="prediction"),
    "five classes, 60 clusters of 10": ClassPopulation(600, None, design="clusters"),
}

#: Calibrated models that were fixed before any result on them was seen.
UNSEEN = {
    "60 clusters of geometric sizes, mean 15; correlation 0.2; 8% events": Population(
        60, rate(0.08), sizes=lambda rng, n: rng.geometric(1 / 15, n), correlation=0.2
    ),
    "5,000 rows, 5% events, each kept with chance 0.03 + 0.9 abs(y - p)": Population(
        5000, rate(0.05), keep=lambda y, p: 0.03 + 0.9 * abs(y - p)
    ),
    "200 clusters of 20, correlation 0.1; 5% events, negatives 1 in 5; noisy weights": (
        Population(
            200,
            rate(0.05),
            keep=by_label(0.2, 1),
            weight_noise=0.5,
            sizes=equal(20),
            correlation=0.1,
        )
    ),
    "400 rows, logit q = 5z, log-normal weights of spread 1.5": Population(
        400, lambda z: expit(5 * z), keep=by_label(1, 1), weight_noise=1.5
    ),
    "12 clusters of 200, correlation 0.05; 20% events": Population(
        12, rate(0.2), sizes=equal(200), correlation=0.05
    ),
}

_CASE_CONTROL = replace(
    CALIBRATED["10,000 rows, 2% events, negatives 1 in 20"], stated=times(0.7)
)
_GROSS = Population(200, balanced, other=line(3))
_SHARPER = Population(
    200, balanced, other=lambda q, z: np.where(z > 0, 1, -1) * 0.27799 + 0.5
)

#: A name, a population, what is counted and for which metric, and the least and most
#: percentage that is right.
TARGETS = [
    *(
        ("2% events, negatives 1 in 20, p = 0.7q", _CASE_CONTROL, "rejects", m, 85, 100)
        for m in ("combined", "ece")
    ),
    (
        "p = 0.29 and 0.31 for q = 0.3, 1,000 rows",
        Population(1000, constant(0.3), constant(0.29), constant(0.31)),
        "separates",
        "ece",
        0,
        7,
    ),
    (
        "p = 0.28 and 0.32 for q = 0.3, 1,000 rows",
        Population(1000, constant(0.3), constant(0.28), constant(0.32)),
        "separates",
        "ece",
        0,
        7,
    ),
    *(
        (
            f"0.8q and 1.2q, 0.5% events, {n:,} rows",
            Population(n, rate(0.005), times(0.8), times(1.2)),
            "separates",
            "ece",
            0,
            7,
        )
        for n in (1000, 10_000)
    ),
    *(
        (
            f"equally bad under and over, {q:.1%} events, {n:,} rows",
            equally_bad(n, q, metric),
            "separates",
            metric,
            0,
            7,
        )
        for n, q in [(1000, 0.001), (100, 0.02), (1000, 0.003)]
        for metric in ("nll", "brier")
    ),
    ("q against 3 logit q, 200 rows", _GROSS, "separates", "miscalibration", 90, 100),
    (
        "two calibrated models, one sharper, 200 rows",
        _SHARPER,
        "separates",
        "miscalibration",
        0,
        7,
    ),
    (
        "ten votes, whose 0 and 1 are wrong 1% of the time, 200 rows",
        Population(200, lambda z: _votes(None, z).clip(0.01, 0.99), _votes),
        "covers",
        "nll",
        92,
        100,
    ),
    (
        "0.7% events, p = q/20, 1,000 rows",
        Population(1000, rate(0.007), times(0.05)),
        "covers",
        "ece",
        94,
        100,
    ),
]
