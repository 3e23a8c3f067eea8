"""How well training rows are recognised, and what a scaler then makes of them.

Run ``python -m tests.benchmarks.training_rows [section ...]``.
"""

import itertools

import numpy as np
from sklearn.base import clone

import sklearn_calib as sc
from sklearn_calib._wrapping.sample import Sample
from sklearn_calib._wrapping.training_rows import are_training_rows
from tests.memorisers import models, population

from .harness import header, main, milliseconds, race, row


def is_recognised(model, X, y):
    return are_training_rows(model, Sample.check(X, y, None, None), model.classes_)


def false_alarms():
    """Try fresh rows of the same number and class counts, many with duplicates."""
    populations = [population(d, 2, binary=True, seed=d) for d in (1, 2, 3, 5, 8)]
    populations += [population(4, 3, binary=True, seed=9), population(3, 2, seed=10)]
    header("model", "fits on fresh rows", "taken for training rows")
    for name, unfitted in models():
        alarms = []
        for draw, n in itertools.product(populations, (60, 300, 1000)):
            X, y = draw(n)
            model = clone(unfitted).fit(X, y)
            alarms += [is_recognised(model, *draw(like=y)) for _ in range(50)]
        row(name, f"{len(alarms):,}", sum(alarms))


def results():
    """Give the held-out NLL over that of calibrating on as many fresh rows."""
    header("model", "taken at their word", "recognised", "worst task", "other size, ms")
    tasks = [population(d, k, seed=20 + d) for d, k in [(5, 2), (8, 2), (6, 3)]]
    for name, unfitted in models(n_trees=40):
        ratios = []
        for draw in tasks:
            (X, y), test = draw(1500), draw(8000)
            model = clone(unfitted).fit(X, y)
            fits = [
                sc.TemperatureScaler(model).fit(*draw(1500)),
                sc.TemperatureScaler(model, prefit=True).fit(X, y),
                sc.TemperatureScaler(model).fit(X, y),
            ]
            fresh, *others = (sc.nll_scorer(scaler, *test) for scaler in fits)
            ratios.append(np.divide(others, fresh))
        other = draw(1000)
        seconds = race({0: lambda m=model, o=other: is_recognised(m, *o)}, 0.1)[0]
        figures = *np.mean(ratios, axis=0), np.max(ratios, axis=0)[1]
        row(name, *(f"{x:.3f}" for x in figures), milliseconds(seconds))


if __name__ == "__main__":
    main(false_alarms, results)
