"""
Quick start
===========

Naive Bayes is far too sure of itself. One fitted temperature repairs that, and changes
no prediction.
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from sklearn_calib import ReliabilityDisplay, TemperatureScaler, make_calibration_scorer

X, y = load_digits(return_X_y=True)
X_train, X_rest, y_train, y_rest = train_test_split(
    X, y, train_size=0.25, stratify=y, random_state=0
)
X_cal, X_test, y_cal, y_test = train_test_split(
    X_rest, y_rest, train_size=0.3, stratify=y_rest, random_state=0
)

model = GaussianNB(var_smoothing=0.01).fit(X_train, y_train)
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
