"""Held-out NLL of each calibrator, over that of scikit-learn's temperature scaling.

Run ``python -m tests.benchmarks.quality [section ...]``.
"""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn import datasets, ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import sklearn_calib as sc
from tests.synthetic import load_real

from .harness import geometric_mean, header, main, row

SCALERS = (sc.TemperatureScaler, sc.VectorScaler, sc.MatrixScaler)
N_SPLITS = 10
METHODS = ("sigmoid", "isotonic", "temperature")
NAMES = [scaler.__name__ for scaler in SCALERS] + ["sigmoid", "isotonic"]


def data_sets():
    def synthetic(n, **options):
        return datasets.make_classification(
            n, 30, n_informative=12, random_state=0, **options
        )

    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "noisy, 2 classes": synthetic(10_000, flip_y=0.1),
        "imbalanced, 5%": synthetic(5000, weights=[0.95]),
        "imbalanced, 4 classes": synthetic(4000, n_classes=4, weights=[0.6, 0.25, 0.1]),
        "20 classes": synthetic(
            5000, n_classes=20, n_clusters_per_class=1, class_sep=1.5
        ),
    }


def classifiers(seed):
    seeded = {"random_state": seed}
    return {
        "forest": ensemble.RandomForestClassifier(**seeded),
        "tree": DecisionTreeClassifier(**seeded),
        "kNN": KNeighborsClassifier(),
        "naive Bayes": GaussianNB(),
        "logistic": LogisticRegression(max_iter=1000),
        "linear SVM": LinearSVC(**seeded),
        "kernel SVM": SVC(),
        "MLP": MLPClassifier(max_iter=100, **seeded),
        "boosting": ensemble.HistGradientBoostingClassifier(max_iter=50, **seeded),
        "AdaBoost": ensemble.AdaBoostClassifier(**seeded),
    }


def losses(model, calibration, test):
    """Return the test NLL of our scalers, then of scikit-learn's methods."""
    warnings.simplefilter("ignore")
    calibrators = [scaler(model) for scaler in SCALERS]
    calibrators += [
        CalibratedClassifierCV(FrozenEstimator(model), method=m) for m in METHODS
    ]
    return np.array([-sc.nll_scorer(c.fit(*calibration), *test) for c in calibrators])


def one_split(X, y, seed):
    warnings.simplefilter("ignore")
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=seed
    )
    X, X_cal, y, y_cal = train_test_split(
        X, y, test_size=2 / 7, stratify=y, random_state=seed
    )
    return [
        losses(
            make_pipeline(StandardScaler(), model).fit(X, y),
            (X_cal, y_cal),
            (X_test, y_test),
        )
        for model in classifiers(seed).values()
    ]


def models():
    sets, kinds = data_sets(), list(classifiers(0))
    jobs = (
        delayed(one_split)(*data, seed)
        for data in sets.values()
        for seed in range(N_SPLITS)
    )
    nll = np.reshape(Parallel(n_jobs=-1)(jobs), (len(sets), N_SPLITS, len(kinds), -1))
    # Splits are averaged first: on a tiny test set, one split's NLL can be exactly 0.
    nll = nll.mean(axis=1, keepdims=True)
    ratios = nll[..., :-1] / nll[..., -1:]

    def summarise(label, part):
        row(label, *(f"{geometric_mean(part[..., i]):.3f}" for i in range(len(NAMES))))

    header("classifier", *NAMES)
    for i, kind in enumerate(kinds):
        summarise(kind, ratios[:, :, i])
    summarise(
        "forest and kNN", ratios[:, :, [kinds.index("forest"), kinds.index("kNN")]]
    )
    summarise("all", ratios)
    header("data (calibration rows)", *NAMES)
    for i, (name, (_, y)) in enumerate(sets.items()):
        summarise(f"{name} ({round(len(y) / 5):,})", ratios[i])
    summarise("all but iris and wine", ratios[2:])


def many_rows():
    header("2 classes, 50,000 calibration rows", *NAMES)
    X, y = datasets.make_classification(
        105_000, 30, n_informative=12, flip_y=0.1, random_state=0
    )
    for kind in ("forest", "naive Bayes", "logistic", "AdaBoost"):
        model = classifiers(0)[kind].fit(X[:5000], y[:5000])
        nll = losses(model, (X[5000::2], y[5000::2]), (X[5001::2], y[5001::2]))
        row(kind, *(f"{value:.3f}" for value in nll[:-1] / nll[-1]))


def real():
    header("NLL on odd rows", "uncalibrated", *NAMES, "scikit-learn's temperature")
    for name in ("sst2_gpt2", "cifar10_vgg16", "cifar100_vgg19", "news20"):
        data = load_real(name)
        if data is None:
            print("Set SKLEARN_CALIB_TEST_DATA to run this section.")
            return
        kind = "logits" if "logits" in data else "proba"
        X, y = data[kind], data["y"]
        model, test = sc.PrecomputedClassifier(kind).fit(X, y), (X[1::2], y[1::2])
        values = [-sc.nll_scorer(model, *test), *losses(model, (X[::2], y[::2]), test)]
        row(name, *(f"{value:.4f}" for value in values))


if __name__ == "__main__":
    main(models, many_rows, real)
