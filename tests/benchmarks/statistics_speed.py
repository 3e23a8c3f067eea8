"""Time the intervals, tests and comparisons, and the calibration slope.

Run ``python -m tests.benchmarks.statistics_speed [section ...]``.
"""

from functools import partial

import numpy as np
import statsmodels.api as sm
from model_diagnostics.scoring import SquaredError, decompose
from scipy.special import expit, logit

import sklearn_calib as sc

from .harness import (
    header,
    main,
    milliseconds,
    peak_memory,
    race,
    row,
    versus,
    versus_header,
)


def risks(n):
    rng = np.random.default_rng(0)
    z = 1.5 * rng.normal(size=n) - 2
    return (rng.random(n) < expit(z)).astype(int), expit(1.2 * z)


def glm_slope(y, p):
    return sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial()).fit()


def glm_intercept(y, p):
    return sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=logit(p)).fit()


def peers():
    versus_header()
    brier_parts = partial(decompose, scoring_function=SquaredError())
    for ours, name, theirs, sizes in [
        (sc.calibration_slope, "statsmodels", glm_slope, (1000, 1_000_000)),
        (sc.calibration_intercept, "statsmodels", glm_intercept, (1000, 1_000_000)),
        (sc.decompose_score, "model-diagnostics", brier_parts, (1000, 10_000, 100_000)),
    ]:
        for n in sizes:
            data = risks(n)
            peer = {name: partial(theirs, *data)}
            versus(ours.__name__, f"{n:,} rows", partial(ours, *data), peer)


def calls(n):
    y, p = risks(n)
    designs = {
        "plain": {},
        "weights by label, clusters of 5": {
            "sample_weight": np.where(y, 1.0, 5.0),
            "clusters": np.arange(n) // 5,
        },
    }
    return {
        (f"{function.__name__}, {metric}", design): partial(
            function, y, *probabilities, metric=metric, **options
        )
        for function, probabilities, metrics in [
            (sc.calibration_interval, [p], ("ece", "oe_ratio", "intercept", "slope")),
            (sc.calibration_test, [p], ("combined", "ece")),
            (sc.compare_calibration, [p, p**1.1], ("nll", "miscalibration")),
        ]
        for metric in metrics
        for design, options in designs.items()
    }


def growth():
    header("call", "rows", "100,000 rows, ms", "a million, ms", "and its MB")
    small, large = calls(100_000), calls(1_000_000)
    for key, call in large.items():
        times = race({"small": small[key], "large": call}, budget=0.1)
        row(*key, *map(milliseconds, times.values()), peak_memory(call) // 10**6)


if __name__ == "__main__":
    main(peers, growth)
