"""Search the desk's index."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lstc.data.result import Result
from lstc.data.value import unpack
from trevi.desk import query
from trevi.desk.indexing import Versions, position
from trevi.protocol.delivery import Cursor, Filter
from trevi.servers.delivery.matching import Matcher, Tags

# One request takes a bounded time, however little its filter passes.
MAX_SCANNED = 2_000
_RELATED_WITHIN_EVENTS = 20_000
_NEWEST = 2**63 - 1


@dataclass(frozen=True, slots=True)
class IndexedStory:
    result: Result
    released: datetime
    certainty: float | None


@dataclass(frozen=True, slots=True)
class Listing:
    entries: list[IndexedStory]
    before: int | None
    """Where to go on from, if there may be older ones."""


class SearchIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def position(self) -> Cursor:
        return position(self._db)

    def latest(
        self, wanted: Filter, text: str, before: int | None, limit: int, notices: bool = False
    ) -> Listing:
        """The newest stories that pass the filter and have the text.

        With `notices`, those that are withdrawn count as having it, since their own is gone.
        """
        matcher = Matcher(wanted)
        conditions = query.filtering(matcher.needs())
        if text.strip():
            search = query.searching(text)
            conditions.append(query.or_withdrawn(search) if notices else search)
        found: list[int] = []
        candidates = self._candidates(conditions, before or _NEWEST, wanted.min_score or 0)
        for scanned, (seq, versions) in enumerate(candidates, start=1):
            if matcher.passes(_tags(versions)):
                found.append(seq)
            if len(found) == limit or scanned == MAX_SCANNED:
                return Listing(list(map(self._entry, found)), seq)
        return Listing(list(map(self._entry, found)), None)

    def story(self, source: str, story_id: str) -> IndexedStory | None:
        found = self._entries("stories WHERE source = ? AND id = ?", source, story_id)
        return found[0] if found else None

    def has(self, seq: int) -> bool:
        """Whether this event is still its story's latest."""
        return bool(self._db.execute("SELECT 1 FROM stories WHERE seq = ?", (seq,)).fetchall())

    def least_certain(self, limit: int) -> list[IndexedStory]:
        return self._entries(
            "stories WHERE certainty IS NOT NULL ORDER BY certainty, seq DESC LIMIT ?", limit
        )

    def related(self, result: Result, limit: int) -> list[IndexedStory]:
        """Earlier stories that share the most of its names and telling words, by BM25."""
        return self._entries(
            "words CROSS JOIN stories ON seq = words.rowid WHERE words MATCH ?1 "
            "AND words.rowid > ?2 - ?3 "
            "AND first_seq < (SELECT first_seq FROM stories WHERE seq = ?2) "
            "ORDER BY bm25(words, 2, 1, 0) LIMIT ?4",
            *(query.resembling(result), result.seq, _RELATED_WITHIN_EVENTS, limit),
        )

    def mark_reviewed(self, source: str, story_id: str) -> None:
        self._db.rollback()  # A snapshot that has grown old cannot be written to.
        with self._db:
            self._db.execute(
                "UPDATE stories SET certainty = NULL WHERE source = ? AND id = ?",
                (source, story_id),
            )

    def _candidates(self, conditions: list[str], before: int, score: float) -> sqlite3.Cursor:
        if not conditions:
            return self._db.execute(
                "SELECT seq, versions FROM stories INDEXED BY by_score "
                "WHERE seq < ? AND best_score >= ? ORDER BY seq DESC",
                (before, score),
            )
        return self._db.execute(
            "SELECT seq, versions FROM words CROSS JOIN stories ON seq = words.rowid "
            "WHERE words MATCH ? AND words.rowid < ? AND best_score >= ? ORDER BY words.rowid DESC",
            (" AND ".join(conditions), before, score),
        )

    def _entries(self, where: str, *values: Any) -> list[IndexedStory]:
        rows = self._db.execute(f"SELECT seq FROM {where}", values)
        return list(itertools.starmap(self._entry, rows.fetchall()))

    def _entry(self, seq: int) -> IndexedStory:
        packed, body, released, certainty = self._db.execute(
            "SELECT result, body, released, certainty FROM stories, words "
            "WHERE seq = ?1 AND words.rowid = ?1",
            (seq,),
        ).fetchone()
        result = unpack(Result, packed).model_copy(update={"body": body})
        return IndexedStory(result, datetime.fromtimestamp(released, UTC), certainty)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[SearchIndex]:
    """As it stands at the first question, whatever is written meanwhile."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("BEGIN")
        yield SearchIndex(database)


def _tags(versions: bytes) -> Iterator[Tags]:
    """Lazily, since the empty filter never looks."""
    yield from unpack(Versions, versions).tags
