"""
Streaming
=========

An accumulator takes batches that need never be in memory together, and gives the
results that the metrics would give on all of them.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax

from sklearn_calib import CalibrationAccumulator, ReliabilityDisplay

rng = np.random.default_rng(0)
total = CalibrationAccumulator(range(10))
for _ in range(20):
    logits = rng.normal(0, 2, (50_000, 10))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    total.update(y, softmax(1.5 * logits, axis=1))

for name, value in total.result().items():
    print(f"{name:14}{value:.4f}")
ReliabilityDisplay(total.reliability_curve(), name="A million rows").plot()
plt.show()
