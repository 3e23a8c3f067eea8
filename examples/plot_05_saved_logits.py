"""
A network's saved logits
========================

`PrecomputedClassifier` stands in for a model of any framework, so that its saved
outputs work with every scaler, scorer and display. Tensors can be passed as they are.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier

from sklearn_calib import PrecomputedClassifier, ReliabilityDisplay, TemperatureScaler

# %%
# A small network that overfits. Yours would give held-out ``logits`` and ``y``.
X, y = make_classification(9000, n_informative=10, n_classes=5, random_state=0)
network = MLPClassifier(200, learning_rate_init=0.01, tol=1e-3, random_state=0)
network.fit(X[:1000], y[:1000])
hidden = (X[1000:] @ network.coefs_[0] + network.intercepts_[0]).clip(min=0)
logits, y = hidden @ network.coefs_[1] + network.intercepts_[1], y[1000:]

# %%
# Fit the temperature on some of the rows, and look at the others.
scaler = TemperatureScaler(PrecomputedClassifier("logits")).fit(logits[:2000], y[:2000])
print(f"T = {scaler.temperature_:.2f}")

_, axes = plt.subplots(1, 2, figsize=(10, 5.2), layout="constrained")
for ax, (name, model) in zip(
    axes, {"Network": scaler.estimator_, "Scaled": scaler}.items(), strict=True
):
    ReliabilityDisplay.from_estimator(
        model, logits[2000:], y[2000:], kind="bar", name=name, ax=ax
    )
plt.show()
