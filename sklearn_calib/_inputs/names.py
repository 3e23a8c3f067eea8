"""Tell from the names of a frame's columns which class each is for.

A name may differ from its class in letter case, in punctuation, in the spelling of a
number or a boolean, and by a prefix or a suffix that all columns share.
"""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import product, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.libraries import ArrayLike, Integers
from .categories import show
from .frames import column_names

_PUNCTUATION = re.compile(r"[\W_]+")
_BOOLEANS = {"true": 1.0, "false": 0.0}


def order_by_name(names: list[str], classes: NDArray[Any]) -> Integers | None:
    """Return the position in `classes` of each column, if the names match them all."""
    spelled = [str(label) for label in classes.tolist()]
    order = _pair(names, spelled)
    if order is None and (inverse := _pair(spelled, names)) is not None:
        return np.argsort(inverse)
    return _pair(names, without_shared_words(spelled)) if order is None else order


def refuse_contradiction(names: list[str], classes: NDArray[Any], keyword: str) -> None:
    """Refuse to take a column for one class when it is named for another."""
    order = order_by_name(names, classes)
    if order is None:
        # Numbers prove nothing here: columns 1 to 3 may well be for the classes 0 to 2.
        position = {_loosely(str(label)): i for i, label in enumerate(classes.tolist())}
        words = map(_loosely, without_shared_words(names))
        order = np.array(
            [
                position.get(w, i) if isinstance(w, str) else i
                for i, w in enumerate(words)
            ]
        )
    if (order != np.arange(len(order))).any():
        raise ValueError(
            f"The columns are named {show(np.array(names))}, which contradicts taking "
            f"them as the classes {show(classes)}. Pass {keyword} in the order of the "
            "columns, reorder the columns, or pass a plain array."
        )


def classes_by_name(names: list[str], present: NDArray[Any]) -> NDArray[Any] | None:
    """Return a class for every column, if the names include all `present` labels."""
    stems = without_shared_words(names)
    keys = [_loosely(stem) for stem in stems]
    known = {_loosely(str(label)): label for label in present.tolist()}
    if not (len(known) == len(present) and known.keys() <= set(keys)):
        return None
    if len(set(keys)) < len(keys):
        return None
    if isinstance(present[0], str):
        return np.array(
            [known.get(k, stem) for k, stem in zip(keys, stems, strict=True)]
        )
    if all(isinstance(key, float) and key.is_integer() for key in keys):
        return np.array(keys).astype(np.int64)
    return None


def column_order(values: ArrayLike, wanted: list[str] | None) -> Integers | None:
    """Return the columns of a frame to take, so that their names are in order `wanted`.

    The result is None if they are in that order, or if the names do not tell.
    """
    names = column_names(values)
    if names is None or wanted is None or names == wanted or len(names) != len(wanted):
        return None
    stems = np.array(without_shared_words(names))
    order = order_by_name(wanted, np.array(names))
    order = order_by_name(wanted, stems) if order is None else order
    return None if order is None or (np.diff(order) > 0).all() else order


def _pair(affixed: list[str], bare: list[str]) -> Integers | None:
    """Find each of `affixed` among `bare`, cutting its ends as little as will do."""
    starts = range(len(_shared_start(affixed)) + 1)
    ends = range(len(_shared_start([name[::-1] for name in affixed])) + 1)
    spellings: tuple[Callable[[str], Hashable], ...] = (str, str.casefold, _loosely)
    positions = [{key(name): i for i, name in enumerate(bare)} for key in spellings]
    for start, end in sorted(product(starts, ends), key=sum):
        for key, position in zip(spellings, positions, strict=True):
            with suppress(KeyError):
                order = [position[key(n[start : len(n) - end])] for n in affixed]
                if len(set(order)) == len(bare):
                    return np.array(order)
    return None


def without_shared_words(names: list[str]) -> list[str]:
    """Cut a shared prefix and suffix, where punctuation sets them apart."""
    prefix = re.sub(r"[^\W_]*$", "", _shared_start(names))
    stems = [name[len(prefix) :] for name in names]
    suffix = re.sub(r"[^\W_]*$", "", _shared_start([stem[::-1] for stem in stems]))
    return [stem[: len(stem) - len(suffix)] for stem in stems]


def _shared_start(names: list[str]) -> str:
    pairs = zip(min(names), max(names), strict=False)
    return "".join(first for first, _ in takewhile(lambda p: p[0] == p[1], pairs))


def _loosely(name: str) -> str | float:
    """Return one spelling for all those of a word, a number or a boolean."""
    word = _PUNCTUATION.sub("", name.casefold())
    with suppress(ValueError):
        if np.isfinite(number := float(name)):
            return number
    return _BOOLEANS.get(word, word)
