"""Write the index's table of storylines and copies.

A family is a story and all its copies. The plain wire shows the first, and folds the others.
"""

import hashlib
import sqlite3
from collections.abc import Iterable

from lstc.data.result import Result
from lstc.data.story import identity

SCHEMA = """
    CREATE TABLE grouped (
        seq INTEGER PRIMARY KEY,
        first_seq INTEGER NOT NULL,
        first_released REAL NOT NULL,
        source TEXT NOT NULL,
        storyline TEXT,  -- This and the family are NULL while it is killed or withheld.
        family INTEGER,
        is_copy INTEGER NOT NULL DEFAULT 0,
        is_folded INTEGER NOT NULL DEFAULT 0
    );
    INSERT INTO grouped (seq, first_seq, first_released, source)
        SELECT seq, first_seq, released, source FROM stories;
    CREATE INDEX unfolded ON grouped (seq) WHERE NOT is_folded;
    CREATE INDEX by_family ON grouped (family, is_copy, first_seq) WHERE family IS NOT NULL;
    CREATE INDEX by_storyline ON grouped (storyline, first_seq) WHERE storyline IS NOT NULL;
    CREATE INDEX by_release ON grouped (first_released, storyline, source)
        WHERE storyline IS NOT NULL
"""

Families = dict[tuple[str, str], int | None]


def families(database: sqlite3.Connection, events: Iterable[Result]) -> Families:
    """Of each story after these events, which are in order: a copy's original may be a copy."""
    found: Families = {}

    def known(story: tuple[str, str]) -> int | None:
        if story in found:
            return found[story]
        row = database.execute(
            "SELECT family FROM grouped "
            "WHERE seq = (SELECT seq FROM stories WHERE source = ? AND id = ?)",
            story,
        ).fetchone()
        return row[0] if row else None

    for event in events:
        story = identity(event)
        if event.status != "usable" or not event.storyline:
            found[story] = None
        elif event.duplicate_of:
            original = event.duplicate_of.source or "", event.duplicate_of.id
            found[story] = known(story) or known(original) or _family(event.storyline, original)
        else:
            found[story] = _family(event.storyline, story)
    return found


def first_released(database: sqlite3.Connection, seq: int) -> float:
    query = "SELECT first_released FROM grouped WHERE seq = ?"
    return float(database.execute(query, (seq,)).fetchone()[0])


def add(
    database: sqlite3.Connection, event: Result, first: tuple[int, float], family: int | None
) -> None:
    """`first` is the seq and the time of the story's first event."""
    storyline, is_copy = family and event.storyline, bool(family and event.duplicate_of)
    database.execute(
        "INSERT INTO grouped VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (event.seq, *first, identity(event)[0], storyline, family, is_copy, is_copy),
    )
    _unfold_first(database, family)


def delete(database: sqlite3.Connection, first: int, last: int) -> None:
    query = "SELECT family FROM grouped WHERE seq BETWEEN ? AND ? AND NOT is_folded"
    headless = database.execute(query, (first, last)).fetchall()
    database.execute("DELETE FROM grouped WHERE seq BETWEEN ? AND ?", (first, last))
    for (family,) in headless:
        _unfold_first(database, family)


def _unfold_first(database: sqlite3.Connection, family: int | None) -> None:
    """And fold the second, whose place it may have taken."""
    query = "SELECT seq, is_folded FROM grouped WHERE family = ? ORDER BY is_copy, first_seq"
    rows = database.execute(f"{query} LIMIT 2", (family,)).fetchall()
    for place, (seq, is_folded) in enumerate(rows):
        if is_folded != place:
            database.execute("UPDATE grouped SET is_folded = ? WHERE seq = ?", (place, seq))


def _family(storyline: str, original: tuple[str, str]) -> int:
    """With the storyline, since an id can be used again once retention has removed its story."""
    name = ascii((storyline, *original)).encode()
    return int.from_bytes(hashlib.blake2s(name, digest_size=7).digest())
