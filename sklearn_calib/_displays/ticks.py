"""Ticks for a diagram with a strip below it. Importing this imports matplotlib."""

from collections.abc import Sequence

from matplotlib.ticker import AutoLocator


class FrequencyLocator(AutoLocator):
    """The usual ticks, less those below 0, where the strip of counts is."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        return [tick for tick in super().tick_values(vmin, vmax) if tick > -1e-12]
