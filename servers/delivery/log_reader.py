"""Read the log through a subscriber's filter, in steps, so that a replay holds up nobody."""

import functools
import sqlite3
import time
from dataclasses import dataclass, field

from lstc.data.result import Result
from lstc.data.value import pack, unpack
from trevi.protocol.delivery import Filter
from trevi.protocol.steps import Steps
from trevi.servers.delivery.damage import DamageReports
from trevi.servers.delivery.matching import Matcher, Tags
from trevi.servers.delivery.retention import gap
from trevi.servers.stored import DamagedRowError, seal, unseal

_MAX_SCANNED = 2_000
_MAX_PAGE_BYTES = 2**20
_MAX_PAGE_S = 1.0  # Well within a client's patience, however many replays share the server.
_FILTERS_KEPT = 256
_LONG_STORIES_KEPT = 1_000
_LONG_STORY_VERSIONS = 4


@dataclass(slots=True)
class _Search:
    """A filter, and how far it has got through the versions of stories that have many."""

    matcher: Matcher
    progress: dict[int, tuple[int, bool]] = field(default_factory=dict)
    """By story: the last seq that was tried, and whether that one matched."""


class LogReader:
    """Between two steps, stories may be killed and retention may move on."""

    def __init__(self, database: sqlite3.Connection, damage: DamageReports) -> None:
        self._db, self._damage = database, damage
        self._search = functools.lru_cache(_FILTERS_KEPT)(
            lambda packed: _Search(Matcher(unpack(Filter, packed)))
        )

    def horizon(self) -> int:
        return int(self._db.execute("SELECT horizon FROM log").fetchone()[0])

    def read(self, after: int, wanted: Filter, limit: int) -> Steps[tuple[list[Result], int]]:
        """The next events that pass, and the last seq that was looked at."""
        search, end = self._search(pack(wanted)), time.monotonic() + _MAX_PAGE_S
        events: list[Result] = []
        size = 0
        for _ in range(_MAX_SCANNED):
            horizon = self.horizon()
            if (row := self._next(after, horizon)) is None:
                if after < horizon and not events:
                    return [gap(horizon)], horizon
                break
            seq, story, status = row
            if not self.is_withdrawn(seq) and (yield from self._passes(search, story, seq, status)):
                if status == "usable" and seq <= self.horizon():
                    continue
                events.append(self.event(seq))
                size += self._size(seq)
            after = seq
            if len(events) == limit or size > _MAX_PAGE_BYTES or time.monotonic() > end:
                break
            yield
        return [event for event in events if not self.is_withdrawn(event.seq)], after

    def is_withdrawn(self, seq: int) -> bool:
        """Text that was later killed or withheld is never shown again."""
        query = (
            "SELECT 1 FROM events AS it WHERE seq = ? AND status = 'usable' AND EXISTS ("
            "SELECT 1 FROM events WHERE story = it.story AND seq > it.seq AND status != 'usable')"
        )
        return self._db.execute(query, (seq,)).fetchone() is not None

    def event(self, seq: int) -> Result:
        """A gap stands in for a story that is lost. A kill or withhold is made again."""
        story, status, source, story_id, stored = self._db.execute(
            "SELECT story, events.status, source, id, result FROM events "
            "LEFT JOIN stories USING (story) LEFT JOIN results USING (seq) WHERE seq = ?",
            (seq,),
        ).fetchone()
        if status == "usable" and seq <= self.horizon():
            return gap(seq)
        later = "SELECT 1 FROM events WHERE story = ? AND seq > ?"
        if stored is not None or not self._db.execute(later, (story, seq)).fetchone():
            with self._db:
                if result := self._damage.read(Result, stored, "result", seq, story):
                    return result.model_copy(update={"seq": seq})
        if status in ("canceled", "withheld"):
            event = "kill" if status == "canceled" else "update"
            return Result(id=story_id, source=source or None, status=status, event=event, seq=seq)
        reason = f"Event {seq} was damaged in the archive, and cannot be sent."
        return gap(seq).model_copy(update={"reason": reason})

    def _size(self, seq: int) -> int:
        query = "SELECT total(length(result)) FROM results WHERE seq = ?"
        return int(self._db.execute(query, (seq,)).fetchone()[0])

    def _next(self, after: int, horizon: int) -> tuple[int, int, str] | None:
        """Of what retention has passed, only kills and withholds are left."""
        notices = "AND status != 'usable' AND seq < :horizon" if after < horizon else ""
        row: tuple[int, int, str] | None = self._db.execute(
            f"SELECT seq, story, status FROM events WHERE seq > :after {notices} "
            "ORDER BY seq LIMIT 1",
            {"after": after, "horizon": horizon},
        ).fetchone()
        return row

    def _passes(self, search: _Search, story: int, seq: int, status: str) -> Steps[bool]:
        """Whether any version so far matches: who got a story gets its updates and its kill."""
        if search.matcher.passes_all:
            return True
        query = (
            "SELECT seq, tags FROM events "
            "WHERE story = ? AND seq > ? AND seq <= ? AND status = 'usable' ORDER BY seq LIMIT 1"
        )
        (tried, matched), count = search.progress.get(story, (0, False)), 0
        while not matched and (row := self._db.execute(query, (story, tried, seq)).fetchone()):
            tried, count = row[0], count + 1
            tags = self._tags(story, *row)
            matched = tags is None or search.matcher.passes([tags])
            if count >= _LONG_STORY_VERSIONS or story in search.progress:
                search.progress.pop(story, None)
                search.progress[story] = tried, matched
                if len(search.progress) > _LONG_STORIES_KEPT:
                    del search.progress[next(iter(search.progress))]
            yield
        if matched and tried <= seq:
            return True
        is_only_notice = (
            status != "usable" and not self._db.execute(query, (story, 0, seq)).fetchone()
        )
        return is_only_notice and search.matcher.passes([])

    def _tags(self, story: int, seq: int, stored: object) -> Tags | None:
        """None if they are lost: to send too much is better than to lose a story or its kill."""
        with self._db:
            if tags := self._damage.read(Tags, stored, "tags", seq, story):
                return tags
        row = self._db.execute("SELECT result FROM results WHERE seq = ?", (seq,)).fetchone()
        try:
            tags = Tags.of(unseal(Result, row and row[0]))
        except DamagedRowError:
            return None
        with self._db:
            self._db.execute("UPDATE events SET tags = ? WHERE seq = ?", (seal(tags), seq))
        return tags
