"""scikit-learn's own checks, and every classifier that it has."""

import inspect

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import all_estimators, get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_calib as sc

# The checks' tiny, separable data sets rightly draw our warnings, and their own.
pytestmark = pytest.mark.filterwarnings("ignore")

LINEAR = LogisticRegression()


def expected_failures(wrapper):
    if not isinstance(wrapper.estimator, RandomForestClassifier):
        return {}
    reason = (
        "the forest itself draws other bootstrap samples for weights than for copies"
    )
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason
        for kind in ("dense", "sparse")
    }


CHECKS = parametrize_with_checks(
    [
        sc.TemperatureScaler(LINEAR),
        sc.TemperatureScaler(RandomForestClassifier(3, random_state=0)),
        sc.VectorScaler(LINEAR),
        sc.MatrixScaler(LINEAR),
        sc.SplineScaler(LINEAR),
        sc.SubgroupScaler(LINEAR),
        sc.SplineScaler(LINEAR, keep_predictions=True),
        sc.SelectiveClassifier(LINEAR, threshold=0.8),
        sc.SelectiveClassifier(LINEAR, coverage=0.8),
        sc.SelectiveClassifier(LINEAR, max_risk=0.2),
    ],
    expected_failed_checks=expected_failures,
)


# scikit-learn 1.6 gives a generator, which pytest now warns of.
@pytest.mark.parametrize(CHECKS.args[0], list(CHECKS.args[1]), **CHECKS.kwargs)
def test_estimator_checks(estimator, check):
    check(estimator)


def every_classifier():
    for name, cls in all_estimators("classifier"):
        parameters = inspect.signature(cls).parameters
        options = {}
        if name in ("ClassifierChain", "MultiOutputClassifier", "OutputCodeClassifier"):
            continue  # The first two are multi-output only, and the last has no scores.
        if "estimators" in parameters:
            options["estimators"] = [("linear", LINEAR)]
        elif "estimator" in parameters:
            options["estimator"] = LINEAR
        small = {
            "voting": "soft",
            "n_estimators": 5,
            "radius": 10,
            "min_categories": 12,
        }
        options |= {key: value for key, value in small.items() if key in parameters}
        yield pytest.param(cls, options, id=name)


@pytest.mark.parametrize(("cls", "options"), list(every_classifier()))
def test_every_classifier_can_be_wrapped(cls, options):
    model = cls(**options)
    k = (
        3
        if get_tags(model).classifier_tags.multi_class
        and "Threshold" not in type(model).__name__
        else 2
    )
    X, y = make_classification(
        150, 4, n_informative=4, n_redundant=0, n_classes=k, random_state=0
    )
    X = np.round(X - X.min()).clip(0, 11)
    unfitted = sc.TemperatureScaler(model, cv=2).fit(X, y)
    for scaler in (unfitted, sc.TemperatureScaler(unfitted.estimator_).fit(X, y)):
        assert scaler.prefit_ is (scaler is not unfitted)
        proba = scaler.predict_proba(X)
        assert proba.shape == (150, k)
        np.testing.assert_allclose(proba.sum(axis=1), 1)
