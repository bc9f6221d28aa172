"""Batches that grow under load and never wait when the input is slow."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")
Answer = TypeVar("Answer")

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


class Batcher(Generic[T, Answer]):
    """Turns the questions of many threads into few calls.

    `call` answers the first of the questions that it is given, at least one, in order.
    """

    def __init__(self, call: Callable[[list[T]], Sequence[Answer]], limit: int) -> None:
        self._call, self._limit = call, limit
        self._asked: queue.SimpleQueue[tuple[T, Future[Answer]]] = queue.SimpleQueue()
        threading.Thread(target=self._answer, daemon=True).start()

    def ask(self, question: T) -> Answer:
        answer = Future[Answer]()
        self._asked.put((question, answer))
        return answer.result()

    def _answer(self) -> None:
        for batch in ready_batches(iter(self._asked.get, None), self._limit):
            try:
                while batch:
                    for answer in self._call([question for question, _ in batch]):
                        batch.pop(0)[1].set_result(answer)
            except Exception as error:
                for _, unanswered in batch:
                    unanswered.set_exception(error)
