"""Every acknowledged story, until delivery has committed it."""

import shutil
import sqlite3
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from lstc.data.story import Story, digest, identity
from lstc.data.value import pack, unpack
from trevi.protocol.delivery import Header
from trevi.protocol.parser import ParkedStory
from trevi.servers.database import path_of, shrink
from trevi.servers.parser.queue import Ticket

MIGRATIONS = (
    """
    CREATE TABLE journal (
        stamp INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL UNIQUE,
        source TEXT NOT NULL,
        id TEXT NOT NULL,
        version TEXT,
        embargo TEXT,
        urgent INTEGER NOT NULL,
        parked_for TEXT,
        story BLOB NOT NULL
    );
    CREATE INDEX versions ON journal (source, id);
    CREATE INDEX parked ON journal (stamp) WHERE parked_for IS NOT NULL
    """,
)
_TICKET = "stamp, source, id, length(story), urgent"
_Row = tuple[int, str, str, int, int]
_PARKED_A_PAGE = 1_000


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db, self.path = database, path_of(database)
        (self._last_stamp,) = database.execute(
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence"
        ).fetchone()

    def append(self, stories: Iterable[Story]) -> list[Ticket]:
        """Commit the stories together, and return tickets for those that were not here."""
        rows: list[_Row] = []
        with self._db:
            for story in stories:
                embargo = story.embargo.isoformat() if story.embargo else None
                header = *identity(story), story.version, embargo, story.status != "usable"
                rows += self._db.execute(
                    "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?) "
                    f"ON CONFLICT (digest) DO NOTHING RETURNING {_TICKET}",
                    (self._next_stamp(), digest(story), *header, pack(story)),
                )
        return _tickets(rows)

    def pending(self) -> list[Ticket]:
        return _tickets(self._db.execute(f"SELECT {_TICKET} FROM journal WHERE parked_for IS NULL"))

    def story(self, stamp: int) -> Story:
        (packed,) = self._db.execute(
            "SELECT story FROM journal WHERE stamp = ?", (stamp,)
        ).fetchone()
        return unpack(Story, packed)

    def overtaken(self, ticket: Ticket) -> list[Header]:
        rows = self._db.execute(
            "SELECT stamp, version, embargo FROM journal "
            "WHERE source = ? AND id = ? AND stamp != ?3 AND (stamp < ?3 OR embargo > ?) "
            "ORDER BY stamp",
            (*ticket.identity, ticket.stamp, _now()),
        )
        return [Header(stamp=stamp, version=version, embargo=end) for stamp, version, end in rows]

    def is_clear(self, story: tuple[str, str]) -> bool:
        query = "SELECT 1 FROM journal WHERE source = ? AND id = ? AND (urgent OR embargo > ?)"
        return self._db.execute(query, (*story, _now())).fetchone() is None

    def park_embargoed(self, held: Iterable[Story], since: str, reason: str) -> int:
        """Park these stories, and those already here that were under embargo at that time."""
        query = (
            "UPDATE journal SET parked_for = ? "
            "WHERE NOT urgent AND parked_for IS NULL AND (embargo > ? OR stamp > ?)"
        )
        last = self._last_stamp
        self.append(held)
        with self._db:
            return self._db.execute(query, (reason, since, last)).rowcount

    def remove(self, stamps: Iterable[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM journal WHERE stamp = ?", zip(stamps))

    def park(self, stamp: int, reason: str) -> None:
        with self._db:
            self._db.execute("UPDATE journal SET parked_for = ? WHERE stamp = ?", (reason, stamp))

    def unpark(self, story_id: str | None) -> list[Ticket]:
        with self._db:
            rows = self._db.execute(
                "UPDATE journal SET parked_for = NULL "
                f"WHERE parked_for IS NOT NULL AND id = coalesce(?, id) RETURNING {_TICKET}",
                (story_id,),
            ).fetchall()
        return _tickets(rows)

    def parked(self, after: int) -> list[ParkedStory]:
        rows = self._db.execute(
            "SELECT stamp, source, id, parked_for FROM journal "
            "WHERE parked_for IS NOT NULL AND stamp > ? ORDER BY stamp LIMIT ?",
            (after, _PARKED_A_PAGE),
        )
        return [ParkedStory(stamp=s, source=src, id=i, reason=why) for s, src, i, why in rows]

    def count_parked(self) -> int:
        query = "SELECT count(*) FROM journal WHERE parked_for IS NOT NULL"
        return int(self._db.execute(query).fetchone()[0])

    def shrink(self) -> None:
        shrink(self._db)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path).free

    def _next_stamp(self) -> int:
        # Microseconds, so that stamps keep rising even if the journal is lost or restored.
        self._last_stamp = max(self._last_stamp + 1, time.time_ns() // 1_000)
        return int(self._last_stamp)


def _now() -> str:
    """Times in UTC compare as text."""
    return datetime.now(UTC).isoformat()


def _tickets(rows: Iterable[_Row]) -> list[Ticket]:
    return [
        Ticket(stamp, (source, story_id), size, bool(urgent))
        for stamp, source, story_id, size, urgent in sorted(rows)
    ]
