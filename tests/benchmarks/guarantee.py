"""How often a certified threshold's true risk exceeds its target.

Run ``python -m tests.benchmarks.guarantee``.
"""

import numpy as np
from scipy.stats import rankdata

from tests import risk
from tests.synthetic import load_real

from .harness import header, main, row

DRAWS = 2000
SIZES = (500, 2000)


def populations():
    calibrated, too_high = risk.beta_population(), risk.flat_population(0.0201)
    confidence = calibrated[0]
    plain = risk.independent
    yield "calibrated, 1 - Beta(0.3, 2)/2", calibrated, 0.02, plain
    yield "2.01% at every confidence", too_high, 0.02, plain
    yield "1% at every confidence", risk.flat_population(0.01), 0.02, plain
    # The risk of the accepted rows crosses the target three times as they grow.
    rank = rankdata(-confidence) / len(confidence)
    bump = (confidence, 0.02 + 0.019 * np.sin(9 * rank + np.pi))
    yield "a risk that rises and falls around 2%", bump, 0.02, plain
    yield (
        "calibrated; weights from 0.5 to 1.5",
        calibrated,
        0.02,
        risk.unevenly_weighted,
    )
    for name, population in [("4%", risk.flat_population(0.04)), ("2.01%", too_high)]:
        yield f"{name}; mistakes sampled 1 in 10", population, 0.02, risk.thinned(10)
    stated = risk.thinned(10, max_weight=10)
    yield "the same, with `max_weight=10`", too_high, 0.02, stated
    yield "2.01%; right rows sampled 1 in 10", too_high, 0.02, risk.thinned(others=10)
    yield "2.01%; clusters of 5 equal rows", too_high, 0.02, risk.clustered(5)
    yield (
        "calibrated; clusters of 10, half equal",
        calibrated,
        0.02,
        risk.clustered(10, 0.5),
    )
    for name, max_risk in [
        ("cifar10_vgg16", 0.02),
        ("news20", 0.02),
        ("cifar100_vgg19", 0.1),
    ]:
        if data := load_real(name):
            yield name, risk.real_population(data), max_risk, plain


def guarantee():
    header(
        "population",
        "max_risk",
        *(f"{n:,} rows: exceeded, % (coverage)" for n in SIZES),
    )
    for name, population, max_risk, draw in populations():
        outcomes = (
            risk.selective_outcomes(*population, n, DRAWS, max_risk, draw)
            for n in SIZES
        )
        row(name, max_risk, *(f"{100 * a:.1f} ({b:.2f})" for a, b in outcomes))


if __name__ == "__main__":
    main(guarantee)
