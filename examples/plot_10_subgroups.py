"""
Calibrated overall, and wrong for one group
===========================================

In these simulated patients, age matters more at one site than at the others, which a
linear model cannot learn. The report on all rows finds nothing. The search names the
group, and ``SubgroupScaler`` repairs it.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_calib import (
    ReliabilityDisplay,
    SplineScaler,
    SubgroupScaler,
    calibration_report,
    find_subgroups,
)

rng = np.random.default_rng(0)


def draw_patients(n):
    X = pd.DataFrame(
        {
            "site": rng.choice(["east", "north", "south", "west"], n),
            "age": rng.integers(20, 90, n),
            "marker": rng.normal(size=n),
        }
    )
    log_odds = (X.age - 80) / 40 + X.marker + 1.5 * ((X.site == "east") & (X.age > 70))
    return X, rng.random(n) < expit(log_odds)


encoder = make_column_transformer(
    (OneHotEncoder(), ["site"]), remainder=StandardScaler()
)
model = make_pipeline(encoder, LogisticRegression()).fit(*draw_patients(5000))
X_cal, y_cal = draw_patients(25_000)
X_test, y_test = draw_patients(10_000)

# %%
# After the best overall calibration, the report passes.
before = SplineScaler(model).fit(X_cal, y_cal).predict_proba(X_test)
print(calibration_report(y_test, before))

# %%
# The search looks at who the patients are.
found = find_subgroups(y_test, before, X_test)
for group in found:
    print(
        f"{group.rule}: {group.observed:.0%} observed, {group.predicted:.0%} predicted"
    )

# %%
# The repair learns from the calibration rows alone. It is not told the rule.
after = SubgroupScaler(model).fit(X_cal, y_cal).predict_proba(X_test)
print("Groups left:", find_subgroups(y_test, after, X_test))

panels = {
    "All patients": np.ones(len(y_test), bool),
    found[0].rule: found[0].mask(X_test),
}
_, axes = plt.subplots(1, 2, figsize=(10, 5.6), layout="constrained")
for ax, (title, rows) in zip(axes, panels.items(), strict=True):
    for name, proba in ("SplineScaler", before), ("SubgroupScaler", after):
        ReliabilityDisplay.from_predictions(
            y_test[rows], proba[rows], n_bins=6, strategy="quantile", name=name, ax=ax
        )
    ax.set_title(title)
plt.show()
