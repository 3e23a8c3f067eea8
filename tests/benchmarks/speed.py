"""Our time beside the fastest peer's, through the public calls with their checks on.

Run ``python -m tests.benchmarks.speed [section ...]``.
"""

from functools import partial

import calibration
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import relplot
import torch
from model_diagnostics.scoring import SquaredError, decompose
from scipy.special import softmax
from sklearn.calibration import (
    CalibratedClassifierCV,
    CalibrationDisplay,
    calibration_curve,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring, get_scorer, log_loss
from sklearn.naive_bayes import GaussianNB

import sklearn_calib as sc
from tests.synthetic import draw_labels, make_logits, make_proba

from . import peers
from .harness import (
    geometric_mean,
    header,
    main,
    peak_memory,
    row,
    versus,
    versus_header,
)

F32, F64 = np.float32, np.float64
LARGE = [
    (10_000, 100, F32),
    (1_000_000, 2, F64),
    (1_000_000, 10, F64),
    (25_000, 1000, F32),
]
SMALL = [(500, 3, F64), (10_000, 10, F64)]
WIDE = [(500, 2, F64), (10_000, 2, F32), (200_000, 40, F32), (500, 50_000, F32)]
#: More shapes for ECE alone, with the common numbers of classes between the others.
BETWEEN = [
    (15_000, 80, F32),
    (400_000, 3, F32),
    (300_000, 7, F64),
    (60_000, 21, F32),
    (50_000, 28, F64),
    (8000, 365, F32),
]
#: Logits of a segmentation network and of a language model: shape, class axis, padding.
NETWORKS = [((8, 19, 256, 256), 1, 255), ((8, 256, 50_257), 2, -100)]
METRICS = {
    "ECE": (sc.expected_calibration_error, peers.ece),
    "classwise ECE": (sc.classwise_calibration_error, peers.classwise),
    "Brier": (sc.brier_loss, peers.brier),
    "NLL": (sc.negative_log_likelihood, peers.nll),
}


def describe(n, k, dtype=F64):
    return f"{n:,} x {k:,}" + (" float32" if dtype is F32 else "")


def fit(X, y, scaler=sc.TemperatureScaler, kind="logits", **options):
    return scaler(sc.PrecomputedClassifier(kind)).fit(X, y, **options)


def core_jobs(n, k, dtype):
    y, logits = make_logits(n, k, dtype=dtype)
    proba, label = softmax(logits, axis=1), describe(n, k, dtype)
    ratios = {
        "fit T": versus("fit T", label, lambda: fit(logits, y), peers.fit(y, logits))
    }
    for job, (ours, theirs) in METRICS.items():
        ratios[job] = versus(job, label, lambda f=ours: f(y, proba), theirs(y, proba))
    return ratios


def core():
    versus_header()
    ratios = [core_jobs(*shape) for shape in LARGE]
    for shape in SMALL:
        core_jobs(*shape)
    for job in ratios[0]:
        mean = geometric_mean([shape[job] for shape in ratios])
        row(job, "geometric mean of the four large inputs", "", "", "", f"{mean:.1f}")


def shapes():
    versus_header()
    for shape in WIDE:
        core_jobs(*shape)


def between():
    versus_header()
    ratios = []
    for n, k, dtype in BETWEEN:
        # Overconfident and underconfident: the second has more rows that could tie.
        for temperature in (2.0, 0.5):
            y, proba = make_proba(n, k, dtype=dtype, temperature=temperature)
            ours = partial(sc.expected_calibration_error, y, proba)
            label = f"{describe(n, k, dtype)}, T = {temperature}"
            ratios.append(versus("ECE", label, ours, peers.ece(y, proba)))
    row("ECE", "geometric mean", "", "", "", f"{geometric_mean(ratios):.1f}")
    y, proba = make_proba(1_000_000, 2)
    ours = partial(sc.classwise_calibration_error, y, proba[:, 1].copy())
    versus("classwise ECE", "1,000,000, one column", ours, peers.classwise(y, proba))


def votes():
    versus_header()
    for n, k in [(600, 3), (5000, 5), (400_000, 2), (300_000, 8)]:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n + 2000, 10))
        y = draw_labels(softmax(X @ rng.normal(size=(10, k)), axis=1), rng)
        forest = RandomForestClassifier(30, random_state=0).fit(X[n:], y[n:])
        y, proba = y[:n], forest.predict_proba(X[:n])
        theirs = {"scikit-learn": peers.fit(y, proba)["scikit-learn"]}
        ours = partial(fit, proba, y, kind="proba")
        versus("fit T", f"{describe(n, k)}, a forest's votes", ours, theirs)


