"""Open, migrate, shrink and scrub an SQLite file."""

import contextlib
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from operator import methodcaller
from pathlib import Path

from trevi.protocol.errors import TreviError
from trevi.servers.ownership import owning
from trevi.servers.storage.database import STATEMENTS_KEPT

_log = logging.getLogger(__name__)
_OLDEST_SQLITE = (3, 35)  # For RETURNING.
_WAL_KEPT_BYTES = 16 * 2**20  # It grows for as long as a backup reads.
# Pages are 4 kB. A few free ones are kept, or a busy journal would shrink and grow at every story.
_SPARE_PAGES = 256
_PAGES_A_SLICE = 1_000
_MAX_SCRUBBED_BYTES = 200 * 10**6


class SqliteDatabase(sqlite3.Connection):
    """database.py explains its methods."""

    errors: tuple[type[Exception], ...] = (sqlite3.Error,)

    def __init__(self, file: Path, *, read_only: bool = False) -> None:
        uri = f"{file.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        super().__init__(uri, uri=True, cached_statements=STATEMENTS_KEPT)
        self.name = str(file)
        self.file: Path | None = file

    def can_index(self, *texts: str) -> bool:
        return True

    def shared_time(self) -> None:
        return None

    def prepare_for_stories(self) -> None:
        self.execute("PRAGMA secure_delete = ON")
        self.text_factory = methodcaller("decode", "utf-8", "replace")

    def shrink(self) -> bool:
        (free,) = self.execute("PRAGMA freelist_count").fetchone()
        if free <= _SPARE_PAGES:
            return False
        self.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_SLICE})")
        self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()  # Only that cuts the file.
        return bool(self.execute("PRAGMA freelist_count").fetchone()[0] < free)

    def empty_wal(self) -> bool:
        (timeout_ms,) = self.execute("PRAGMA busy_timeout").fetchone()
        self.execute("PRAGMA busy_timeout = 0")
        try:
            return not self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            self.execute(f"PRAGMA busy_timeout = {timeout_ms}")

    def scrub(self) -> None:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        try:
            if self.execute(query).fetchone()[0] <= _MAX_SCRUBBED_BYTES:
                self.execute("PRAGMA temp_store = FILE")  # It makes a copy of the whole file.
                self.execute("VACUUM")
            self.empty_wal()
        except sqlite3.OperationalError as error:
            _log.warning("Scraps of deleted text may be left in the database: %s", error)


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise TreviError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the servers need "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Install TREVI in a Python that brings "
            "its own, such as that of `micromamba create -n trevi -c conda-forge python=3.11 pip`."
        )


def is_damage(error: BaseException) -> bool:
    """Whether SQLite blames the file's content, as opposed to the disk or the statement."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextlib.contextmanager
def open_database(path: Path, migrations: Sequence[str]) -> Iterator[SqliteDatabase]:
    """Own the file and connect to it. A server's file is opened as a `SqliteStore`."""
    with owning(path), connect(path, migrations) as database:
        yield database


@contextlib.contextmanager
def connect(path: Path, migrations: Sequence[str]) -> Iterator[SqliteDatabase]:
    """Bring an owned file to the latest format: `migrations[n]` leads from format n."""
    check_sqlite()
    with contextlib.ExitStack() as stack:
        try:
            database = stack.enter_context(contextlib.closing(SqliteDatabase(path)))
            if not path.stat().st_size:  # So that `shrink` can give room back to the disk.
                database.execute("PRAGMA auto_vacuum = INCREMENTAL")
            database.execute("PRAGMA journal_mode = WAL")
            database.execute(f"PRAGMA journal_size_limit = {_WAL_KEPT_BYTES}")
            database.execute("PRAGMA synchronous = FULL")  # What is acknowledged is on the disk.
            _migrate(database, path, migrations)
        except sqlite3.Error as error:
            raise TreviError(
                f"Cannot open {path} ({error}); check the disk, or restore the file from a backup."
            ) from error
        yield database


def connect_read_only(path: Path) -> contextlib.closing[SqliteDatabase]:
    """This needs no ownership, and holds up no writer."""
    return contextlib.closing(SqliteDatabase(path, read_only=True))


def format_of(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> int:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > len(migrations):
        raise TreviError(
            f"{path} has format {found}, and this TREVI reads up to {len(migrations)}; upgrade it."
        )
    return int(found)


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    found = format_of(database, path, migrations)
    for number, script in enumerate(migrations[found:], start=found + 1):
        database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
