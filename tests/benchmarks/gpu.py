"""The fit and ECE on CUDA tensors, beside scikit-learn's and torchmetrics'.

Run ``SCIPY_ARRAY_API=1 python -m tests.benchmarks.gpu``. Without a GPU it runs one
small input on the CPU, which shows only that the benchmark works.
"""

import sklearn
import torch
from sklearn.calibration import _TemperatureScaling
from torchmetrics.functional.classification import multiclass_calibration_error

import sklearn_calib as sc

from .harness import geometric_mean, main, row, versus, versus_header

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SHAPES = (
    [(50_000, 1000), (1_000_000, 1000), (20_000, 50_000)]
    if DEVICE == "cuda"
    else [(2000, 100)]
)


def finished(call):
    def wait():
        call()
        if DEVICE == "cuda":
            torch.cuda.synchronize()

    return wait


def one_shape(n, k):
    torch.manual_seed(0)
    logits = 6 * torch.randn(n, k, device=DEVICE)
    y = torch.multinomial((logits / 2).softmax(1), 1)[:, 0]
    proba, label, classes = (
        logits.softmax(1),
        f"{n:,} x {k:,} on {DEVICE}",
        torch.arange(k),
    )
    scaler = sc.TemperatureScaler(sc.PrecomputedClassifier("logits", classes=classes))

    def their_fit():
        with sklearn.config_context(array_api_dispatch=True):
            _TemperatureScaling().fit(logits, y)

    fit = versus(
        "fit T",
        label,
        finished(lambda: scaler.fit(logits, y)),
        {"scikit-learn": finished(their_fit)},
    )
    ours = finished(lambda: sc.expected_calibration_error(y, proba, labels=classes))
    theirs = finished(lambda: multiclass_calibration_error(proba, y, k))
    return fit, versus("ECE", label, ours, {"torchmetrics": theirs})


def tensors():
    versus_header()
    ratios = zip(*(one_shape(*shape) for shape in SHAPES), strict=True)
    for job, values in zip(("fit T", "ECE"), ratios, strict=True):
        row(job, "geometric mean", "", "", "", f"{geometric_mean(values):.1f}")


if __name__ == "__main__":
    main(tensors)
