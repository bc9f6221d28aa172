"""Follow the delivery server's log, and keep the desk's index up to date."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable

from trevi.desk.indexing import Indexer
from trevi.protocol.delivery import Pull, Subscribe
from trevi.protocol.errors import RefusedError, TreviError
from trevi.protocol.proxy import Servers
from trevi.protocol.retry import repeat
from trevi.servers.checksums import DamagedRowError

_log = logging.getLogger(__name__)
_PAGE = 200
_WAIT_S = 2
_OUTAGES = (TreviError, sqlite3.OperationalError)
# On a busy wire, this turns many small pulls and commits into a few.
_GATHER_S = 0.1


class Follower:
    """The index holds its own cursor, so the two cannot part."""

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._moved = threading.Condition()
        self._must_start_over = False
        self.seq = 0
        self.trouble: str | None = None

    def rebuild(self) -> None:
        self._must_start_over = True

    def wait_for(self, seq: int, timeout: float) -> None:
        with self._moved:
            self._moved.wait_for(lambda: self.seq >= seq, timeout)

    def run(self, indexer: Indexer, stopping: Callable[[], bool]) -> None:
        def follow() -> None:
            try:
                self.step(indexer, _WAIT_S)
            except _OUTAGES as error:
                self.trouble = str(error)
                raise
            self.trouble = None

        self.seq = indexer.position().seq
        repeat(follow, _OUTAGES, stopping)
        indexer.finish()

    def step(self, indexer: Indexer, wait: float) -> None:
        try:
            self._step(indexer, wait)
        except DamagedRowError as error:
            _log.error("A row of the index is damaged: %s.", error)
            self.rebuild()

    def _step(self, indexer: Indexer, wait: float) -> None:
        if self._must_start_over or not indexer.position().log:
            indexer.start_over(self._servers.call(Subscribe(from_start=True)).cursor.log)
            self._must_start_over, self.seq = False, 0
            _log.info("Building the index from the start of the archive.")
        if indexer.file_older_stories():
            wait = 0
        try:
            page = self._servers.call(Pull(cursor=indexer.position(), limit=_PAGE, wait=wait))
        except RefusedError as refusal:
            if refusal.code != "stale_cursor":
                raise
            self.rebuild()  # The servers were restored from a backup.
            return
        indexer.take(page)
        with self._moved:
            self.seq = page.cursor.seq
            self._moved.notify_all()
        if not page.more:
            indexer.purge()
        if wait and page.events and not page.more:
            time.sleep(_GATHER_S)
