"""
A regression's interval coverage
================================

Any event with a stated probability is the two-class case. Here the event is "the
interval held the target", and the probability is the interval's nominal level.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor

from sklearn_calib import ReliabilityDisplay

X, y = make_friedman1(5000, noise=1, random_state=0)
model = GradientBoostingRegressor(random_state=0).fit(X[:500], y[:500])
errors = y - model.predict(X)
spreads = {
    "Training errors": errors[:500].std(),
    "Held-out errors": errors[500:1000].std(),
}

# One level for each row, so that the rows stay independent.
level = np.random.default_rng(0).choice([0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95], 4000)
_, ax = plt.subplots(figsize=(5.6, 5.2), layout="constrained")
for name, spread in spreads.items():
    covered = np.abs(errors[1000:]) <= spread * norm.ppf((1 + level) / 2)
    display = ReliabilityDisplay.from_predictions(
        covered,
        level,
        show_counts=False,
        curve_kwargs={"label": f"Width from {name.lower()}"},
        ax=ax,
    )
    print(f"{name}: coverage is off by {display.ece:.3f} on average")
ax.set(xlabel="Nominal coverage", ylabel="Observed coverage")
plt.show()
