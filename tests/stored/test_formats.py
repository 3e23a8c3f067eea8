"""What each release stored still opens, and answers as it did."""

import json
import pickle
from pathlib import Path

import pytest

import sklearn_calib as sc

from .answers import answers, sample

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


@pytest.mark.parametrize("case", STORED)
def test_a_stored_object_answers_as_it_did(case):
    name, data, expected = STORED[case]
    opened = pickle.loads(data)
    stored_again = pickle.loads(pickle.dumps(opened))
    for each in (opened, stored_again):
        assert_holds(answers(name, each), expected, name)


@pytest.mark.parametrize("case", [case for case in STORED if "Scaler/3" in case])
def test_a_stored_scaler_can_be_fitted_again(case):
    name, data, _ = STORED[case]
    scaler, (y, X) = pickle.loads(data), sample(3, name.split("/")[2])
    classes = scaler.estimator.classes
    y = y if classes is None else classes[y]
    fresh = type(scaler)(sc.PrecomputedClassifier(**scaler.estimator.get_params()))
    assert (scaler.fit(X, y).predict_proba(X) == fresh.fit(X, y).predict_proba(X)).all()
