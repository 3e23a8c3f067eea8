"""Populations whose truth is known, and what the report should say of each.

z is standard normal, q the true probability, and p the model's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, softmax

import sklearn_calib as sc
from tests.synthetic import draw_labels


@dataclass(frozen=True)
class Case:
    name: str
    #: From a generator to the arguments of `calibration_report`.
    draw: Callable
    #: Tells from `to_dict()` whether the outcome that is counted came about.
    outcome: Callable
    low: float = 0.0
    high: float = 1.0
    #: How many times dearer than a small sample one draw is.
    cost: int = 1

    def rate(self, n_draws):
        found = (
            sc.calibration_report(
                **self.draw(np.random.default_rng(seed)), n_resamples=19
            ).to_dict()
            for seed in range(n_draws)
        )
        return float(np.mean([self.outcome(each) for each in found]))


def miscalibrated(found):
    return found["verdict"] == "miscalibrated"


def negligible(found):
    return found["verdict"] == "negligible"


def cleared(found):
    return found["verdict"] in ("calibrated", "negligible")


def any_alarm(found):
    parts = [found, found["top_label"], found["confident"], *found["groups"]]
    parts += filter(None, [found["runner_up"]])
    return bool(
        any(part.get("verdict") in ("miscalibrated", "negligible") for part in parts)
        or any(part["direction"] for part in parts)
        or found["spread"]
        or found["worst_classes"]
        or found["subgroups"]
        or found["column_order"]
    )


def saying(words):
    def says(found):
        text = " ".join(found["verdicts"])
        return words in text and "confident" not in text

    says.__name__ = f'says "{words}"'
    return says


def risks(n, truth, model=lambda q, z: q):
    def draw(rng):
        z = rng.normal(size=n)
        q = truth(z)
        return {"y_true": rng.random(n) < q, "y_proba": model(q, z).clip(0, 1)}

    return draw


def rare(rate):
    return lambda z: expit(z + logit(rate) - 0.5)


def balanced(z):
    return expit(2 * z)


def classes(n, k, change=lambda p: p, shift=0.0):
    def draw(rng):
        q = softmax(1.5 * rng.normal(size=(n, k)) + shift, axis=1)
        return {"y_true": draw_labels(q, rng), "y_proba": change(q), "labels": range(k)}

    return draw


def runners_up_swapped(q):
    second, third = np.argsort(-q, axis=1).T[1:3]
    p, rows = q.copy(), np.arange(len(q))
    p[rows, second], p[rows, third] = q[rows, third], q[rows, second]
    return p


def class_weighted(draw, one_in):
    """Keep one in `one_in[k]` rows of class k, and weight them to make up for it."""

    def thinned(rng):
        data = draw(rng)
        weights = np.take(one_in, data["y_true"])
        kept = rng.random(len(weights)) * weights < 1
        data |= {key: data[key][kept] for key in ("y_true", "y_proba")}
        return data | {"sample_weight": weights[kept]}

    return thinned


def in_groups(draw, n_groups, n_features=0):
    def grouped(rng):
        data = draw(rng)
        n = len(data["y_true"])
        if n_features:
            data["features"] = rng.normal(size=(n, n_features))
        return data | {"groups": rng.integers(n_groups, size=n)}

    return grouped


def sampled(draw, outcome, one_in):
    """Keep one in so many rows of an outcome, and weight them to make up for it."""

    def thinned(rng):
        y, p = draw(rng).values()
        kept = (y != outcome) | (rng.random(len(y)) < 1 / one_in)
        weights = np.where(y == outcome, one_in, 1)
        return {"y_true": y[kept], "y_proba": p[kept], "sample_weight": weights[kept]}

    return thinned


def clustered(n_clusters, size, correlation, model=lambda q: q):
    """Correlate the noise behind a cluster's outcomes; at 1, its rows are identical."""

    def draw(rng):
        clusters = np.repeat(np.arange(n_clusters), size)
        z, noise = (
            np.sqrt(correlation) * rng.normal(size=n_clusters)[clusters]
            + np.sqrt(1 - correlation) * rng.normal(size=len(clusters))
            for _ in range(2)
        )
        q = balanced(z)
        return {"y_true": ndtr(noise) < q, "y_proba": model(q), "clusters": clusters}

    return draw


def no_event(rng):
    return {"y_true": np.zeros(300, int), "y_proba": rare(0.005)(rng.normal(size=300))}


def one_group_too_low(rng):
    data = in_groups(risks(10_000, rare(0.05)), 5)(rng)
    data["y_proba"][data["groups"] == 0] /= 3
    return data


def answers(n, stated, accuracy):
    def draw(rng):
        level = rng.integers(len(stated), size=n)
        right = rng.random(n) < np.take(accuracy, level)
        return {"y_true": right, "confidence_score": np.take(stated, level)}

    return draw


def tags(n, n_labels, change=lambda q: q):
    def draw(rng):
        q = expit(1.5 * rng.normal(size=(n, n_labels)) - np.linspace(0, 4, n_labels))
        y = ndtr(0.6 * rng.normal(size=(n, 1)) + 0.8 * rng.normal(size=q.shape)) < q
        return {"y_true": y, "y_proba": change(q), "multilabel": True}

    return draw


def times(factor):
    return lambda q, z: factor * q


def on_log_odds(slope=1.0, shift=0.0):
    return lambda q, z: expit(slope * logit(q) + shift)


