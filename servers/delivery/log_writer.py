"""Append events to the log: group them, route them and store them, a batch at a time."""

from collections.abc import Sequence

from trevi.servers.delivery.grouper import Grouper
from trevi.servers.delivery.new_event import NewEvent
from trevi.servers.delivery.routing.dead_letters import DeadLetters
from trevi.servers.delivery.routing.log_reader import LogReader
from trevi.servers.delivery.routing.router import Router
from trevi.servers.storage.database import Database, execute_batch


class LogWriter:
    """It commits nothing. Numbers come from the log itself, so a rollback leaves no hole."""

    def __init__(
        self, database: Database, grouper: Grouper, router: Router, reader: LogReader
    ) -> None:
        self._db, self._grouper, self._router, self._reader = database, grouper, router, reader
        self.changes = 0
        """It rises whenever a waiting pull should look again."""

    def next_seq(self) -> int:
        return self._reader.read_tail() + 1  # Not the cached one, which a transaction may pass.

    def append(self, events: Sequence[NewEvent], now: float) -> None:
        if not events:
            return
        self.changes += 1
        self._reader.tail.cache_clear()
        events = self._grouper.group(events, now)
        self._router.route(events)
        DeadLetters(self._db).superseded(it.story for it in events if not it.is_first)
        rows = ((it.seq, it.story, now, it.result.status, it.sealed_tags()) for it in events)
        execute_batch(self._db, "INSERT INTO events VALUES {rows}", rows)
        sealed = {it.seq: it.sealed() for it in events}
        execute_batch(self._db, "INSERT INTO results VALUES {rows}", sealed.items())
        size = sum(len(sealed[it.seq]) for it in events if it.result.status == "usable")
        self._db.execute("UPDATE log SET size = size + ?", (size,))
