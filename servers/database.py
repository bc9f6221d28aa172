"""Open, migrate and shrink an SQLite file."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from trevi.protocol.errors import TreviError
from trevi.servers.ownership import owning

_OLDEST_SQLITE = (3, 35)  # For RETURNING.
_WAL_KEPT_BYTES = 16 * 2**20  # It grows for as long as a backup reads.
# Pages are 4 kB. A few free ones are kept, or a busy journal would shrink and grow at every story.
_SPARE_PAGES = 256
_PAGES_A_SLICE = 1_000


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise TreviError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the servers need "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Install TREVI in a Python that brings "
            "its own, such as that of `micromamba create -n trevi -c conda-forge python=3.11 pip`."
        )


def path_of(database: sqlite3.Connection) -> Path:
    return Path(database.execute("PRAGMA database_list").fetchone()[2])


def is_damage(error: BaseException) -> bool:
    """Whether SQLite blames the file's content, as opposed to the disk or the statement."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextlib.contextmanager
def open_database(path: Path, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Own the file and connect to it. A server's file is opened with `store.open_store`."""
    with owning(path), connect(path, migrations) as database:
        yield database


@contextlib.contextmanager
def connect(path: Path, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Bring an owned file to the latest format: `migrations[n]` leads from format n."""
    check_sqlite()
    with contextlib.ExitStack() as stack:
        try:
            database = stack.enter_context(contextlib.closing(sqlite3.connect(path)))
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


def connect_read_only(path: Path) -> contextlib.closing[sqlite3.Connection]:
    """This needs no ownership, and holds up no writer."""
    return contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))


def format_of(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> int:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > len(migrations):
        raise TreviError(
            f"{path} has format {found}, and this TREVI reads up to {len(migrations)}; upgrade it."
        )
    return int(found)


def shrink(database: sqlite3.Connection) -> bool:
    """Give a slice of the file's free pages back to the disk. Return whether there were any."""
    (free,) = database.execute("PRAGMA freelist_count").fetchone()
    if free <= _SPARE_PAGES:
        return False
    database.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_SLICE})")
    database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()  # Only that cuts the file.
    return bool(database.execute("PRAGMA freelist_count").fetchone()[0] < free)


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    found = format_of(database, path, migrations)
    for number, script in enumerate(migrations[found:], start=found + 1):
        database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
