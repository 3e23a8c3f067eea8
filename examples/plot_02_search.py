"""
Report ECE, refit on NLL
========================

A model that always predicts the base rate is calibrated, and useless. ECE alone would
pick it; a proper score such as NLL does not.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_calib import ece_scorer, nll_scorer

models = {
    "Base rate": DummyClassifier(),
    "Naive Bayes": GaussianNB(),
    "Logistic": LogisticRegression(),
}
search = GridSearchCV(
    Pipeline([("scale", StandardScaler()), ("model", DummyClassifier())]),
    {"model": list(models.values())},
    scoring={"ece": ece_scorer, "nll": nll_scorer},
    refit="nll",
).fit(*load_breast_cancer(return_X_y=True))
print("Refitted:", search.best_params_["model"])

_, axes = plt.subplots(1, 2, figsize=(8, 2.6), sharey=True, layout="constrained")
for ax, metric in zip(axes, ("ece", "nll"), strict=True):
    losses = -search.cv_results_[f"mean_test_{metric}"]
    ax.bar_label(ax.barh(list(models), losses, color="#0072B2"), fmt="%.3f", padding=3)
    ax.set(xlabel=f"{metric.upper()} (lower is better)", xlim=(0, 1.2 * losses.max()))
    ax.set_title(f"{metric.upper()} picks: {list(models)[losses.argmin()]}")
plt.show()
