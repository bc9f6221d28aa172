"""Batches that grow under load and never wait when the input is slow."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

STORIES_AT_ONCE = 1_000
"""Enough to keep every core analysing, and few enough to stream an archive."""


def ready_batches(items: Iterable[T], limit: int) -> Iterator[list[T]]:
    """Yield whatever has been read so far, up to `limit`; a thread reads ahead by that much."""
    ahead: queue.Queue[tuple[T] | BaseException] = queue.Queue(limit)

    def read() -> None:
        try:
            for item in items:
                ahead.put((item,))
            ahead.put(StopIteration())
        except BaseException as error:
            ahead.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: list[T] = []
    while isinstance(arrival := ahead.get(), tuple):
        batch += arrival
        if len(batch) == limit or ahead.empty():
            yield batch
            batch = []
    if batch:
        yield batch
    if not isinstance(arrival, StopIteration):
        raise arrival
