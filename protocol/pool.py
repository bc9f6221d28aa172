"""A thread-safe pool of connections."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, Protocol, TypeVar


class Connection(Protocol):
    def close(self) -> object: ...


K = TypeVar("K")
C = TypeVar("C", bound=Connection)


class Pool(Generic[K, C]):
    """It opens a connection whenever none is idle, so a borrower never waits for another."""

    def __init__(self, connect: Callable[[K], C]) -> None:
        self._connect, self._lock = connect, threading.Lock()
        self._idle: dict[K, list[tuple[C, float]]] = {}

    @contextlib.contextmanager
    def borrow(self, key: K) -> Iterator[C]:
        """A connection that was in use during an error is closed, since its state is unknown."""
        with self._lock:
            connection = self._idle[key].pop()[0] if self._idle.get(key) else None
        connection = connection or self._connect(key)
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        with self._lock:
            self._idle.setdefault(key, []).append((connection, time.monotonic()))

    def close(self, idle_for_s: float = 0) -> None:
        """Close the idle connections. The pool can still be used."""
        unused_since = time.monotonic() - idle_for_s
        with self._lock:
            for key, idle in list(self._idle.items()):
                while idle and idle[0][1] <= unused_since:
                    idle.pop(0)[0].close()
                if not idle:
                    del self._idle[key]
