"""How intervals, tests, debiasing and the risk guarantee fare where the truth is known.

Run ``python -m tests.benchmarks.uncertainty [section ...]``.
"""

import itertools
import warnings

import numpy as np
from joblib import Parallel, delayed

from tests.simulation import (
    COMPARISONS,
    INTERVALS,
    SHARPNESS,
    TESTS,
    Cell,
    beta_population,
    real_population,
    selective_outcomes,
)
from tests.synthetic import load_real

from .harness import header, main, row

DRAWS = 4000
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
    return f"{100 * value:.1f}"


def intervals():
    def measure(cell):
        width = "" if cell.weighted else f"{cell.width_ratio(200):.2f}"
        return *(percent(cell.coverage(metric, DRAWS)) for metric in INTERVALS), width

    tabulate((*INTERVALS, "ECE width over the bootstrap's"), measure)


def tests():
    def measure(cell):
        n_draws = DRAWS if cell.miscalibration == "none" else 400
        return [percent(cell.rejections(metric, n_draws)) for metric in TESTS]

    tabulate(TESTS, measure)


def comparisons():
    def measure(cell):
        real = [cell.comparison(metric, DRAWS) for metric in COMPARISONS]
        false = [
            cell.comparison(metric, DRAWS, against_twin=True)[1]
            for metric in COMPARISONS
        ]
        return [
            " / ".join(map(percent, (*r, f))) for r, f in zip(real, false, strict=True)
        ]

    tabulate(
        [f"{metric}: covers / detects / false alarms" for metric in COMPARISONS],
        measure,
    )


def debiasing():
    def measure(cell):
        return [f"{value:.4f}" for value in cell.mean_errors(DRAWS)]

    tabulate(("true ECE", "plug-in", "debiased"), measure)


def populations():
    confidence, risk = beta_population()
    yield "calibrated, 1 - Beta(0.3, 2)/2", confidence, risk, 0.02
    yield "2.01% at every confidence", confidence, np.full_like(risk, 0.0201), 0.02
    yield "1% at every confidence", confidence, np.full_like(risk, 0.01), 0.02
    for name, max_risk in [
        ("cifar10_vgg16", 0.02),
        ("news20", 0.02),
        ("cifar100_vgg19", 0.1),
    ]:
        if data := load_real(name):
            yield name, *real_population(data), max_risk


def guarantee():
    warnings.simplefilter("ignore")
    header("population", "max_risk", "rows", "risk exceeded, %", "mean coverage")
    for (name, confidence, risk, max_risk), n in itertools.product(
        populations(), (500, 2000)
    ):
        exceeded, coverage = selective_outcomes(confidence, risk, n, DRAWS, max_risk)
        row(name, max_risk, f"{n:,}", percent(exceeded), f"{coverage:.3f}")


if __name__ == "__main__":
    main(intervals, tests, comparisons, debiasing, guarantee)
