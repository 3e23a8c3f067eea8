"""Ticks for a diagram with a strip below it. Importing this imports matplotlib."""

from typing import Any

import numpy as np
from matplotlib.ticker import AutoLocator


class FrequencyLocator(AutoLocator):
    """The usual ticks, less those below 0, where the strip of counts is."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[ticks > -1e-12]
