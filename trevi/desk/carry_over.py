"""Carry over a rebuild what delivery's log cannot give the index again.

That is which stories editors have skipped, and the tags of versions that were killed or have passed
retention. Each row waits here until the rebuild comes to its story's latest event.
"""

import sqlite3
from typing import NamedTuple

from lstc.data.result import Result
from lstc.data.story import identity
from trevi.desk.versions import Versions
from trevi.servers.checksums import is_sound, unseal

SCHEMA = """
    CREATE TABLE IF NOT EXISTS carried (
        source TEXT NOT NULL,
        id TEXT NOT NULL,
        seq INTEGER NOT NULL,
        certainty REAL,
        versions BLOB NOT NULL,
        PRIMARY KEY (id, source)
    );
    CREATE INDEX IF NOT EXISTS carried_by_seq ON carried (seq)
"""
SAVE = """
    INSERT OR IGNORE INTO carried SELECT source, id, seq, certainty, versions FROM stories
    WHERE first_seq != seq OR certainty IS NULL
"""
FORGET = "DELETE FROM carried"


class Carried(NamedTuple):
    seq: int
    certainty: float | None
    versions: Versions


def take(database: sqlite3.Connection, events: list[Result]) -> dict[int, Carried]:
    """By seq: how a story stood at that event, or at the last one before the rebuild."""
    if not database.execute("SELECT 1 FROM carried LIMIT 1").fetchall():
        return {}
    return {it.seq: carried for it in events if (carried := _take_one(database, it))}


def _take_one(database: sqlite3.Connection, event: Result) -> Carried | None:
    rows = database.execute(
        "DELETE FROM carried WHERE source = ? AND id = ? AND seq <= ? "
        "RETURNING seq, certainty, versions",
        (*identity(event), event.seq),
    ).fetchall()
    for seq, certainty, versions in rows:
        if is_sound(Versions, versions):  # Damage may be why the index is rebuilt.
            return Carried(seq, certainty, unseal(Versions, versions))
    return None


def trim(database: sqlite3.Connection, horizon: int) -> None:
    database.execute("DELETE FROM carried WHERE seq <= ?", (horizon,))
