"""Build something in memory from the store, in slices, so that pulls are answered meanwhile."""

import gc
import time
from collections.abc import Callable

from trevi.protocol.steps import Steps

_SLICE_S = 0.05


class Loading:
    def __init__(self, load: Callable[[], Steps[None]]) -> None:
        self._load = load
        self._left: Steps[None] | None = load()

    def restart(self) -> None:
        self._left = self._load()

    def some(self) -> bool:
        """Whether more is left."""
        if self._left is None:
            return False
        end = time.thread_time() + _SLICE_S
        try:
            for _ in self._left:
                if time.thread_time() > end:
                    gc.freeze()  # Or each full collection would walk all that is loaded.
                    return True
        except BaseException:
            self.restart()  # No event may be released by half of it.
            raise
        self._left = None
        return False

    def steps(self) -> Steps[None]:
        while self.some():
            yield
