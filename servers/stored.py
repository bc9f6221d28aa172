"""Values as a database holds them: checksummed, and overwritten when they are deleted."""

import logging
import sqlite3
import zlib

import msgpack

from lstc.data.value import V, Value

_log = logging.getLogger(__name__)
_MAX_SCRUBBED_BYTES = 200 * 10**6
# The checksum is the map's last entry, so a row is plain msgpack with it or without.
_CRC_KEY = b"\xa3crc\xc4\x04"


class DamagedRowError(Exception):
    """A stored value is not what was written."""


def seal(value: Value) -> bytes:
    content: bytes = msgpack.packb(value.to_record() | {"crc": bytes(4)})[:-4]
    return content + _crc(content)


def unseal(kind: type[V], stored: object) -> V:
    """Rows from before there were checksums are checked only by being read."""
    if not isinstance(stored, bytes):
        raise DamagedRowError("it is missing, or not binary")
    if stored[-10:-4] == _CRC_KEY and stored[-4:] != _crc(stored[:-4]):
        raise DamagedRowError("its checksum is wrong")
    try:
        record = msgpack.unpackb(stored)
        record.pop("crc", None)
        return kind.model_validate(record)
    except (ValueError, TypeError, AttributeError):
        # Not chained: the cause would quote the story in a log.
        raise DamagedRowError("it cannot be decoded") from None


def is_sound(kind: type[Value], stored: object) -> bool:
    try:
        unseal(kind, stored)
    except DamagedRowError:
        return False
    return True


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


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
