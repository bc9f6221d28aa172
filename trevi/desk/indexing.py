"""Write the desk's index: the latest version of each story. Delivery's log can rebuild it."""

import sqlite3
import time

from lstc.data.result import Result
from lstc.data.story import identity
from lstc.query.document import FIELD_FAMILIES, PARTS, StoryDocument
from lstc.query.tree import Key
from trevi.desk import carry_over, groups
from trevi.desk.fulltext import KEY_TOKENS, WITHDRAWN, as_tokens, token
from trevi.desk.search import searchable
from trevi.desk.standing import Standing
from trevi.desk.versions import Versions, version_keys
from trevi.protocol.delivery import Cursor, Page
from trevi.servers.checksums import seal, unseal
from trevi.servers.storage.sqlite import SqliteDatabase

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
# What a query asks of the latest version. `words` stems, and so cannot find a query's candidates.
_FOR_QUERIES = """
    CREATE VIRTUAL TABLE terms USING fts5(title, body, keys, tokenize = ascii, columnsize = 0);

    CREATE TABLE numbers (
        seq INTEGER,
        name TEXT,
        value REAL NOT NULL,
        PRIMARY KEY (seq, name)
    ) WITHOUT ROWID;
    INSERT INTO numbers SELECT seq, 'date', released FROM stories;
    CREATE INDEX by_value ON numbers (name, value);

    ALTER TABLE position ADD COLUMN unfiled_up_to INTEGER;
    UPDATE position SET unfiled_up_to = (SELECT coalesce(max(seq), 0) FROM stories)
"""
# Stories are filed again, now with their versions' own ids.
_FILED_BY_ID = """
    DROP TABLE terms;
    CREATE VIRTUAL TABLE terms USING fts5(title, body, keys, tokenize = ascii, columnsize = 0);
    UPDATE position SET unfiled_up_to = (SELECT coalesce(max(seq), 0) FROM stories)
"""
MIGRATIONS = (_SCHEMA, _FOR_QUERIES, groups.SCHEMA, _FILED_BY_ID, carry_over.SCHEMA)
DATE = "date"
"""The number that a range of dates asks for: when it was received or, failing that, released."""
REVISED, NOTICE = Key("story", "revised"), Key("story", "notice")
"""The keys of a story with several versions of its tags, and of one that is killed or withheld."""
_UNSEEN = Standing()
_FULL_TEXT_TABLES = ("words", "terms")
_FILED_A_SLICE = 500
_PURGE_SHARE = 0.01  # Of the desk's time, since a purge rewrites the whole full-text index.


def position(database: sqlite3.Connection) -> Cursor:
    log, seq = database.execute("SELECT log, seq FROM position").fetchone()
    return Cursor(log=log, seq=seq)


def unfiled_up_to(database: sqlite3.Connection) -> int:
    """The stories up to this event are from an older format, and are not yet in `terms`."""
    return int(database.execute("SELECT unfiled_up_to FROM position").fetchone()[0])


def score_name(topic: str) -> str:
    return f"topic {topic}"


def id_key(version_id: str) -> Key:
    """For a version that has an id of its own, beside its story's."""
    return Key("id", version_id)


