"""
A minority class that top-label ECE misses
==========================================

This model was trained on rows with too few of class 2. That class is seldom the top
label, so top-label ECE hardly notices. The report names it, and `SplineScaler`, which
has a bias for each class, repairs it.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklearn_calib import (
    ReliabilityDisplay,
    SplineScaler,
    calibration_report,
)

X, y = make_blobs(
    [29_000, 29_000, 2000], centers=[[-1, 0], [1, 0], [0, 0.9]], random_state=0
)
X_train, X, y_train, y = train_test_split(X, y, train_size=1 / 3, random_state=0)
X_cal, X_test, y_cal, y_test = train_test_split(X, y, train_size=0.5, random_state=0)
kept = (y_train != 2) | (np.arange(len(y_train)) % 3 == 0)
model = LogisticRegression().fit(X_train[kept], y_train[kept])
print(calibration_report(y_test, model.predict_proba(X_test)))

_, (top, rare) = plt.subplots(1, 2, figsize=(10, 5.2), layout="constrained")
for classifier in (model, SplineScaler(model).fit(X_cal, y_cal)):
    ReliabilityDisplay.from_estimator(
        classifier, X_test, y_test, strategy="quantile", ax=top
    )
    ReliabilityDisplay.from_estimator(
        classifier,
        X_test,
        y_test,
        confidence="positive",
        pos_label=2,
        ax=rare,
    )
top.set_title("The top label looks fine")
rare.set_title("Class 2 needs a bias of its own")
plt.show()
