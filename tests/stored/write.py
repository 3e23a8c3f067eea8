"""Store one of everything, with its answers, as the installed release writes it.

Run ``python -m tests.stored.write FORMAT`` once, when a format is released.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

import sklearn_calib as sc

from .answers import answers, sample, scattered

NAMES = np.array(["ok", "fraud", "late"])
SCALERS = [
    sc.TemperatureScaler,
    sc.VectorScaler,
    sc.MatrixScaler,
    sc.SplineScaler,
    sc.SubgroupScaler,
]


def estimators(k, kind):
    y, X = sample(k, kind)
    given = "logits" if kind == "logits" else "proba"
    classes = NAMES[: max(k, 2)]
    saved = sc.PrecomputedClassifier(given, classes=classes)
    kept = sc.SplineScaler(saved, keep_predictions=True)
    yield "SplineScaler", "kept", kept.fit(X, classes[y])
    shifted = sc.SplineScaler(saved, prior=softmax(-np.arange(len(classes))))
    yield "SplineScaler", "prior", shifted.fit(X, classes[y])
    for scaler in SCALERS:
        yield scaler.__name__, "fitted", scaler(saved).fit(X, classes[y])
        yield scaler.__name__, "unfitted", scaler(sc.PrecomputedClassifier(given))
    for rule in ({"threshold": 0.8}, {"coverage": 0.5}, {"max_risk": 0.6}):
        selective = sc.SelectiveClassifier(saved, **rule).fit(X, classes[y])
        yield "SelectiveClassifier", *rule, selective
    yield "SelectiveClassifier", "unfitted", sc.SelectiveClassifier(saved, coverage=1)
    yield "PrecomputedClassifier", "fitted", sc.PrecomputedClassifier(given).fit(X, y)


def rich_estimators():
    """Yield what only many rows, or several labels, bring about."""
    y, X = sample(3, "logits", n=3000)
    # The first logit also marks a group whose class is fixed, which no curve can learn.
    y = np.where(np.abs(X[:, 0] - 3) < 0.6, 2, y)
    saved = sc.PrecomputedClassifier("logits")
    yield "SubgroupScaler", "trees", sc.SubgroupScaler(saved).fit(X, y)
    tags = scattered((300, 3), np.sqrt(5)) < expit(X[:300] / 2 - [1, 2, 5])
    saved = sc.PrecomputedClassifier("logits", multilabel=True)
    for scaler in SCALERS:
        yield scaler.__name__, "multilabel", scaler(saved).fit(X[:300] - 4, tags)


def results(k):
    y, proba = sample(k)
    weights, groups = 1 + np.arange(len(y)) % 3, NAMES[np.arange(len(y)) % 2]
    for name in ("ece", "classwise_ece", "brier", "nll"):
        yield "scorer", name, getattr(sc, f"{name}_scorer")
    several = sc.make_calibration_scorer(["ece", "nll", "accuracy"], n_bins=4)
    yield "scorer", "several", several
    stream = sc.CalibrationAccumulator(NAMES[:k], n_bins=5)
    yield "accumulator", "weighted", stream.update(NAMES[y], proba, weights)
    stream = sc.CalibrationAccumulator(range(k), n_bins=[0, 0.3, 1], pos_label=0)
    yield "accumulator", "edges", stream.update(y, proba)
    yield "report", "plain", sc.calibration_report(y, proba)
    yield "report", "groups", sc.calibration_report(y, proba, groups=groups, n_bins=5)
    stream = sc.CalibrationAccumulator(
        range(k), metrics=["ece", "nll"], ignore_label=-1
    )
    yield "accumulator", "two metrics", stream.update(y, proba)
    clustered = sc.calibration_report(y, proba, clusters=np.arange(len(y)) // 2)
    yield "report", "clusters", clustered
    right = proba.argmax(axis=1) == y
    yield (
        "certify_threshold",
        "plain",
        sc.certify_threshold(right, proba.max(axis=1), max_risk=0.6),
    )
    many, scores = sample(k, n=2000)
    marked = scattered((2000, 2), np.sqrt(7))
    many = np.where(marked[:, 0] < 0.3, scores.argmin(axis=1) * (k > 2), many)
    yield "find_subgroups", "plain", sc.find_subgroups(many, scores, marked)[0]
    yield "report", "features", sc.calibration_report(many, scores, features=marked)
    for function in (
        sc.calibration_interval,
        sc.calibration_test,
        sc.decompose_score,
        sc.reliability_curve,
    ):
        yield function.__name__, "plain", function(y, proba)
    yield "risk_coverage_curve", "plain", sc.risk_coverage_curve(y[:20], proba[:20])
    yield "compare_calibration", "plain", sc.compare_calibration(y, proba, proba[::-1])


def everything():
    for k in (1, 2, 3):
        for kind in ("logits", "proba", "votes"):
            for what, variant, stored in estimators(k, kind):
                yield f"{what}/{k}/{kind}/{variant}", stored
    for what, variant, stored in rich_estimators():
        yield f"{what}/3/logits/{variant}", stored
    for k in (2, 3):
        for what, variant, stored in results(k):
            yield f"{what}/{k}/proba/{variant}", stored


if __name__ == "__main__":
    stem = Path(__file__).with_name(f"format_{sys.argv[1]}")
    pickles = {name: pickle.dumps(stored, protocol=4) for name, stored in everything()}
    stem.with_suffix(".pickle").write_bytes(pickle.dumps(pickles, protocol=4))
    lines = [
        f"{json.dumps(name)}: {json.dumps(answers(name, pickle.loads(data)))}"
        for name, data in pickles.items()
    ]
    stem.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
