"""How often the subgroup search raises a false alarm, and how often it finds a group.

Run ``python -m tests.benchmarks.subgroup_search [section ...]``. The constants of the
search were chosen on the populations that are marked with a star.
"""

import numpy as np

from tests.subgroup_simulation import (
    clustered,
    five_classes,
    independent,
    patients,
    rates,
    sampled,
    votes,
    wavy,
)

from .harness import header, main, row

N_DRAWS = 300
SEED = 15


def few_negatives(draw):
    return np.where(draw.y, 1, 0.05)


def few_positives(draw):
    return np.where(draw.y, 0.2, 1)


def by_feature(draw):
    return np.where(draw.X[:, 0] > 0, 1, 0.1)


def of(population, *args, **options):
    return lambda rng: population(rng, *args, **options)


WITHOUT_A_GROUP = {
    "calibrated": independent,
    "calibrated, 300 rows": of(independent, 300),
    "calibrated, a frame of mixed columns": patients,
    "calibrated, five classes": five_classes,
    "1% events": of(independent, base=-5.1),
    "2% events; negatives sampled 1 in 20": of(
        sampled, 20_000, few_negatives, base=-4.4
    ),
    "10% events; positives sampled 1 in 5": of(sampled, 2000, few_positives, base=-2.6),
    "weights of 1 and 10, by a feature": of(sampled, 6000, by_feature),
    "100 clusters of 10, correlation 0.3": of(clustered, [10] * 100, 0.3),
    "400 clusters of 5 identical rows": of(clustered, [5] * 400, 1, own_scores=False),
    "30 clusters of 25 identical rows": of(clustered, [25] * 30, 1, own_scores=False),
    "60 clusters of 1 to 200, correlation 0.5": of(
        clustered, np.geomspace(1, 200, 60).astype(int), 0.5
    ),
    "300 clusters of 10, 2% events": of(clustered, [10] * 300, 0.5, base=-4.4),
    "log-odds too high by 0.7": of(independent, distort=lambda z: z + 0.7, related=0.9),
    "log-odds doubled": of(independent, distort=lambda z: 2 * z, related=0.9),
    "a wavy curve; a feature is the score": of(independent, distort=wavy, related=1),
    "ranked backwards; a feature is the score": of(
        independent, distort=np.negative, related=1
    ),
    "3% events, log-odds halved": of(
        independent, base=-4, distort=lambda z: z / 2, related=0.99
    ),
    "votes of ten trees, too extreme": votes,
}
WITH_A_GROUP = {
    "15% by two features, off by 0.7 *": of(independent, shift=0.7),
    "the same, off by 1.0 *": of(independent, shift=1.0),
    "off by -0.7, 30% events *": of(independent, shift=-0.7, base=-1),
    "off by 1.0, and all log-odds doubled": of(
        independent, shift=1.0, distort=lambda z: 2 * z, related=0.9
    ),
    "off by 1.0, 5% events": of(independent, shift=1.0, base=-3.4),
    "off by 1.0, 2% events; negatives sampled 1 in 20": of(
        sampled, 20_000, few_negatives, base=-4.4, shift=1.0
    ),
    "off by 1.0, 800 clusters of 5, correlation 0.3": of(
        clustered, [5] * 800, 0.3, shift=1.0
    ),
    "a site and an age, off by -0.7 *": of(patients, shift=-0.7),
    "a missing value, off by 0.7": of(
        patients, shift=0.7, who=lambda X: X.income.isna()
    ),
    "6 wards of 40, off by 1.0": of(
        patients, shift=1.0, who=lambda X: X.ward.isin(range(6))
    ),
    "five classes, logits doubled in the group": of(five_classes, sharpness=2),
}


def false_alarms():
    header("population", "anything reported")
    for name, population in WITHOUT_A_GROUP.items():
        row(name, f"{rates(population, N_DRAWS, SEED)[0]:.1%}")


def power():
    header("population", "anything reported", "the group", "more than one group")
    for name, population in WITH_A_GROUP.items():
        row(name, *(f"{rate:.1%}" for rate in rates(population, N_DRAWS, SEED)))


if __name__ == "__main__":
    main(false_alarms, power)