def layouts():
    versus_header()
    rng, checks = np.random.default_rng(0), []
    for shape, axis, padding in NETWORKS:
        logits = rng.standard_normal(shape, dtype=F32)
        logits *= 3
        y = logits.argmax(axis)
        y = np.where(
            rng.random(y.shape) < 0.3, rng.integers(shape[axis], size=y.shape), y
        )
        y[rng.random(y.shape) < 0.1] = padding
        tensors = torch.as_tensor(y), torch.as_tensor(logits)
        layout = {"from_logits": True, "class_axis": axis, "ignore_label": padding}
        ours = partial(sc.expected_calibration_error, *tensors, **layout)
        theirs = peers.ece_from_logits(*tensors, axis, padding)
        label = " x ".join(f"{length:,}" for length in shape)
        versus("ECE from logits", label, ours, {"torchmetrics": theirs})
        gap, share = abs(ours() - float(theirs())), peak_memory(ours) / logits.nbytes
        checks.append((label, f"{gap:.0e}", f"{share:.3f}"))
    proba = rng.beta(0.3, 3, (100_000, 20)).astype(F32)
    tags = (rng.random(proba.shape) < proba).astype(np.int64)
    for job, (ours, theirs) in {
        "multilabel ECE": (sc.expected_calibration_error, peers.pooled_ece),
        "multilabel classwise ECE": (sc.classwise_calibration_error, peers.labelwise),
    }.items():
        ours = partial(ours, tags, proba, multilabel=True)
        versus(job, describe(*proba.shape, F32), ours, theirs(tags, proba))
    header("logits", "ECE less torchmetrics'", "peak memory over the input's size")
    for cells in checks:
        row(*cells)


def forms_of(n, k):
    y, proba = make_proba(n, k)
    names = np.array([f"class {i}" for i in range(k)])
    weights = np.random.default_rng(0).random(n)
    forms = {
        "string labels": (names[y], proba, {"labels": names}),
        "object labels": (names[y].astype(object), proba, {"labels": names}),
        "categorical labels": (
            pd.Series(names[y], dtype="category"),
            proba,
            {"labels": names},
        ),
        "weights": (y, proba, {"sample_weight": weights}),
        "pandas": (pd.Series(y), pd.DataFrame(proba), {}),
        "polars strings": (pl.Series(names[y]), pl.DataFrame(proba), {"labels": names}),
        "Fortran order": (y, np.asfortranarray(proba), {}),
        "CPU tensors": (torch.as_tensor(y), torch.as_tensor(proba), {}),
    }
    for form, (labels, scores, options) in forms.items():
        label = f"{describe(n, k)}, {form}"
        # The ECE peers take only class numbers in arrays, so getting those counts too.
        convert = partial(peers.as_plain_arrays, labels, scores)
        for job, (ours, theirs) in METRICS.items():
            others = (
                theirs(labels, scores, **options)
                if job in ("Brier", "NLL")
                else theirs(y, proba)
            )
            others.pop("uncertainty-calibration", None)
            if job.endswith("ECE"):
                others = {
                    name: lambda c=convert, f=call: (c(), f())
                    for name, call in others.items()
                }
            versus(
                job,
                label,
                lambda f=ours, a=(labels, scores), o=options: f(*a, **o),
                others,
            )
    label = describe(n, k)
    quantile = {"strategy": "quantile"}
    versus(
        "ECE, quantile bins",
        label,
        lambda: sc.expected_calibration_error(y, proba, **quantile),
        peers.quantile_ece(y, proba),
    )
    others = {
        "uncertainty-calibration": lambda: calibration.get_ece_em(
            proba, y, mode="marginal"
        )
    }
    versus(
        "classwise ECE, quantile bins",
        label,
        lambda: sc.classwise_calibration_error(y, proba, **quantile),
        others if n <= 10_000 else {},
    )
    logits = np.log(proba)
    votes = np.random.default_rng(0).multinomial(20, proba) / 20
    versus(
        "fit T",
        f"{label}, string labels",
        lambda: fit(logits, names[y]),
        peers.fit(y, logits),
    )
    for form, scores in {"probabilities": proba, "a forest's votes": votes}.items():
        others = peers.fit(y, np.log(scores + 1e-12))
        others["scikit-learn"] = peers.fit(y, scores)["scikit-learn"]
        versus(
            "fit T",
            f"{label}, {form}",
            lambda s=scores: fit(s, y, kind="proba"),
            others,
        )


