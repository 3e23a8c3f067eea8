"""Check JAX arrays against NumPy's. `test_arrays` runs this on two devices."""

import numpy as np
from scipy.special import softmax

import sklearn_calib as sc
from tests.synthetic import make_logits


def results(y, logits, proba, column):
    scalers = [
        sc.TemperatureScaler(sc.PrecomputedClassifier(kind)).fit(X, labels)
        for kind, X, labels in [("logits", logits, y), ("proba", column, y == 1)]
    ]
    outputs = [scalers[0].predict_proba(logits), scalers[1].predict_proba(column)]
    assert all(type(output) is type(logits) for output in outputs)
    return [
        sc.expected_calibration_error(y, proba, sample_weight=column),
        sc.expected_calibration_error(y, logits, from_logits=True, ignore_label=1),
        sc.classwise_calibration_error(y, proba),
        sc.brier_loss(y == 1, column),
        sc.nll_scorer(scalers[0], logits, y),
        sc.CalibrationAccumulator(range(3)).update(y, proba).result()["brier"],
        *np.concatenate(outputs, axis=None),
    ]


if __name__ == "__main__":
    import jax

    y, logits = make_logits(200, 3, dtype=np.float32)
    arrays = y, logits, softmax(logits, axis=1), softmax(logits, axis=1)[:, 1]
    mesh = jax.sharding.Mesh(jax.devices(), "rows")
    assert mesh.size == 2
    for place in (None, jax.NamedSharding(mesh, jax.sharding.PartitionSpec("rows"))):
        found = results(*jax.device_put(arrays, place))
        np.testing.assert_allclose(found, results(*arrays), atol=1e-5)
