"""Ticks for a diagram with a strip below it. Importing this imports matplotlib."""

from typing import Any

import numpy as np
from matplotlib.ticker import AutoLocator, LogLocator


class FrequencyLocator(AutoLocator):
    """The usual ticks, from 0 to 1 only. Below 0 is the strip of counts."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[np.abs(ticks - 0.5) < 0.5 + 1e-12]


class LogFrequencyLocator(LogLocator):
    """A handful of round ticks on a log axis, none of them below `baseline`."""

    def __init__(self, baseline: float) -> None:
        super().__init__(numticks=7)
        self.baseline = baseline

    def tick_values(self, vmin: float, vmax: float) -> Any:
        vmin = min(max(vmin, self.baseline), vmax / 2)
        decades = np.log10(vmax / vmin)
        self.set_params(
            subs=(1, 2, 5) if decades < 2 else (1, 3) if decades < 3 else (1,)
        )
        ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[ticks >= vmin]