def forms():
    versus_header()
    for n in (500, 10_000, 1_000_000):
        forms_of(n, 10)


def estimators_on(n, k):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 20))
    y = draw_labels(softmax(X @ rng.normal(size=(20, k)) / 2, axis=1), rng)
    model, label = LogisticRegression().fit(X[:400], y[:400]), describe(n, k)
    ours, theirs = sc.TemperatureScaler(model), peers.calibrated(model)
    versus(
        "fit around a model",
        label,
        lambda: ours.fit(X, y),
        {"scikit-learn": lambda: theirs.fit(X, y)},
    )
    sigmoid = peers.calibrated(model, "sigmoid").fit(X[:5000], y[:5000])
    pairs = [(ours, theirs)]
    pairs += [
        (cls(model).fit(X[:5000], y[:5000]), sigmoid)
        for cls in (sc.VectorScaler, sc.MatrixScaler)
    ]
    for rows in (X[:1], X) if n == 500 else (X,):
        for mine, other in pairs:
            for method in ("predict_proba", "predict"):
                versus(
                    f"{type(mine).__name__}.{method}",
                    describe(len(rows), k),
                    partial(getattr(mine, method), rows),
                    {"scikit-learn": partial(getattr(other, method), rows)},
                )
        versus(
            "predict_log_proba",
            describe(len(rows), k),
            partial(ours.predict_log_proba, rows),
            {"scikit-learn": lambda r=rows: np.log(theirs.predict_proba(r))},
        )
    unfitted = CalibratedClassifierCV(
        GaussianNB(), method="temperature", ensemble=False
    )
    if n <= 10_000:
        versus(
            "fit with folds",
            label,
            lambda: sc.TemperatureScaler(GaussianNB()).fit(X, y),
            {"scikit-learn": lambda: unfitted.fit(X, y)},
        )
    selective = sc.SelectiveClassifier(model, coverage=0.5)
    versus("SelectiveClassifier.fit", label, lambda: selective.fit(X, y), {})
    versus("predict_or_abstain", label, lambda: selective.predict_or_abstain(X, -1), {})

    both = check_scoring(model, ["neg_log_loss", "neg_brier_score"])
    scorers = {
        "ece_scorer": (sc.ece_scorer, None),
        "classwise_ece_scorer": (sc.classwise_ece_scorer, None),
        "nll_scorer": (sc.nll_scorer, get_scorer("neg_log_loss")),
        "brier_scorer": (sc.brier_scorer, get_scorer("neg_brier_score")),
        "four metrics in one scorer": (
            sc.make_calibration_scorer(["ece", "classwise_ece", "brier", "nll"]),
            both,
        ),
    }
    for job, (mine, other) in scorers.items():
        others = {"scikit-learn": partial(other, model, X, y)} if other else {}
        versus(job, label, partial(mine, model, X, y), others)