#: The faults that the report was designed to get right.
DESIGNED_FOR = [
    Case(
        "q = expit(z - 6.7) ranked backwards, 200,000 rows",
        risks(200_000, lambda z: expit(z - 6.7), lambda q, z: expit(-z - 6.7)),
        miscalibrated,
        low=1,
        cost=20,
    ),
    Case(
        "0.5% events, p = 3q, 500 rows",
        risks(500, rare(0.005), times(3)),
        cleared,
        high=0.05,
    ),
    Case(
        "0.5% events, p = q/3, 500 rows",
        risks(500, rare(0.005), times(1 / 3)),
        cleared,
        high=0.05,
    ),
    Case(
        "0.1% events, p = 3q, 1,000 rows",
        risks(1000, rare(0.001), times(3)),
        cleared,
        high=0.05,
    ),
    Case(
        "0.1% events, p = q/3, 1,000 rows",
        risks(1000, rare(0.001), times(1 / 3)),
        cleared,
        high=0.05,
    ),
    Case("no event in 300 rows", no_event, cleared, high=0.05),
    Case(
        "1% events, p = q, 100,000 rows",
        risks(100_000, rare(0.01)),
        cleared,
        low=0.85,
        cost=10,
    ),
    Case("q = expit(2z), p = q, 5,000 rows", risks(5000, balanced), cleared, low=0.85),
    Case(
        "logit p = 1.02 logit q, 500,000 rows",
        risks(500_000, balanced, on_log_odds(1.02)),
        negligible,
        low=1,
        cost=50,
    ),
    Case(
        "the second and third of three classes swapped, 1,000 rows",
        classes(1000, 3, lambda q: q[:, [0, 2, 1]], np.array([4, 0, 0])),
        miscalibrated,
        low=0.95,
    ),
    Case(
        "each row's second and third of ten classes swapped, 1,000 rows",
        classes(1000, 10, runners_up_swapped),
        miscalibrated,
        low=0.95,
    ),
    Case(
        "logit p = logit q + 0.7, 2,000 rows",
        risks(2000, rare(0.2), on_log_odds(shift=0.7)),
        saying("over-predicts"),
        low=1,
    ),
    Case(
        "one group's risk 3 times too low, 10,000 rows",
        one_group_too_low,
        saying("0 (it under-predicts)"),
        low=1,
        cost=2,
    ),
    Case(
        "calibrated, 10 classes and 8 groups, 2,000 rows",
        in_groups(classes(2000, 10), 8),
        any_alarm,
        high=0.06,
    ),
    Case(
        "calibrated, 2 classes and 8 groups, 2,000 rows",
        in_groups(risks(2000, balanced), 8),
        any_alarm,
        high=0.06,
    ),
    Case(
        "2% events, negatives 1 in 20, p = 0.7q, from 10,000 rows",
        sampled(risks(10_000, rare(0.02), times(0.7)), False, 20),
        miscalibrated,
        low=0.85,
    ),
    Case(
        "10% events, positives 1 in 5, p = q, from 1,000 rows",
        sampled(risks(1000, rare(0.1)), True, 5),
        any_alarm,
        high=0.07,
    ),
    Case(
        "100 clusters of 10, correlation 0.3, p = q",
        clustered(100, 10, 0.3),
        any_alarm,
        high=0.08,
    ),
    Case(
        "400 clusters of 5 identical rows, p = q",
        clustered(400, 5, 1),
        any_alarm,
        high=0.08,
    ),
    Case(
        "30 clusters of 25 identical rows, p = q",
        clustered(30, 25, 1),
        any_alarm,
        high=0.1,
    ),
]
#: These and their limits were written down before the report was first run on them.
HELD_OUT = [
    Case(
        "calibrated, 2% events in 200 groups of 50",
        in_groups(risks(10_000, rare(0.02)), 200),
        any_alarm,
        high=0.06,
        cost=2,
    ),
    Case(
        "calibrated, 4 classes, 5 groups and 6 features, 2,000 rows",
        in_groups(classes(2000, 4), 5, 6),
        any_alarm,
        high=0.06,
        cost=2,
    ),
    Case(
        "calibrated, 12 correlated labels, 800 rows",
        tags(800, 12),
        any_alarm,
        high=0.06,
        cost=2,
    ),
    Case(
        "the rarest of 12 labels 3 times too low, 3,000 rows",
        tags(3000, 12, lambda q: q / np.r_[[1] * 11, 3]),
        miscalibrated,
        low=0.9,
        cost=5,
    ),
    Case(
        "answers stated at 90, 95 and 100%, right in 80, 88 and 97%, 400 rows",
        answers(400, [0.9, 0.95, 1], [0.8, 0.88, 0.97]),
        miscalibrated,
        low=0.95,
    ),
    Case(
        "3% events, p = q, votes of 20 trees, 5,000 rows",
        risks(5000, lambda z: (20 * rare(0.03)(z)).round() / 20),
        any_alarm,
        high=0.06,
    ),
    Case(
        "0.3% events, logit p = 1.5 logit q + 2.6, 50,000 rows",
        risks(50_000, rare(0.003), on_log_odds(1.5, 2.6)),
        saying("too extreme"),
        low=0.9,
        cost=5,
    ),
    Case(
        "200 clusters of 10, correlation 0.3, logit p = 2 logit q",
        clustered(200, 10, 0.3, lambda q: expit(2 * logit(q))),
        miscalibrated,
        low=0.9,
    ),
    Case(
        "calibrated, 4 classes kept 1 in 1, 1, 3 and 10, from 3,000 rows",
        class_weighted(classes(3000, 4), [1, 1, 3, 10]),
        any_alarm,
        high=0.07,
    ),
]
