"""Give stored state a format number, and upgrade older state as it is opened."""

from typing import Any

from . import from_1

#: Raise this when a released field changes its name or its meaning, and add an upgrade.
#: A constant that a fitted map reads is part of the format too.
FORMAT = 2

#: For each older format, the functions that bring state to the next.
_UPGRADES = {1: from_1.UPGRADES}


class Stored:
    """Base of everything that users may pickle."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        # The first format had no number.
        written = state.pop("_format", 1)
        if written > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {written}, by a "
                f"newer sklearn_calib. This one reads formats up to {FORMAT}: upgrade "
                "it."
            )
        for number in range(written, FORMAT):
            for cls in type(self).__mro__:
                if upgrade := _UPGRADES[number].get(cls.__name__):
                    state = upgrade(state)
        vars(self).update(state)