def estimators():
    versus_header()
    for n, k in [(500, 3), (10_000, 2), (1_000_000, 10)]:
        estimators_on(n, k)


def rendered(draw):
    def call():
        draw().figure_.canvas.draw()
        plt.close("all")

    return call


def diagnostics_on(n):
    y, proba = make_proba(n, 2)
    p, label = proba[:, 1].copy(), describe(n, 2)
    other, confidence = softmax(np.log(proba) / 2, axis=1)[:, 1], proba.max(axis=1)
    right = proba.argmax(axis=1) == y
    sort = {"numpy.argsort": lambda: np.argsort(confidence)}
    jobs = {
        "smooth ECE": (
            sc.smooth_calibration_error,
            {"relplot": lambda: relplot.smECE(p, y)},
        ),
        "reliability_curve": (
            sc.reliability_curve,
            {"scikit-learn": lambda: calibration_curve(y, p, n_bins=15)},
        ),
        "decompose_score": (
            sc.decompose_score,
            {
                "model-diagnostics": lambda: decompose(
                    y, p, scoring_function=SquaredError()
                )
            },
        ),
        "calibration_interval": (sc.calibration_interval, {}),
        "calibration_test": (sc.calibration_test, {}),
        "compare_calibration": (partial(sc.compare_calibration, y_proba_b=other), {}),
        "calibration_report": (sc.calibration_report, {}),
        "risk_coverage_curve": (partial(sc.risk_coverage_curve, pos_label=1), {}),
        "excess_aurc": (partial(sc.excess_aurc, pos_label=1), {}),
        "augrc": (partial(sc.augrc, pos_label=1), {}),
        "aurc": (partial(sc.aurc, pos_label=1), sort if n >= 1_000_000 else {}),
    }
    for job, (ours, others) in jobs.items():
        versus(job, label, partial(ours, y, p), others)
    certify = partial(sc.certify_threshold, right, confidence, max_risk=0.2)
    versus("certify_threshold", label, certify, {})
    versus("adjust_prior", label, partial(sc.adjust_prior, p, old=0.5, new=0.1), {})
    if n >= 1_000_000:
        versus(
            "aurc of a score",
            label,
            lambda: sc.aurc(right, confidence_score=confidence),
            sort,
        )
    theirs = rendered(lambda: CalibrationDisplay.from_predictions(y, p, n_bins=15))
    for job, options in {
        "ReliabilityDisplay": {},
        "ReliabilityDisplay, no counts": {"show_counts": False},
    }.items():
        versus(
            job,
            label,
            rendered(partial(sc.ReliabilityDisplay.from_predictions, y, p, **options)),
            {"scikit-learn": theirs},
        )
    versus(
        "RiskCoverageDisplay",
        label,
        rendered(lambda: sc.RiskCoverageDisplay.from_predictions(y, p, pos_label=1)),
        {},
    )


def diagnostics():
    plt.switch_backend("agg")
    versus_header()
    for n in (1000, 10_000, 1_000_000):
        diagnostics_on(n)
    y, proba = make_proba(10_000, 10)
    others = {
        "uncertainty-calibration": lambda: (
            calibration.get_top_calibration_error_uncertainties(proba, y, p=1)
        )
    }
    versus(
        "calibration_interval",
        describe(10_000, 10),
        lambda: sc.calibration_interval(y, proba),
        others,
    )
    for metric in ("classwise_ece", "smooth_ece"):
        versus(
            f"calibration_test, {metric}",
            describe(10_000, 10),
            partial(sc.calibration_test, y, proba, metric=metric),
            {},
        )
    many, wide = make_proba(50_000, 1000, dtype=F32)
    others = {"one log_loss call": lambda: log_loss(many, wide)}
    versus(
        "calibration_report",
        describe(50_000, 1000, F32),
        lambda: sc.calibration_report(many, wide),
        others,
    )


if __name__ == "__main__":
    main(core, shapes, between, votes, layouts, forms, estimators, diagnostics)
