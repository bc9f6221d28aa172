"""Read the log for a subscriber, in steps, so that a replay holds up nobody."""

import functools
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from lstc.data.result import Result
from lstc.data.value import pack, unpack
from trevi.protocol.delivery import Filter
from trevi.protocol.dispatch import Pending
from trevi.protocol.steps import Steps
from trevi.servers.delivery.damage import DamageReports
from trevi.servers.delivery.new_event import ready_to_send
from trevi.servers.delivery.retention import gap
from trevi.servers.delivery.routing.recipients import Recipients, Stretch
from trevi.servers.delivery.routing.repeats import is_repeat
from trevi.servers.delivery.routing.router import Router
from trevi.servers.delivery.routing.subscriptions import Selection
from trevi.servers.delivery.routing.version_search import VersionSearch
from trevi.servers.storage.database import Database, execute_batch

_MAX_SCANNED = 2_000
_MAX_PAGE_BYTES = 2**20
_MAX_PAGE_S = 1.0  # Well within a client's timeout, however many replays share the server.
_SEARCHES_KEPT = 256
_BYTES_A_MATCHED_TERM = 40
_ROWS_AT_ONCE = 128
_IS_WITHDRAWN = (
    "status = 'usable' AND EXISTS ("
    "SELECT 1 FROM events WHERE story = it.story AND seq > it.seq AND status != 'usable')"
)
_ROWS = (
    "SELECT seq, story, status, released_at, "
    f"coalesce((SELECT length(result) FROM results WHERE seq = it.seq), 0), {_IS_WITHDRAWN} "
    "FROM events AS it"
)

Former = Callable[[int, int], Iterable[tuple[Selection, int]]]
"""From a story and an event: what the reader wanted when it read earlier versions, and which."""


class PackedEvent(NamedTuple):
    seq: int
    released_at: float
    content: bytes
    """A result, as msgpack."""


class _Row(NamedTuple):
    """An event without its text. Retention's gap has only a seq."""

    seq: int
    story: int = 0
    status: str = ""
    released_at: float = 0
    size: int = 0
    is_withdrawn: bool = False


