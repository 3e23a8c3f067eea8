"""How often the report's verdict is right, and what groups and clusters cost it.

Run ``python -m tests.benchmarks.report [designed_for] [held_out] [timing]``.
"""

from functools import partial

import numpy as np

import sklearn_calib as sc
from tests.report.populations import DESIGNED_FOR, HELD_OUT, classes, rare, risks

from .harness import header, main, milliseconds, race, row

DRAWS = 500


def rates(cases):
    header("population", "outcome", "draws", "rate, %", "wanted, %", "met")
    for case in cases:
        n_draws = DRAWS // case.cost
        rate = case.rate(n_draws)
        wanted = f"≥ {100 * case.low:g}" if case.low else f"≤ {100 * case.high:g}"
        met = "yes" if case.low <= rate <= case.high else "no"
        outcome = case.outcome.__name__.replace("_", " ")
        row(case.name, outcome, n_draws, f"{100 * rate:.1f}", wanted, met)


def designed_for():
    rates(DESIGNED_FOR)


def held_out():
    rates(HELD_OUT)


def timing():
    n, rng = 200_000, np.random.default_rng(0)
    variants = {
        "plain": {},
        "100 groups": {"groups": rng.integers(100, size=n)},
        "1,000 groups": {"groups": rng.integers(1000, size=n)},
        "20,000 clusters": {"clusters": rng.integers(20_000, size=n)},
    }
    columns = [f"{name}, ms" for name in variants]
    header("200,000 rows", *columns, "1,000 over 100 groups", "clusters over plain")
    for name, draw in {
        "5% events": risks(n, rare(0.05)),
        "10 classes": classes(n, 10),
    }.items():
        report = partial(sc.calibration_report, **draw(rng))
        times = race({key: partial(report, **more) for key, more in variants.items()})
        plain, few, many, clustered = times.values()
        ratios = f"{many / few:.1f}", f"{clustered / plain:.1f}"
        row(name, *map(milliseconds, times.values()), *ratios)


if __name__ == "__main__":
    main(designed_for, held_out, timing)
