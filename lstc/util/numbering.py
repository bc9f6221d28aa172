"""Whole numbers for words and other keys, and tables that have a row for each number."""

import threading
from collections.abc import Iterable
from itertools import islice, repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lstc.util.arrays import Integers

K = TypeVar("K")


class Numbering(dict[K, int]):
    """`numbering[key]` counts from zero, in the order in which keys are first asked for."""

    def __init__(self, keys: Iterable[K] = ()) -> None:
        self.listed: list[K] = []
        """The key of each number."""
        self._lock = threading.Lock()
        self.numbers(keys)

    def __missing__(self, key: K) -> int:
        return int(self.numbers([key])[0])

    def numbers(self, keys: Iterable[K]) -> Integers:
        with self._lock:
            # A new key gets the number of keys before it.
            found = np.fromiter(map(self.setdefault, keys, map(len, repeat(self))), np.int64)
            self.listed += reversed(list(islice(reversed(self), len(self) - len(self.listed))))
        return found


def with_room(table: NDArray[Any], rows: int, blank: object = 0) -> NDArray[Any]:
    """The table if it has so many rows, or else a longer copy whose new rows are blank."""
    if rows <= len(table):
        return table
    grown = np.zeros((rows * 2, *table.shape[1:]), table.dtype)  # Untouched, it takes no memory.
    if blank:
        grown[len(table) :] = blank
    grown[: len(table)] = table
    return grown
