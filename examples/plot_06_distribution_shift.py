"""
Calibration under distribution shift
====================================

A temperature holds for rows like those that it was fitted on. As the images get
noisier, the model turns overconfident. With ``groups``, the report judges each test
set against its own noise floor.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklearn_calib import ReliabilityDisplay, TemperatureScaler, calibration_report

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.6, random_state=0)
scaler = TemperatureScaler(LogisticRegression(max_iter=2000)).fit(X_train, y_train)

noise = np.random.default_rng(0).normal(size=X_test.shape)
proba = {
    f"noise {size}": scaler.predict_proba(X_test + size * noise) for size in (0, 5, 9)
}
groups = np.repeat(list(proba), len(y_test))
print(
    calibration_report(
        np.tile(y_test, 3), np.vstack(list(proba.values())), groups=groups
    )
)

_, ax = plt.subplots(figsize=(5.4, 5.8), layout="constrained")
for name, values in proba.items():
    ReliabilityDisplay.from_predictions(
        y_test, values, n_bins=[0, 0.6, 0.8, 0.95, 1], name=name, ax=ax
    )
plt.show()
