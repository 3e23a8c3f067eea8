"""
Bins and noise
==============

These 500 forecasts are perfectly calibrated, so all of their ECE is noise, and more
bins make more of it. The test and the grey band show that nothing is wrong.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_calib import (
    ReliabilityDisplay,
    calibration_test,
    expected_calibration_error,
)

rng = np.random.default_rng(1)
proba = rng.beta(1.5, 2.5, 500)
y = rng.random(500) < proba

print("bins    ECE  debiased  noise floor  p-value")
for n_bins in (5, 15, 50):
    test = calibration_test(y, proba, n_bins=n_bins)
    debiased = expected_calibration_error(y, proba, n_bins=n_bins, debias=True)
    errors = f"{test.statistic:6.3f} {debiased:9.3f} {test.noise_floor:12.3f}"
    print(f"{n_bins:4} {errors} {test.pvalue:8.2f}")

_, axes = plt.subplots(2, 2, figsize=(9, 9.5), layout="constrained")
for ax, strategy in zip(
    axes.flat, ("uniform", "quantile", "isotonic", "smooth"), strict=True
):
    ReliabilityDisplay.from_predictions(
        y, proba, strategy=strategy, show_band=True, ax=ax
    )
    ax.set_title(f'strategy="{strategy}"')
plt.show()
