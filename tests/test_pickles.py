"""Pickles name these classes and hold these fields. Changing one needs a migration."""

import io
import pickle

import pytest

import sklearn_calib as sc
from tests.synthetic import make_logits, make_proba

WRAPPER = "estimator prefit cv n_jobs estimator_ classes_ n_features_in_ prefit_"
SCALER = f"{WRAPPER} response_method response_method_ temperature_ floor_"
LINEAR = f"{SCALER} alpha alpha_ coef_ intercept_"
SELECTIVE = (
    f"{WRAPPER} threshold max_risk coverage confidence_level threshold_ coverage_ risk_"
)
SAVED = "_estimators.precomputed.PrecomputedClassifier"


def fitted(cls, **options):
    y, logits = make_logits(100, 3)
    return cls(sc.PrecomputedClassifier("logits"), **options).fit(logits, y)


class Recorder(pickle.Unpickler):
    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.names = set()

    def find_class(self, module, name):
        if not module.startswith("numpy"):
            self.names.add(f"{module}.{name}".removeprefix("sklearn_calib."))
        return super().find_class(module, name)


@pytest.mark.parametrize(
    ("stored", "names", "fields"),
    [
        (
            fitted(sc.TemperatureScaler),
            {"_estimators.temperature.TemperatureScaler", SAVED},
            SCALER,
        ),
        (fitted(sc.VectorScaler), {"_estimators.linear.VectorScaler", SAVED}, LINEAR),
        (fitted(sc.MatrixScaler), {"_estimators.linear.MatrixScaler", SAVED}, LINEAR),
        (
            fitted(sc.SelectiveClassifier, coverage=0.5),
            {"_estimators.selective.SelectiveClassifier", SAVED},
            SELECTIVE,
        ),
        (
            fitted(sc.TemperatureScaler).estimator_,
            {SAVED},
            "kind classes classes_ n_features_in_ _names _order",
        ),
        (
            sc.ece_scorer,
            {"_estimators.scorers.CalibrationScorer"},
            "_metric _options _shared _weight_request __name__",
        ),
        (
            sc.CalibrationAccumulator(range(3)).update(*make_proba(10, 3)),
            {"_metrics.accumulator.CalibrationAccumulator"},
            "labels _positive confidence edges _sums",
        ),
    ],
)
def test_what_a_pickle_holds(stored, names, fields):
    recorder = Recorder(pickle.dumps(stored))
    assert set(vars(recorder.load())) == set(fields.split())
    assert recorder.names == names
