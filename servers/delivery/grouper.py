"""Fix each event's storyline, and the story that it copies, as it is released."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from lstc.data.result import Original
from lstc.data.signature import Signature
from lstc.data.story import identity
from lstc.grouping.placement import DAYS, MAX_STORIES, Placement, after_new_version
from trevi.protocol.dispatch import Coverage
from trevi.protocol.steps import Steps, run_to_end
from trevi.servers.checksums import DamagedRowError, seal, unseal
from trevi.servers.delivery.loading import Loading
from trevi.servers.delivery.new_event import NewEvent
from trevi.servers.storage.database import Database, execute_batch

if TYPE_CHECKING:
    from lstc.grouping.window import Window

_ROWS_A_STEP = 500
_SOURCES_NAMED = 10
_PUT_SIGNATURES = (
    "INSERT INTO signatures VALUES {rows} ON CONFLICT (number) DO UPDATE SET "
    "at = excluded.at, original = excluded.original, signature = excluded.signature"
)


class WindowSize(NamedTuple):
    days: float = DAYS
    stories: int = MAX_STORIES


class _Group(NamedTuple):
    """A story's number is the seq of its first event here. So are the other three."""

    number: int
    storyline: int
    family: int
    """What a story shares with all its copies, even once it has been killed."""
    original: int | None = None


class Grouper:
    """It commits nothing: call `group` within `transaction`."""

    def __init__(self, database: Database, size: WindowSize) -> None:
        self._db, self._size = database, size
        self._window: Window
        self.loading = Loading(self._load)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except BaseException:
            self.loading.restart()  # The window may hold stories that the store does not.
            raise

    def group(self, events: Sequence[NewEvent], now: float) -> list[NewEvent]:
        """The events as they go out."""
        run_to_end(self.loading.steps())
        earlier = self._latest(it.story for it in events if not it.is_first)
        groups: dict[int, _Group] = {}
        signed, withdrawn = [], []
        for story, seq, _, result, signature, _ in events:
            before = earlier.get(story)
            if result.status == "usable" and signature:
                it = groups[seq] = self._place(signature, now, seq, before)
                signed.append((it.number, now, it.storyline, it.original, seal(signature)))
            elif result.status == "usable":
                groups[seq] = before or _Group(seq, seq, seq)
            elif before:
                self._window.remove(before.number)
                withdrawn.append(before.number)
        execute_batch(self._db, "DELETE FROM signatures WHERE number IN ({rows})", zip(withdrawn))
        execute_batch(self._db, _PUT_SIGNATURES, signed)
        return self._labelled(events, groups)

    def coverage(self, seq: int) -> Coverage:
        """Of that event's storyline, less the event's own story, and those that are withdrawn."""
        counts = self._db.execute(
            "SELECT source, count(*) FROM stories WHERE status = 'usable' AND story IN ("
            "SELECT other.story FROM grouped AS it JOIN grouped AS other USING (storyline) "
            "WHERE it.seq = ? AND other.story != it.story) GROUP BY source ORDER BY min(story)",
            (seq,),
        ).fetchall()
        sources = [source for source, _ in counts if source]
        return Coverage(
            stories=sum(count for _, count in counts),
            sources=sources[:_SOURCES_NAMED],
            more_sources=len(sources[_SOURCES_NAMED:]),
        )

    def expire(self, now: float) -> bool:
        """Delete some of the signatures that have left the window. Return whether any had."""
        old = "SELECT number FROM signatures WHERE at < ? ORDER BY at LIMIT ?"
        bounds = now - self._size.days * 86_400, _ROWS_A_STEP
        if not self._db.execute(old, bounds).fetchall():
            return False
        with self._db:
            self._db.execute(f"DELETE FROM signatures WHERE number IN ({old})", bounds)
        return True

    def _place(self, signature: Signature, now: float, seq: int, earlier: _Group | None) -> _Group:
        """Add it to the window. A new copy is given its original's family later."""
        found = self._window.place(signature, now, earlier and earlier.number)
        if earlier:
            kept = after_new_version(Placement(earlier.storyline, earlier.original), found)
            group = earlier._replace(original=kept.original)
        else:
            group = _Group(seq, found.storyline or seq, seq, found.original)
        self._window.add(group.number, signature, now, Placement(group.storyline, group.original))
        return group

    def _labelled(self, events: Sequence[NewEvent], groups: dict[int, _Group]) -> list[NewEvent]:
        """Store the groups, which are given by seq, and put them in the results."""
        query = (
            "SELECT seq, family, source, id FROM grouped JOIN stories USING (story) "
            "WHERE seq IN ({rows})"
        )
        wanted = {it.original for it in groups.values() if it.original}
        originals = {row[0]: row[1:] for row in execute_batch(self._db, query, zip(wanted))}
        labelled, rows = [], []
        for event in events:
            if group := groups.get(event.seq):
                labels: dict[str, Any] = {"storyline": f"s{group.storyline}"}
                if group.original:
                    family, source, story_id = originals[group.original]
                    original = Original(source=source or None, id=story_id)
                    labels["duplicate_of"] = original.to_record()
                    group = group._replace(family=family) if group.number == event.seq else group
                originals[event.seq] = group.family, *identity(event.result)
                rows.append((event.seq, event.story, *group))
                event = event._replace(labels=labels)
            labelled.append(event)
        execute_batch(self._db, "INSERT INTO grouped VALUES {rows}", rows)
        return labelled

    def _latest(self, stories: Iterable[int]) -> dict[int, _Group]:
        query = (
            "SELECT it.story, number, storyline, family, original FROM stories AS it "
            "JOIN grouped ON seq = (SELECT seq FROM events JOIN grouped USING (seq) "
            "WHERE events.story = it.story ORDER BY events.seq DESC LIMIT 1) "
            "WHERE it.story IN ({rows})"
        )
        return {row[0]: _Group(*row[1:]) for row in execute_batch(self._db, query, zip(stories))}

    def _load(self) -> Steps[None]:
        from lstc.grouping.window import Window  # Commands that only read the store need no Numba.

        self._window = Window(*self._size)
        query = "SELECT number FROM signatures ORDER BY number DESC LIMIT 1 OFFSET ?"
        (after,) = self._db.execute(query, (self._size.stories,)).fetchone() or (0,)
        query = "SELECT * FROM signatures WHERE number > ? ORDER BY number LIMIT ?"
        while rows := self._db.execute(query, (after, _ROWS_A_STEP)).fetchall():
            for after, at, storyline, original, stored in rows:
                with contextlib.suppress(DamagedRowError):  # Its copies then go out unmarked.
                    signature = unseal(Signature, stored)
                    self._window.add(after, signature, at, Placement(storyline, original))
            yield