class Indexer:
    def __init__(self, database: SqliteDatabase) -> None:
        self._db = database
        self._trimmed = 0
        database.execute("PRAGMA synchronous = NORMAL")  # What a power cut loses is pulled again.
        database.prepare_for_stories()
        self._has_killed_words = True  # It may, after a crash.
        self._next_purge = 0.0

    def position(self) -> Cursor:
        return position(self._db)

    def start_over(self, log: str) -> None:
        # Dropped, since FTS5 would read every story again to delete it.
        tables = (*_FULL_TEXT_TABLES, "numbers", "grouped", "stories", "position")
        carry = carry_over.SAVE if log == self.position().log else carry_over.FORGET
        with self._db:
            drops = (f"DROP TABLE {table}" for table in tables)
            self._db.executescript(";".join(["BEGIN", carry, *drops, *MIGRATIONS]))
            self._db.execute("UPDATE position SET log = ?", (log,))

    def take(self, page: Page) -> None:
        with self._db:
            # A live blog's versions in one page are indexed once.
            stories: dict[tuple[str, str], list[Result]] = {}
            news = [event for event in page.events if event.event != "gap"]
            for event in news:
                stories.setdefault(identity(event), []).append(event)
            released = dict(zip((it.seq for it in page.events), page.released, strict=True))
            families, carried = groups.families(self._db, news), carry_over.take(self._db, news)
            for events in sorted(stories.values(), key=lambda events: events[-1].seq):
                self._put(events, released, families[identity(events[0])], carried)
            trimmed = self._delete(0, page.horizon)
            carry_over.trim(self._db, page.horizon)
            self._db.execute("UPDATE position SET seq = ?1 WHERE seq != ?1", (page.cursor.seq,))
        self._give_room_back(trimmed, kept=page.cursor.seq - page.horizon)

    def file_older_stories(self) -> bool:
        """A slice of those that a migration left, newest first. Return whether there were any."""
        if not (newest := unfiled_up_to(self._db)):
            return False
        rows = self._db.execute(
            "SELECT result, body, released, versions FROM stories CROSS JOIN words "
            "WHERE words.rowid = seq AND seq <= ? ORDER BY seq DESC LIMIT ?",
            (newest, _FILED_A_SLICE),
        ).fetchall()
        left = 0
        with self._db:
            for packed, body, released, versions in rows:
                result = unseal(Result, packed).model_copy(update={"body": body})
                kept = unseal(Versions, versions)
                self._file_for_queries(result, searchable(result), released, kept)
                left = result.seq - 1
            self._db.execute("UPDATE position SET unfiled_up_to = ?", (left,))
        return True

    def _give_room_back(self, trimmed: int, kept: int) -> None:
        self._trimmed += trimmed
        if self._trimmed > max(kept, 0):  # FTS5 only marks what is deleted, until it is merged.
            self._merge()
            self._trimmed = 0
        while self._db.shrink():
            pass

    def purge(self) -> None:
        """Remove killed stories' words, which FTS5 only marks as deleted."""
        began = time.monotonic()
        if self._has_killed_words and began >= self._next_purge:
            self._merge()
            self._has_killed_words = not self._db.empty_wal()
            self._next_purge = began + (time.monotonic() - began) / _PURGE_SHARE

    def finish(self) -> None:
        """Before the desk stops."""
        self._next_purge = 0
        self.purge()
        self._db.scrub()

    def _merge(self) -> None:
        with self._db:
            for table in _FULL_TEXT_TABLES:
                self._db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")

    def _delete(self, first: int, last: int) -> int:
        """The stories whose latest events are these. Return how many there were."""
        for table in _FULL_TEXT_TABLES:
            self._db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", (first, last))
        self._db.execute("DELETE FROM numbers WHERE seq BETWEEN ? AND ?", (first, last))
        groups.delete(self._db, first, last)
        return self._db.execute(
            "DELETE FROM stories WHERE seq BETWEEN ? AND ?", (first, last)
        ).rowcount

    def _put(
        self,
        events: list[Result],
        times: dict[int, float],
        family: int | None,
        carried_over: dict[int, carry_over.Carried],
    ) -> None:
        """Index the last of one story's events, with the tags of all."""
        event = events[-1]
        released, first_released = times[event.seq], times[events[0].seq]
        story, first_seq, standing = identity(event), events[0].seq, _UNSEEN
        replaced = self._db.execute(
            "SELECT seq, first_seq, certainty, versions FROM stories WHERE source = ? AND id = ?",
            story,
        )
        for seq, first_seq, certainty, versions in replaced.fetchall():  # noqa: B007
            first_released = groups.first_released(self._db, seq)
            self._delete(seq, seq)
            standing = Standing(unseal(Versions, versions), certainty)
        for each in events:
            if carried := carried_over.get(each.seq):
                standing = Standing(carried.versions, carried.certainty)
            if not carried or carried.seq < each.seq:
                standing = standing.then(each, times[each.seq])
        self._has_killed_words |= any(it.status == "canceled" for it in events)
        is_usable, kept, tags = event.status == "usable", standing.versions, standing.versions.tags
        best_score = max((topic.score for it in tags for topic in it.topics), default=0)
        ranks = best_score, standing.certainty
        packed = seal(kept), seal(event.model_copy(update={"body": ""}))
        self._db.execute(
            "INSERT INTO stories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (event.seq, first_seq, *story, released, *ranks, *packed),
        )
        groups.add(self._db, event, (first_seq, first_released), family)
        text = (event.title, event.body) if is_usable else ("", "")
        document = searchable(event)
        documents = [document] if is_usable and len(tags) == 1 else [it.document() for it in tags]
        keys = set[str]().union(*map(version_keys, documents))
        keys |= {WITHDRAWN} if tags and not is_usable else set()
        self._db.execute(
            "INSERT INTO words (rowid, title, body, keys) VALUES (?, ?, ?, ?)",
            (event.seq, *text, " ".join(map(token, keys))),
        )
        self._file_for_queries(event, document, released, kept)

    def _file_for_queries(
        self, event: Result, document: StoryDocument, released: float, versions: Versions
    ) -> None:
        # A topic is found by its score, in `numbers`.
        keys = [(it, value) for it in FIELD_FAMILIES if it != "topic" for value in document[it]]
        marks = [REVISED] * (len(versions.tags) > 1) + [NOTICE] * (event.status != "usable")
        marks += [id_key(event.id)] * (event.id != identity(event)[1])
        keys += [(it.family, it.value) for it in marks]
        text = (as_tokens(document.words[part]) for part in PARTS)
        self._db.execute(
            "INSERT INTO terms (rowid, title, body, keys) VALUES (?, ?, ?, ?)",
            (event.seq, *text, " ".join(map(KEY_TOKENS.__getitem__, keys))),
        )
        numbers = {
            DATE: document.numbers.get("received", released),
            "words": len(document.words["body"]),
            **document.numbers,
            **{score_name(topic): score for topic, score in document.topic_scores.items()},
        }
        self._db.executemany(
            "INSERT OR IGNORE INTO numbers VALUES (?, ?, ?)",  # A NaN is ignored, as NULL.
            [(event.seq, *number) for number in numbers.items()],
        )
