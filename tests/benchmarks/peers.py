"""Each peer's quickest way to do a job. Conversion to its own types is not timed."""

import calibration
import numpy as np
import pandas as pd
import torch
from netcal.metrics import ECE
from probmetrics.calibrators import get_calibrator
from probmetrics.distributions import CategoricalLogits
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV, _TemperatureScaling
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import brier_score_loss, log_loss
from torchmetrics.functional.classification import (
    binary_calibration_error,
    multiclass_calibration_error,
)

# Past this many values, uncertainty-calibration's Python loops take minutes.
_LOOP_LIMIT = 2_000_000


class Margins(ClassifierMixin, BaseEstimator):
    """Hands scikit-learn's calibrators saved logits."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X if X.shape[1] > 2 else X[:, 1] - X[:, 0]

    def predict(self, X):
        return self.classes_[X.argmax(axis=1)]


def calibrated(classifier, method="temperature"):
    return CalibratedClassifierCV(FrozenEstimator(classifier), method=method)


def as_plain_arrays(labels, scores):
    """Do the least that a peer's user must: number the labels, and leave the frame."""
    if not isinstance(labels, pd.Series):
        labels = np.asarray(labels)
    if labels.dtype.kind != "i":
        labels = pd.factorize(labels, sort=True)[0]
    return np.asarray(labels), np.asarray(scores)


def probmetrics_fit(method, y, logits):
    logits, y = CategoricalLogits(torch.as_tensor(logits)), torch.as_tensor(y)
    return lambda: get_calibrator(method).fit_torch(logits, y)


def fit(y, logits):
    # scikit-learn's solver alone, without the folds that its public class adds.
    return {
        "scikit-learn": lambda: _TemperatureScaling().fit(logits, y),
        "probmetrics": probmetrics_fit("temp-scaling", y, logits),
    }


def ece(y, proba):
    k, target = proba.shape[1], torch.as_tensor(y)
    if k == 2:
        column = np.ascontiguousarray(proba[:, 1])
        tensor = torch.as_tensor(column)
        return {
            "torchmetrics": lambda: binary_calibration_error(tensor, target),
            "netcal": lambda: ECE(15).measure(column, y),
        }
    tensor = torch.as_tensor(proba)
    return {
        "torchmetrics": lambda: multiclass_calibration_error(tensor, target, k),
        "netcal": lambda: ECE(15).measure(proba, y),
    }


def ece_from_logits(y, logits, class_axis, ignore_index):
    k = logits.shape[class_axis]
    if class_axis != 1:
        # It wants the classes second, and flat rows spare it a transposed copy.
        y, logits = y.reshape(-1), logits.reshape(-1, k)
    return lambda: multiclass_calibration_error(logits, y, k, ignore_index=ignore_index)


def pooled_ece(tags, proba):
    tensor, target = torch.as_tensor(proba), torch.as_tensor(tags)
    return {"torchmetrics": lambda: binary_calibration_error(tensor, target)}


def labelwise(tags, proba):
    pairs = list(zip(torch.as_tensor(proba).T, torch.as_tensor(tags).T, strict=True))
    return {"torchmetrics": lambda: [binary_calibration_error(*pair) for pair in pairs]}


def quantile_ece(y, proba):
    calls = {"netcal": lambda: ECE(15, equal_intervals=False).measure(proba, y)}
    if len(y) <= 100_000:
        calls["uncertainty-calibration"] = lambda: calibration.get_ece_em(proba, y)
    return calls


def classwise(y, proba):
    tensor, target = torch.as_tensor(proba), torch.as_tensor(y)
    calls = {
        "torchmetrics": lambda: [
            binary_calibration_error(tensor[:, k], (target == k).long())
            for k in range(proba.shape[1])
        ]
    }
    if proba.size <= _LOOP_LIMIT:
        calls["uncertainty-calibration"] = lambda: calibration.get_ece(
            proba, y, mode="marginal"
        )
    return calls


def brier(y, proba, **options):
    options.setdefault("labels", np.arange(proba.shape[1]))
    return {"scikit-learn": lambda: brier_score_loss(y, proba, **options)}


def nll(y, proba, **options):
    options.setdefault("labels", np.arange(proba.shape[1]))
    return {"scikit-learn": lambda: log_loss(y, proba, **options)}
