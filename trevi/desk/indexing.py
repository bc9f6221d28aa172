"""Write the desk's index: the latest version of each story. Delivery's log can rebuild it."""

import sqlite3
import time

from lstc.data.result import Result
from lstc.data.story import identity
from lstc.data.value import Value, pack, unpack
from trevi.desk.query import WITHDRAWN, token
from trevi.protocol.delivery import Cursor, Page
from trevi.servers.database import shrink
from trevi.servers.delivery.matching import Tags
from trevi.servers.stored import empty_wal, prepare_for_stories, scrub

_SCHEMA = """
    CREATE TABLE position (log TEXT NOT NULL, seq INTEGER NOT NULL);
    INSERT INTO position VALUES ('', 0);

    CREATE TABLE stories (
        seq INTEGER PRIMARY KEY,
        first_seq INTEGER NOT NULL,
        source TEXT NOT NULL,
        id TEXT NOT NULL,
        released REAL NOT NULL,
        best_score REAL NOT NULL,
        certainty REAL,  -- NULL if it needs no review.
        versions BLOB NOT NULL,
        result BLOB NOT NULL,  -- Without its body, which `words` holds.
        UNIQUE (id, source)
    );
    CREATE INDEX to_review ON stories (certainty, seq DESC) WHERE certainty IS NOT NULL;
    CREATE INDEX by_score ON stories (seq, best_score);

    CREATE VIRTUAL TABLE words USING fts5(
        title, body, keys, tokenize = "porter unicode61 remove_diacritics 2 tokenchars '&'"
    )
"""
MIGRATIONS = (_SCHEMA,)
_CERTAINTY_OF_NO_TOPIC = 0.5
_PURGE_SHARE = 0.01  # Of the desk's time, since a purge rewrites the whole full-text index.


class Versions(Value, frozen=True):
    """A filter passes a story if it passes any version, as on the wire."""

    tags: list[Tags] = []


def position(database: sqlite3.Connection) -> Cursor:
    log, seq = database.execute("SELECT log, seq FROM position").fetchone()
    return Cursor(log=log, seq=seq)


class Indexer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._trimmed = 0
        database.execute("PRAGMA synchronous = NORMAL")  # What a power cut loses is pulled again.
        prepare_for_stories(database)
        self._has_killed_words = True  # It may, after a crash.
        self._next_purge = 0.0

    def position(self) -> Cursor:
        return position(self._db)

    def start_over(self, log: str) -> None:
        # Dropped, since FTS5 would read every story again to delete it.
        with self._db:
            self._db.executescript(
                f"BEGIN; DROP TABLE words; DROP TABLE stories; DROP TABLE position; {_SCHEMA}"
            )
            self._db.execute("UPDATE position SET log = ?", (log,))

    def take(self, page: Page) -> None:
        with self._db:
            # A live blog's versions in one page are indexed once.
            stories: dict[tuple[str, str], list[Result]] = {}
            for event in page.events:
                if event.event != "gap":
                    stories.setdefault(identity(event), []).append(event)
            released = dict(zip((it.seq for it in page.events), page.released, strict=True))
            for events in sorted(stories.values(), key=lambda events: events[-1].seq):
                self._put(events, released[events[-1].seq])
            self._db.execute("DELETE FROM words WHERE rowid <= ?", (page.horizon,))
            trimming = self._db.execute("DELETE FROM stories WHERE seq <= ?", (page.horizon,))
            self._db.execute("UPDATE position SET seq = ?1 WHERE seq != ?1", (page.cursor.seq,))
        self._give_room_back(trimming.rowcount, kept=page.cursor.seq - page.horizon)

    def _give_room_back(self, trimmed: int, kept: int) -> None:
        self._trimmed += trimmed
        if self._trimmed > max(kept, 0):  # FTS5 only marks what is deleted, until it is merged.
            with self._db:
                self._db.execute("INSERT INTO words (words) VALUES ('optimize')")
            self._trimmed = 0
        while shrink(self._db):
            pass

    def purge(self) -> None:
        """Remove killed stories' words, which FTS5 only marks as deleted."""
        began = time.monotonic()
        if self._has_killed_words and began >= self._next_purge:
            with self._db:
                self._db.execute("INSERT INTO words (words) VALUES ('optimize')")
            self._has_killed_words = not empty_wal(self._db)
            self._next_purge = began + (time.monotonic() - began) / _PURGE_SHARE

    def finish(self) -> None:
        """Before the desk stops."""
        self._next_purge = 0
        self.purge()
        scrub(self._db)

    def _put(self, events: list[Result], released: float) -> None:
        """Index the last of one story's events, with the tags of all."""
        event = events[-1]
        story, first_seq, certainty, tags = identity(event), events[0].seq, None, []
        replaced = self._db.execute(
            "DELETE FROM stories WHERE source = ? AND id = ? "
            "RETURNING seq, first_seq, certainty, versions",
            story,
        )
        for seq, first_seq, certainty, versions in replaced.fetchall():  # noqa: B007
            self._db.execute("DELETE FROM words WHERE rowid = ?", (seq,))
            tags = unpack(Versions, versions).tags
        is_usable = event.status == "usable"
        for each in events:
            certainty = _certainty(each, certainty)
            if each.status == "usable":
                tags = [*tags, Tags.of(each)]
            elif each.status == "canceled":
                tags, self._has_killed_words = [it.hashed() for it in tags], True
        tags = list({pack(it): it for it in tags}.values())
        best_score = max((topic.score for it in tags for topic in it.topics), default=0)
        ranks = best_score, certainty
        packed = pack(Versions(tags=tags)), pack(event.model_copy(update={"body": ""}))
        self._db.execute(
            "INSERT INTO stories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (event.seq, first_seq, *story, released, *ranks, *packed),
        )
        # A kill may repeat the story's text, which no search should find.
        text = (event.title, event.body) if is_usable else ("", "")
        keys = {key for it in tags for key in it.index_keys()}
        keys |= {WITHDRAWN} if tags and not is_usable else set()
        self._db.execute(
            "INSERT INTO words (rowid, title, body, keys) VALUES (?, ?, ?, ?)",
            (event.seq, *text, " ".join(map(token, keys))),
        )


def _certainty(event: Result, earlier: float | None) -> float | None:
    """That of the weakest topic. A story keeps its place while an editor is part-way through it."""
    by_editors = [any(clue.kind == "editor" for clue in it.evidence) for it in event.topics]
    if event.status != "usable" or event.reason or (by_editors and all(by_editors)):
        return None
    if event.event == "retag":
        return earlier
    return min((topic.score for topic in event.topics), default=_CERTAINTY_OF_NO_TOPIC)
