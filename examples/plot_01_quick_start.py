"""
Quick start
===========

A random forest is too timid: where it says 60%, it is right far more often. One fitted
temperature repairs that, and changes no prediction.
"""

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from sklearn_calib import ReliabilityDisplay, TemperatureScaler, make_calibration_scorer

X, y = make_classification(
    25_000, n_informative=12, n_classes=5, flip_y=0, random_state=0
)
X_train, X_cal, X_test = X[:2500], X[2500:5000], X[5000:]
y_train, y_cal, y_test = y[:2500], y[2500:5000], y[5000:]

model = RandomForestClassifier(random_state=0).fit(X_train, y_train)
scaler = TemperatureScaler(model).fit(X_cal, y_cal)

names = {
    "accuracy": "Accuracy",
    "ece": "ECE",
    "classwise_ece": "Classwise ECE",
    "brier": "Brier",
    "nll": "NLL",
}
scorer = make_calibration_scorer(list(names))
before, after = scorer(model, X_test, y_test), scorer(scaler, X_test, y_test)
print(f"{'':14}{'before':>8}{'after':>8}")
for name, key in zip(names.values(), before, strict=True):
    print(f"{name:14}{abs(before[key]):8.3f}{abs(after[key]):8.3f}")

display = ReliabilityDisplay.from_estimator(
    model, X_test, y_test, name="Before", n_bins=10
)
ReliabilityDisplay.from_estimator(
    scaler, X_test, y_test, name="After", n_bins=10, ax=display.ax_
)
display.figure_.savefig("reliability.png", dpi=130)
print("Saved reliability.png")
