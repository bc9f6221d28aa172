"""Every acknowledged story, until delivery has committed it."""

import contextlib
import math
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from lstc.data.story import Story, digest, identity, rules_of
from lstc.errors import StoryError
from trevi.protocol.delivery import Header
from trevi.protocol.parser import ParkedStory
from trevi.servers.checksums import DamagedRowError, is_sound, seal, unseal
from trevi.servers.kills import without_quotes
from trevi.servers.parser.queue import Ticket
from trevi.servers.storage.database import MAX_KEY_BYTES, Database, can_index_ids, execute_batch
from trevi.servers.storage.paging import rows_after

DAMAGED = "its row in the journal is damaged; feed it again"
_TICKET = "stamp, source, id, length(story), urgent"
_Row = tuple[int, str, str, int, int]
_PARKED_A_PAGE = 1_000
_WAL_KEEPS_TEXT_S = 10
_APPEND = f"""
    INSERT INTO journal (stamp, digest, source, id, version, embargo, urgent, story, received)
    VALUES {{rows}} ON CONFLICT (digest) DO UPDATE SET story = excluded.story, parked_for = NULL
    WHERE journal.parked_for = '{DAMAGED}' RETURNING {_TICKET}
"""
_OTHER_VERSIONS = """
    SELECT own, stamp, version, embargo FROM wanted CROSS JOIN journal
    WHERE source = its_source AND id = its_id
"""
# Each half has an index, so a story with very many versions stays cheap.
_OVERTAKEN = f"""
    WITH wanted (own, its_source, its_id, moment) AS (VALUES {{rows}})
    {_OTHER_VERSIONS} AND stamp < own
    UNION ALL {_OTHER_VERSIONS} AND embargo > moment AND stamp > own ORDER BY 2
"""


class JournalEntry(NamedTuple):
    """A story as its row holds it. Making one needs no transaction."""

    digest: str
    source: str
    id: str
    version: str | None
    embargo: str | None
    urgent: bool
    story: bytes

    @classmethod
    def of(cls, story: Story) -> "JournalEntry":
        embargo = story.embargo.isoformat() if story.embargo else None
        urgent = story.status != "usable"
        return cls(digest(story), *identity(story), story.version, embargo, urgent, seal(story))


class Journalled(NamedTuple):
    story: Story | None
    """None if its row is damaged."""
    received: datetime


