"""What each release stored still opens, and answers as it did."""

import io
import json
import pickle
from pathlib import Path

import pytest
import sklearn

import sklearn_calib as sc
from sklearn_calib._formats import stored as formats

from .answers import answers, sample
from .write import everything

STORED = {
    f"{path.stem}/{name}": (name, data, expected[name])
    for path in sorted(Path(__file__).parent.glob("format_*.pickle"))
    for expected in [json.loads(path.with_suffix(".json").read_text("utf-8"))]
    for name, data in pickle.loads(path.read_bytes()).items()
}


def assert_holds(found, expected, path):
    """Check that `found` has all that is in `expected`. It may have more fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for item, value in zip(found, expected, strict=True):
            assert_holds(item, value, path)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, nan_ok=True), path
    else:
        assert found == expected, path


def load(data):
    if b"_sklearn_version" in data and sklearn.__version__.encode() not in data:
        pytest.skip("It holds trees, which open only on the same scikit-learn.")
    return pickle.loads(data)


@pytest.mark.parametrize("case", STORED)
def test_a_stored_object_answers_as_it_did(case):
    name, data, expected = STORED[case]
    opened = load(data)
    stored_again = pickle.loads(pickle.dumps(opened))
    for each in (opened, stored_again):
        assert_holds(answers(name, each), expected, name)


@pytest.mark.parametrize("case", [case for case in STORED if "Scaler/3" in case])
def test_a_stored_scaler_can_be_fitted_again(case):
    name, data, _ = STORED[case]
    scaler, (y, X) = load(data), sample(3, name.split("/")[2])
    saved = scaler.estimator
    if saved.multilabel:
        y, X = y[:, None] == range(3), X - 4
    elif saved.classes is not None:
        y = saved.classes[y]
    parameters = {"estimator": sc.PrecomputedClassifier(**saved.get_params())}
    fresh = type(scaler)(**scaler.get_params(deep=False) | parameters)
    assert (scaler.fit(X, y).predict_proba(X) == fresh.fit(X, y).predict_proba(X)).all()


class Recorder(pickle.Unpickler):
    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.names = set()

    def find_class(self, module, name):
        if module.startswith("sklearn_calib"):
            self.names.add(name)
        return super().find_class(module, name)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pickles_name_only_public_classes_and_carry_their_format():
    for name, stored in everything():
        recorder = Recorder(pickle.dumps(stored))
        recorder.load()
        assert recorder.names <= {*sc.__all__, "CalibrationScorer"}, name
        assert stored.__getstate__()["_format"] == formats.FORMAT, name


@pytest.mark.parametrize(
    "stored", [sc.ece_scorer, sc.TemperatureScaler(None), sc.CalibrationTest(0, 1, 0)]
)
def test_a_newer_format_is_refused(stored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(formats, "FORMAT", formats.FORMAT + 1)
        data = pickle.dumps(stored)
    with pytest.raises(ValueError, match="by a newer sklearn_calib"):
        pickle.loads(data)
