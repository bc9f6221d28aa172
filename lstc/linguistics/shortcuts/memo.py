"""The cache that the shortcuts share a policy for."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

MAX_ENTRIES = 30_000


class Memo(dict[K, V]):
    """A dict that starts afresh when full: a hit costs nothing, and common words soon return."""

    def make_room(self) -> None:
        """Call between batches, so that nothing vanishes from under the batch that needs it."""
        if len(self) > MAX_ENTRIES:
            self.clear()