class Journal:
    def __init__(self, database: Database) -> None:
        self._db = self.database = database
        database.prepare_for_stories()
        self._empty_wal_at = 0.0  # After a crash, it may hold killed text.
        self._clock_offset = time.time() - time.monotonic()
        (self._last_stamp,) = database.execute("SELECT stamp FROM last_stamp").fetchone()

    def now(self) -> float:
        """The time that stamps are read from. It does not jump when the clock is set."""
        return self._clock_offset + time.monotonic()

    def append(self, entries: Iterable[JournalEntry]) -> list[Ticket]:
        """Commit them together, and return tickets for those that were not here, or damaged."""
        distinct: dict[str, JournalEntry] = {}  # PostgreSQL's upsert takes no key twice.
        for entry in entries:
            distinct.setdefault(entry.digest, entry)
        if not distinct:
            return []
        rows = [(self._next_stamp(), *entry, time.time()) for entry in distinct.values()]
        with self._db:
            self._db.execute("UPDATE last_stamp SET stamp = ?", (self._last_stamp,))
            return _tickets(execute_batch(self._db, _APPEND, rows))

    def pending(self) -> list[Ticket]:
        return _tickets(self._db.execute(f"SELECT {_TICKET} FROM journal WHERE parked_for IS NULL"))

    def read(self, stamps: Iterable[int]) -> dict[int, Journalled]:
        """By stamp. One that its kill has erased is left out."""
        query = "SELECT stamp, story, received FROM journal WHERE stamp IN ({rows})"
        return {
            stamp: Journalled(self._unsealed(stored), _received(stamp, seconds))
            for stamp, stored, seconds in execute_batch(self._db, query, zip(stamps))
        }

    def overtaken(self, tickets: Iterable[Ticket]) -> dict[int, list[Header]]:
        """By stamp, where there are any: a story's earlier versions, and its embargoed ones."""
        # A clock that has jumped ahead hides no embargo.
        surely = _as_text(min(time.time(), self.now()))
        wanted = [(ticket.stamp, *ticket.identity, surely) for ticket in tickets]
        headers: dict[int, list[Header]] = {}
        for own, *row in execute_batch(self._db, _OVERTAKEN, wanted):
            headers.setdefault(own, []).append(self._header(*row))
        return headers

    def is_clear(self, story: tuple[str, str]) -> bool:
        query = "SELECT 1 FROM journal WHERE source = ? AND id = ? AND (urgent OR embargo > ?)"
        return self._db.execute(query, (*story, _as_text(time.time()))).fetchone() is None

    def park_embargoed(self, held: Iterable[Story], since: str, reason: str) -> int:
        """Park these stories, and those already here that were under embargo at that time."""
        query = (
            "UPDATE journal SET parked_for = ? "
            "WHERE NOT urgent AND parked_for IS NULL AND (embargo > ? OR stamp > ?)"
        )
        last = self._last_stamp
        self.append(map(JournalEntry.of, held))
        with self._db:
            return self._db.execute(query, (reason, since, last)).rowcount

    def remove(self, tickets: Collection[Ticket]) -> None:
        """They are delivered. A kill takes its story's queued and parked versions with it."""
        with self._db:
            for ticket in tickets:
                if ticket.urgent:
                    self._erase_killed_by(ticket)
            query = "DELETE FROM journal WHERE stamp IN ({rows}) RETURNING stamp"
            execute_batch(self._db, query, ((ticket.stamp,) for ticket in tickets))
        # Any of them may be a story that was fed again after its kill.
        self._empty_wal_at = min(self._empty_wal_at, time.monotonic() + _WAL_KEEPS_TEXT_S)

    def tidy(self) -> None:
        self._db.shrink()
        if time.monotonic() >= self._empty_wal_at and self._db.empty_wal():
            self._empty_wal_at = math.inf

    def park(self, stamp: int, reason: str) -> None:
        with self._db:
            self._db.execute("UPDATE journal SET parked_for = ? WHERE stamp = ?", (reason, stamp))

    def unpark(self, story_id: str | None, source: str | None) -> list[Ticket]:
        with self._db:
            rows = self._db.execute(
                "UPDATE journal SET parked_for = NULL WHERE parked_for IS NOT NULL "
                f"AND id = coalesce(?, id) AND source = coalesce(?, source) RETURNING {_TICKET}",
                (story_id, source),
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

    def free_bytes(self) -> float:
        """PostgreSQL does not say how much room its disk has."""
        return shutil.disk_usage(self._db.file).free if self._db.file else math.inf

    def _story(self, stamp: int) -> Story | None:
        found = self.read([stamp])
        return found[stamp].story if found else None

    def _unsealed(self, stored: object) -> Story | None:
        try:
            story = unseal(Story, stored)
        except DamagedRowError:
            return None
        return without_quotes(story, self._versions(story)) if story.status == "canceled" else story

    def _versions(self, story: Story) -> Iterator[Story]:
        """The latest few."""
        query = (
            "SELECT story FROM journal WHERE source = ? AND id = ? AND NOT urgent "
            "ORDER BY stamp DESC LIMIT 3"
        )
        for (stored,) in self._db.execute(query, identity(story)).fetchall():
            with contextlib.suppress(DamagedRowError):  # It is reported in its own turn.
                yield unseal(Story, stored)

    def _header(self, stamp: int, version: str | None, embargo: str | None) -> Header:
        try:
            return Header(stamp=stamp, version=version, embargo=embargo)
        except ValidationError:  # Those columns are damaged, and the story says the same.
            if story := self._story(stamp):
                return Header(stamp=stamp, version=story.version, embargo=story.embargo)
            return Header(stamp=stamp)

    def _erase_killed_by(self, notice: Ticket) -> None:
        if (kill := self._story(notice.stamp)) and kill.status == "canceled":
            # A tombstone spares newer entries. Their versions are times, which sort as text.
            self._db.execute(
                "DELETE FROM journal WHERE source = ? AND id = ? "
                "AND NOT urgent AND (? OR version <= ?)",
                (*notice.identity, not rules_of(kill).revocable, kill.version),
            )
            self._empty_wal_at = 0

    def _next_stamp(self) -> int:
        # Microseconds, so that stamps keep rising even if the journal is lost or restored.
        self._last_stamp = max(self._last_stamp + 1, int(self.now() * 10**6))
        return int(self._last_stamp)


def check_ids(story: Story, database: Database) -> None:
    """One that did not fit would stop a whole batch in delivery."""
    if not can_index_ids(database, story):
        raise StoryError(
            f"its source and id together are over {MAX_KEY_BYTES:,} bytes, "
            "which PostgreSQL cannot index; shorten them"
        )


def stored_stories(database: Database) -> Iterator[tuple[str, object]]:
    """The id and the sealed story of every row."""
    database.prepare_for_stories()
    query = "SELECT stamp, id, story FROM journal WHERE stamp > ? ORDER BY stamp"
    return (row[1:] for row in rows_after(database, query, -1))


def damaged_rows(database: Database) -> Iterator[str]:
    """Read every row, and describe each that is damaged."""
    for story_id, stored in stored_stories(database):
        if not is_sound(Story, stored):
            yield f"The story {story_id!r:.100} is damaged in the journal; feed it again."


def _received(stamp: int, seconds: float) -> datetime:
    """For a row that does not say, its stamp is near enough."""
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(stamp / 10**6, UTC)


def _as_text(seconds: float) -> str:
    """Times in UTC compare as text."""
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _tickets(rows: Iterable[_Row]) -> list[Ticket]:
    return [
        Ticket(stamp, (source, story_id), size, bool(urgent))
        for stamp, source, story_id, size, urgent in sorted(rows)
    ]
