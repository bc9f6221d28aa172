"""A bounded cache for functions that are called for every token."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """`memo[key]` is `make(key)`. It empties when full, so a hit is only a dict's look-up.

    `functools.lru_cache` relinks a list at every hit, which costs several times as much.
    """

    def __init__(self, make: Callable[[K], V], limit: int) -> None:
        self._make, self._limit = make, limit

    def __missing__(self, key: K) -> V:
        if len(self) >= self._limit:
            self.clear()
        made = self[key] = self._make(key)
        return made
