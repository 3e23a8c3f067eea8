"""
Automate the sure rows, at 2% error
===================================

With more than two classes, a scaler changes which rows are the surest, so calibrate
first. Then certify a threshold on rows that neither step has seen.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier

from sklearn_calib import RiskCoverageDisplay, SelectiveClassifier, SplineScaler

X, y = make_classification(
    12_000, n_informative=10, n_classes=3, flip_y=0, random_state=0
)
train, calibrate, certify, test = (
    slice(2000),
    slice(2000, 3000),
    slice(3000, 6000),
    slice(6000, None),
)

model = KNeighborsClassifier(30, weights="distance").fit(X[train], y[train])
scaler = SplineScaler(model, keep_predictions=True).fit(X[calibrate], y[calibrate])
selective = SelectiveClassifier(scaler, max_risk=0.02).fit(X[certify], y[certify])

accepted = selective.accepts(X[test])
wrong = selective.predict(X[test]) != y[test]
print(
    f"Automated: {accepted.mean():.0%} of rows, at {wrong[accepted].mean():.1%} error"
)
print(f"Errors saved: {wrong[~accepted].sum()} of {wrong.sum()}")

RiskCoverageDisplay.from_estimator(
    scaler, X[test], y[test], threshold=selective.threshold_
)
plt.show()
