"""The log of events, and what is remembered of each story."""

import contextlib
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from lstc.data.correction import TopicEdits
from lstc.data.result import Result
from lstc.data.story import Story, digest, identity
from lstc.data.value import pack, unpack
from trevi.protocol.delivery import Stamped
from trevi.servers.database import path_of
from trevi.servers.delivery.correctable import correctable, the_one_meant
from trevi.servers.delivery.correction_store import CorrectionStore
from trevi.servers.delivery.matching import Matcher, Tags
from trevi.servers.delivery.retention import Retention, gap
from trevi.servers.delivery.rules import Ruling, Standing, judge, release, without_text
from trevi.servers.tracing import trace

_log = logging.getLogger(__name__)
# One pull holds the server for a bounded time, however little its filter passes.
_MAX_SCANNED = 2_000
_MAX_PAGE_BYTES = 4 * 2**20
_MAX_RELEASED = 500
_MAX_TRIMMED = 2_000
# Text that was later killed or withheld is never shown again.
_IS_SHOWN = (
    "(status != 'usable' OR NOT EXISTS ("
    "SELECT 1 FROM events WHERE story = it.story AND seq > it.seq AND status != 'usable'))"
)


class Archive:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db, self.path = database, path_of(database)
        self.log_id: str = database.execute("SELECT id FROM log").fetchone()[0]
        self.corrections = CorrectionStore(database)

    def tail(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def horizon(self) -> int:
        return int(self._db.execute("SELECT horizon FROM log").fetchone()[0])

    def released_at(self, seq: int) -> float:
        query = "SELECT released_at FROM events WHERE seq = ?"
        return float(self._db.execute(query, (seq,)).fetchone()[0])

    def count_held(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM held").fetchone()[0])

    def file(self, arrivals: Iterable[Stamped], now: float) -> None:
        """Commit the results together, leaving out repeats."""
        outcomes: dict[str, list[str]] = defaultdict(list)
        with self._db:
            for arrival in arrivals:
                outcomes[self._file(arrival, now)].append(arrival.result.id)
        for outcome, story_ids in outcomes.items():
            trace(outcome, story_ids)

    def due(self, now: float) -> list[tuple[str, str]]:
        """The stories whose embargo has ended."""
        query = (
            "SELECT source, id FROM held JOIN stories USING (story) "
            "WHERE release_at <= ? ORDER BY release_at LIMIT ?"
        )
        return self._db.execute(query, (now, _MAX_RELEASED)).fetchall()

    def release_held(self, stories: Iterable[tuple[str, str]], now: float) -> None:
        query = "SELECT result FROM held JOIN stories USING (story) WHERE source = ? AND id = ?"
        story_ids = []
        with self._db:
            for story in stories:
                result = unpack(Result, self._db.execute(query, story).fetchone()[0])
                self._carry_out(release(self._standing(result), result), result, now)
                story_ids.append(result.id)
        trace("Released", story_ids)

    def give_back_held(self) -> list[Story]:
        """Forget the embargoed copy, so that it can be fed again."""
        with self._db:
            rows = self._db.execute("DELETE FROM held RETURNING result").fetchall()
            held = [unpack(Story, packed) for (packed,) in rows]
            self._db.executemany("DELETE FROM digests WHERE digest = ?", zip(map(digest, held)))
        return held

    def find(self, story_id: str, source: str | None) -> tuple[int, Result]:
        """The number and the latest result of a story that may be corrected."""
        query = (
            "SELECT source, story FROM stories "
            "WHERE id = ?1 OR story IN (SELECT story FROM version_ids WHERE id = ?1) "
            "ORDER BY id = ?1"  # Within a source, a story's id wins over another's version's.
        )
        story = the_one_meant(story_id, source, dict(self._db.execute(query, (story_id,))))
        seq, packed, *standing = self._db.execute(
            "SELECT seq, coalesce(results.result, corrections.result), "
            "version, stamp, stories.status, embargo, released FROM stories "
            "LEFT JOIN events USING (story) LEFT JOIN results USING (seq) "
            "LEFT JOIN corrections USING (story) WHERE story = ? ORDER BY seq DESC LIMIT 1",
            (story,),
        ).fetchone()
        latest = unpack(Result, packed).model_copy(update={"seq": seq}) if packed else None
        return story, correctable(story_id, Standing(*standing), latest)

    def correct(self, story: int, latest: Result, decision: TopicEdits, now: float) -> Result:
        """Store the decision and, if it changes the result, release a retag."""
        earlier = self.corrections.decision(story)
        if (decision := earlier.then(decision)) == earlier:
            return latest
        with self._db:
            if (corrected := decision.applied_to(latest)) != latest:
                retag = corrected.model_copy(update={"event": "retag", "seq": 0})
                corrected = retag.model_copy(update={"seq": self._append(story, retag, now)})
            self.corrections.put(story, decision, corrected)
        trace("Corrected", [corrected.id])
        return corrected

    def trim(self, retention: Retention, now: float) -> None:
        """Remove the oldest stories' text. Kills and withholds stay, without theirs."""
        horizon, stored = self._db.execute("SELECT horizon, size FROM log").fetchone()
        oldest = self._db.execute(
            "SELECT seq, released_at, length(result) FROM events JOIN results USING (seq) "
            "WHERE seq > ? AND status = 'usable' ORDER BY seq LIMIT ?",
            (horizon, _MAX_TRIMMED),
        )
        with contextlib.closing(oldest):
            cut = retention.expired(oldest, stored, now)
        if cut is None:
            return
        with self._db:
            query = "DELETE FROM results WHERE seq > ? AND seq <= ? RETURNING seq, result"
            for seq, packed in self._db.execute(query, (horizon, cut[0])).fetchall():
                if (result := unpack(Result, packed)).status != "usable":
                    row = seq, pack(without_text(result))
                    self._db.execute("INSERT INTO results VALUES (?, ?)", row)
            self._db.execute("UPDATE log SET horizon = ?, size = ?", cut)
        self._db.executescript("PRAGMA incremental_vacuum")

    def read(self, after: int, matcher: Matcher, limit: int) -> tuple[list[Result], int]:
        """The next events that pass, and the last seq that was looked at."""
        if after < (horizon := self.horizon()):
            query = (
                "SELECT seq, story, TRUE FROM events "
                "WHERE status != 'usable' AND seq > ? AND seq < ? ORDER BY seq LIMIT ?"
            )
            notices = self._db.execute(query, (after, horizon, _MAX_SCANNED)).fetchall()
            return (
                self._page(notices, after, matcher, limit) if notices else ([gap(horizon)], horizon)
            )
        rows = self._db.execute(
            f"SELECT seq, story, {_IS_SHOWN} FROM events AS it WHERE seq > ? ORDER BY seq LIMIT ?",
            (after, _MAX_SCANNED),
        )
        with contextlib.closing(rows):
            return self._page(rows, after, matcher, limit)

    def is_withdrawn(self, seq: int) -> bool:
        query = f"SELECT 1 FROM events AS it WHERE seq = ? AND NOT {_IS_SHOWN}"
        return self._db.execute(query, (seq,)).fetchone() is not None

    def _page(
        self, rows: Iterable[tuple[int, int, bool]], after: int, matcher: Matcher, limit: int
    ) -> tuple[list[Result], int]:
        events: list[Result] = []
        seq, size = after, 0
        for seq, story, visible in rows:
            if visible and matcher.passes(self._versions(story, seq)):
                query = "SELECT result FROM results WHERE seq = ?"
                (packed,) = self._db.execute(query, (seq,)).fetchone()
                events.append(unpack(Result, packed).model_copy(update={"seq": seq}))
                size += len(packed)
                if len(events) == limit or size > _MAX_PAGE_BYTES:
                    break
        return events, seq

    def _file(self, arrival: Stamped, now: float) -> str:
        """Say what became of it."""
        if not self._remember(result := arrival.result):
            if result.status == "withheld" and self._standing(result).status == "usable":
                _log.warning("A repeated withhold left %r live; raise its version.", result.id)
            return "Dropped as a repeat"
        self._carry_out(ruling := judge(self._standing(result), arrival, now), result, now)
        if ruling.release or ruling.hold:
            return "Released" if ruling.release else "Held under embargo"
        return "Withheld" if ruling.supersedes else "Dropped as outdated or killed"

    def _remember(self, result: Result) -> bool:
        """Whether it is new."""
        query = "INSERT OR IGNORE INTO digests VALUES (?)"
        return bool(self._db.execute(query, (digest(result),)).rowcount)

    def _versions(self, story: int, up_to: int) -> Iterator[Tags]:
        """Notices are none: they have no tags, so every exclusion would pass them."""
        query = (
            "SELECT DISTINCT tags FROM events WHERE story = ? AND seq <= ? AND status = 'usable'"
        )
        for (packed,) in self._db.execute(query, (story, up_to)).fetchall():
            yield unpack(Tags, packed)

    def _standing(self, result: Result) -> Standing:
        row = self._db.execute(
            "SELECT version, stamp, status, embargo, released, dated, revocable FROM stories "
            "WHERE source = ? AND id = ?",
            identity(result),
        ).fetchone()
        return Standing(*row) if row else Standing()

    def _carry_out(self, ruling: Ruling, result: Result, now: float) -> None:
        source, shared_id = identity(result)
        ((story,),) = self._db.execute(
            "INSERT INTO stories VALUES "
            "(NULL, :source, :id, :version, :stamp, :status, :embargo, :released, "
            ":dated, :revocable) ON CONFLICT (source, id) DO UPDATE SET "
            "(version, stamp, status, embargo, released, dated, revocable) = "
            "(:version, :stamp, :status, :embargo, :released, :dated, :revocable) RETURNING story",
            {"source": source, "id": shared_id, **asdict(ruling.standing)},
        )
        if result.id != shared_id:
            self._db.execute("INSERT OR IGNORE INTO version_ids VALUES (?, ?)", (result.id, story))
        if ruling.supersedes:
            self._db.execute("DELETE FROM held WHERE story = ?", (story,))
        if ruling.hold:
            row = story, ruling.standing.embargo, pack(ruling.hold)
            self._db.execute("INSERT INTO held VALUES (?, ?, ?)", row)
        if ruling.release:
            self._remember(ruling.release)  # A notice may go out without its text, and come back.
            self._append(story, self.corrections.follow(story, ruling.release), now)

    def _append(self, story: int, result: Result, now: float) -> int | None:
        """Add an event to the log, and return its seq."""
        event, packed = (story, now, result.status, pack(Tags.of(result))), pack(result)
        seq = self._db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", event).lastrowid
        self._db.execute("INSERT INTO results VALUES (?, ?)", (seq, packed))
        if result.status == "usable":
            self._db.execute("UPDATE log SET size = size + ?", (len(packed),))
        return seq
