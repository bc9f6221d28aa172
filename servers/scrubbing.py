"""Keep deleted text out of an SQLite file and its write-ahead log."""

import logging
import sqlite3

_log = logging.getLogger(__name__)
_MAX_SCRUBBED_BYTES = 200 * 10**6


def prepare_for_stories(database: sqlite3.Connection) -> None:
    """Deleted text leaves no trace, and a bad byte in one row's text fails no query."""
    database.execute("PRAGMA secure_delete = ON")
    database.text_factory = lambda text: text.decode(errors="replace")


def empty_wal(database: sqlite3.Connection) -> bool:
    """The write-ahead log keeps deleted text. False if a reader, such as a backup, needs it yet."""
    (timeout_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
    database.execute("PRAGMA busy_timeout = 0")
    try:
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        database.execute(f"PRAGMA busy_timeout = {timeout_ms}")


def scrub(database: sqlite3.Connection) -> None:
    """Rewrite the file, if that is quick: SQLite may leave scraps of rows that it has moved."""
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    try:
        if database.execute(query).fetchone()[0] <= _MAX_SCRUBBED_BYTES:
            database.execute("VACUUM")
        empty_wal(database)
    except sqlite3.OperationalError as error:
        _log.warning("Scraps of deleted text may be left in the database: %s", error)
