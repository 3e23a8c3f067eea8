"""How intervals, tests, comparisons and debiasing fare where the truth is known.

Run ``python -m tests.benchmarks.uncertainty [section ...]``.
"""

import itertools

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit

from tests import populations
from tests.simulation import COMPARISONS, INTERVALS, SHARPNESS, TESTS, Cell

from .harness import header, main, row

DRAWS, DESIGN_DRAWS, TARGET_DRAWS, GROUPED_DRAWS = 400, 500, 1000, 4000
ALL_TESTS, ALL_COMPARISONS = ("combined", *TESTS), (*COMPARISONS, "miscalibration")
GRID = list(itertools.product((200, 500, 5000), (2, 10), SHARPNESS))
# An easy task, whose few mistakes a sample may miss, and uneven weights.
HARD = [
    (200, k, level, *twist)
    for twist in [(4.0, False), (1.0, True)]
    for k in (2, 10)
    for level in ("none", "gross")
]


def tabulate(columns, measure):
    header("rows", "classes", "miscalibration", *columns)
    cells = GRID + HARD
    results = Parallel(n_jobs=-1, return_as="generator")(
        delayed(measure)(Cell(*c)) for c in cells
    )
    for cell, values in zip(itertools.starmap(Cell, cells), results, strict=True):
        twist = (
            ", weighted" if cell.weighted else ", easy task" if cell.ease > 1 else ""
        )
        row(f"{cell.n:,}", cell.k, cell.miscalibration + twist, *values)


def percent(value):
    return "-" if np.isnan(value) else f"{100 * value:.1f}"


def intervals():
    def measure(cell):
        width = "" if cell.weighted else f"{cell.width_ratio(50):.2f}"
        return *(percent(cell.coverage(metric, DRAWS)) for metric in INTERVALS), width

    tabulate((*INTERVALS, "ECE width over the bootstrap's"), measure)


def tests():
    def measure(cell):
        n_draws = DRAWS if cell.miscalibration == "none" else DRAWS // 4
        rates = [percent(cell.rejections(metric, n_draws)) for metric in ALL_TESTS]
        return *rates, *(f"{value:.4f}" for value in cell.mean_errors(DRAWS))

    tabulate((*ALL_TESTS, "true ECE", "plug-in", "debiased"), measure)


def comparisons():
    def measure(cell):
        def rates(metric):
            false = cell.comparison(metric, DRAWS, against_twin=True)[1]
            return " / ".join(map(percent, (*cell.comparison(metric, DRAWS), false)))

        return [rates(metric) for metric in ALL_COMPARISONS]

    columns = [f"{m}: covers / detects / false alarms" for m in ALL_COMPARISONS]
    tabulate(columns, measure)


def power():
    header("fault", "rows", "ECE test", "combined test")
    for name, (population, _) in populations.FAULTS.items():
        ece = population.rejects("ece", DESIGN_DRAWS)
        combined = populations.grouped_rejections(population, GROUPED_DRAWS)
        row(name, f"{population.n:,}", percent(ece), percent(combined))


def size(n_groups=40_000):
    levels = (0.05, 0.01, 0.001, 0.0001)
    header("logit p", "rows", *(f"p ≤ {x:g}, of {x * n_groups:g}" for x in levels))
    for n, slope, shift in [
        (8, 1, 0),
        (60, 2, 0),
        (40, 5, 0),
        (100, 1, -5),
        (1000, 2, 0),
    ]:
        rng = np.random.default_rng(n)
        shape = n_groups // 10, n
        batches = (expit(slope * rng.normal(size=shape) + shift) for _ in range(10))
        pvalues = np.concatenate(
            [populations.grouped_pvalues(rng.random(shape) < p, p) for p in batches]
        )
        row(f"{slope}z{shift:+}", n, *((pvalues <= level).sum() for level in levels))


def targets():
    header("population", "counted", "metric", "percent", "target")
    for name, population, counted, metric, least, most in populations.TARGETS:
        found = getattr(population, counted)(metric, TARGET_DRAWS)
        row(name, counted, metric, percent(found), f"{least} to {most}")


def tabulate_designs(named):
    covered = (*INTERVALS, *populations.RISK_METRICS)
    header("calibrated model", *(f"{m} test rejects" for m in ALL_TESTS))
    for name, population in named.items():
        row(name, *(percent(population.rejects(m, DESIGN_DRAWS)) for m in ALL_TESTS))
    header("calibrated model", *(f"{m} covered" for m in covered))
    for name, population in named.items():
        row(name, *(percent(population.covers(m, DESIGN_DRAWS)) for m in covered))
    header("two equally good models", *(f"{m} rejects" for m in ALL_COMPARISONS))
    for name, population in named.items():
        if name not in populations.CLASSES:
            twins = population.with_twins()
            row(name, *(percent(twins.separates(m, DRAWS)) for m in ALL_COMPARISONS))


def designs():
    tabulate_designs(populations.CALIBRATED | populations.CLASSES)


def unseen():
    tabulate_designs(populations.UNSEEN)


if __name__ == "__main__":
    main(intervals, tests, comparisons, power, size, targets, designs, unseen)