class LogReader:
    """Between two steps, stories may be killed and retention may move on."""

    def __init__(self, database: Database, damage: DamageReports, router: Router) -> None:
        self._db, self._damage, self._router = database, damage, router
        self._kept_search = functools.lru_cache(_SEARCHES_KEPT)(self._new_search)
        self.horizon = functools.cache(self._read_horizon)
        self.tail = functools.cache(self.read_tail)
        """Whoever moves either clears its cache, and does not call it until the commit is over."""

    def read_tail(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def reaches(self, seq: int) -> bool:
        """Only the database may say no: a server that has been replaced remembers an old tail."""
        return seq <= self.tail() or seq <= self.read_tail()

    def check(self, wanted: Selection) -> None:
        """Refuse a bad query."""
        if wanted.query is not None:
            self._search(wanted)

    def skip(self, after: int, wanted: Selection) -> int:
        """Pass over some of the events that the lists show not to be for this reader."""
        seqs, end = self._listed(after, wanted, limit=1)
        return seqs[0] - 1 if seqs else end

    def read(
        self, after: int, wanted: Selection, former: Former | None, limit: int
    ) -> Steps[tuple[list[PackedEvent], int]]:
        """The next events that pass, and the last seq that was looked at."""
        due = time.monotonic() + _MAX_PAGE_S
        rows, after = yield from self._scan(after, wanted, former, limit, _MAX_PAGE_BYTES)
        if rows and not rows[0].story:
            return [PackedEvent(after, self.released_at(after), pack(gap(after)))], after
        for at, row in enumerate(rows):
            if row.status == "usable" and row.seq <= self.horizon():  # The next pull has the gap.
                rows, after = rows[:at], row.seq - 1
                break
        events = self._packed(rows)
        if wanted.query is not None and (search := self._search(wanted)).reads_text:
            size = 0
            for at, event in enumerate(events):
                content = pack((yield from search.explained(unpack(Result, event.content))))
                events[at], size = event._replace(content=content), size + len(content)
                if at + 1 < len(events) and (size > _MAX_PAGE_BYTES or time.monotonic() > due):
                    events, after = events[: at + 1], event.seq
                    break
                yield
        withdrawn = self._withdrawn(it.seq for it in events)
        return [it for it in events if it.seq not in withdrawn], after

    def pending(
        self, after: int, wanted: Selection, former: Former | None, limit: int
    ) -> Steps[tuple[list[Pending], int]]:
        """The same, with only their numbers."""
        rows, after = yield from self._scan(after, wanted, former, limit, math.inf)
        return [Pending(seq=it.seq, story=it.story) for it in rows], after

    def released_at(self, seq: int) -> float:
        query = "SELECT released_at FROM events WHERE seq = ?"
        return float(self._db.execute(query, (seq,)).fetchone()[0])

    def story_of(self, seq: int) -> int:
        return int(self._db.execute("SELECT story FROM events WHERE seq = ?", (seq,)).fetchone()[0])

    def explained(self, seq: int, wanted: Selection) -> Steps[Result]:
        """The event, with `matched` for this reader's query."""
        if wanted.query is None:
            return self.event(seq)
        return (yield from self._search(wanted).explained(self.event(seq)))

    def is_withdrawn(self, seq: int) -> bool:
        """Text that was later killed or withheld is never shown again."""
        return bool(self._withdrawn([seq]))

    def is_left_out(self, event: Result) -> bool:
        """Retention's gap has the number of the last story that went, even one killed since."""
        return self.is_withdrawn(event.seq) and (event.event, event.seq) != ("gap", self.horizon())

    def outline(self, seq: int) -> Result:
        """The event or, once its text is gone or withdrawn, only which story it was of."""
        event = self.event(seq)
        if event.event != "gap" and not self.is_withdrawn(seq):
            return event
        source, story_id, first = self._db.execute(
            "SELECT source, id, (SELECT min(seq) FROM events WHERE story = it.story) "
            "FROM events AS it JOIN stories USING (story) WHERE seq = ?",
            (seq,),
        ).fetchone()
        kind = "story" if seq == first else "update"
        return event.model_copy(
            update={"id": story_id, "source": source or None, "event": kind, "title": ""}
        )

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

    def size(self, event: Result) -> int:
        query = "SELECT coalesce(sum(length(result)), 0) FROM results WHERE seq = ?"
        matched = sum(len(it.term) + _BYTES_A_MATCHED_TERM for it in event.matched or ())
        return int(self._db.execute(query, (event.seq,)).fetchone()[0]) + matched

    def _read_horizon(self) -> int:
        return int(self._db.execute("SELECT horizon FROM log").fetchone()[0])

    def _withdrawn(self, seqs: Iterable[int]) -> set[int]:
        query = f"SELECT seq FROM events AS it WHERE seq IN ({{rows}}) AND {_IS_WITHDRAWN}"
        return {seq for (seq,) in execute_batch(self._db, query, zip(seqs))}

    def _packed(self, rows: list[_Row]) -> list[PackedEvent]:
        query = "SELECT seq, result FROM results WHERE seq IN ({rows})"
        stored = dict(execute_batch(self._db, query, ((it.seq,) for it in rows)))
        return [
            PackedEvent(
                it.seq,
                it.released_at,
                ready_to_send(stored.get(it.seq)) or pack(self.event(it.seq)),
            )
            for it in rows
        ]

    def _scan(
        self, after: int, wanted: Selection, former: Former | None, limit: int, room: float
    ) -> Steps[tuple[list[_Row], int]]:
        """The events that pass, or else retention's gap, and how far it has read."""
        due, left, taken = time.monotonic() + _MAX_PAGE_S, _MAX_SCANNED, list[_Row]()
        takes_all = wanted.passes_all() and not wanted.skip
        while left > 0 and time.monotonic() < due:
            horizon = self.horizon()
            rows, end = self._next(after, wanted, min(left, limit, _ROWS_AT_ONCE))
            if end == after:
                if after < horizon and not taken:
                    return [_Row(horizon)], horizon
                break
            lists = self._lists(wanted, (it.seq for it in rows))
            for row in rows:
                is_taken = not row.is_withdrawn and (
                    takes_all or (yield from self._is_for(wanted, former, row, lists))
                )
                if self.horizon() != horizon and row.seq <= self.horizon():
                    break  # Retention has passed it since it was read.
                after = row.seq
                if is_taken:
                    taken.append(row)
                    room -= row.size
                if len(taken) == limit or room < 0 or time.monotonic() > due:
                    return taken, after
                if not takes_all:
                    yield
            else:
                after = end
            left -= len(rows) or 1
            yield
        return taken, after

    def _listed(self, after: int, wanted: Selection, limit: int) -> Stretch:
        """It ends where it starts if no list covers what comes next."""
        is_listed = wanted.number and not wanted.passes_all()
        if not is_listed or not max(wanted.listed_after, self.horizon()) <= after < self.tail():
            return Stretch([], after)
        return self._router.lists.ahead(
            wanted.number, wanted.listed_after, after, self.tail(), limit
        )

    def _lists(self, wanted: Selection, seqs: Iterable[int]) -> dict[int, Recipients]:
        """Those that can name this reader."""
        if not wanted.number or wanted.passes_all():
            return {}
        return self._router.lists.get(seq for seq in seqs if seq > wanted.listed_after)

    def _next(self, after: int, wanted: Selection, limit: int) -> tuple[list[_Row], int]:
        """The next events that may pass, and the seq up to which there are no others."""
        if after >= self.tail():
            return [], after
        seqs, end = self._listed(after, wanted, limit)
        if end > after:
            found = execute_batch(self._db, _ROWS + " WHERE seq IN ({rows})", zip(seqs))
            return sorted(map(_Row._make, found)), end
        # Of what retention has passed, only kills and withholds are left.
        notices = "AND status != 'usable' AND seq < :horizon" if after < self.horizon() else ""
        found = self._db.execute(
            f"{_ROWS} WHERE seq > :after {notices} ORDER BY seq LIMIT :limit",
            {"after": after, "horizon": self.horizon(), "limit": limit},
        ).fetchall()
        return list(map(_Row._make, found)), found[-1][0] if found else after

    def _is_for(
        self, wanted: Selection, former: Former | None, row: _Row, lists: dict[int, Recipients]
    ) -> Steps[bool]:
        """Whoever got a story gets its updates and its kill, even with another query since."""
        seq, story, status = row[:3]
        if (yield from self._passes(wanted, story, seq, status != "usable", lists)):
            # What retention has removed may have gone before this reader came to it.
            repeats = wanted.repeats(max(wanted.since, self.horizon()))
            passes = functools.partial(self._passes, wanted)
            if not (repeats and (yield from is_repeat(self._db, repeats, passes, story, seq))):
                return True
        for selection, version in former(story, seq) if former else ():
            if (yield from self._passes(selection, story, version, status != "usable")):
                return True
        return False

    def _passes(
        self,
        wanted: Selection,
        story: int,
        seq: int,
        is_notice: bool,
        lists: dict[int, Recipients] | None = None,
    ) -> Steps[bool]:
        if wanted.passes_all():
            return True
        if listed := (self._lists(wanted, [seq]) if lists is None else lists).get(seq):
            if wanted.number not in listed.numbers:
                if listed.since > wanted.listed_after:
                    return False
            elif not self._search(wanted).is_costly:
                return True
        return (yield from self._search(wanted).passes(story, seq, is_notice))

    def _search(self, wanted: Selection) -> VersionSearch:
        return self._kept_search(pack(wanted.filter), wanted.query, wanted.number)

    def _new_search(self, packed: bytes, text: str | None, number: int) -> VersionSearch:
        query = self._router.query(number) or Selection(unpack(Filter, packed), text).tree()
        return VersionSearch(query, self._db, self._damage, self._is_removed)

    def _is_removed(self, seq: int) -> bool:
        return seq <= self.horizon() or self.is_withdrawn(seq)
