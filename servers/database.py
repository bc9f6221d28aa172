"""A server's own SQLite file."""

import contextlib
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from trevi.protocol.errors import TreviError

_WAL_KEPT_BYTES = 16 * 2**20  # It grows for as long as a backup reads.


def is_owned(path: Path) -> bool:
    try:
        with _lock(path).acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True


@contextlib.contextmanager
def owning(path: Path) -> Iterator[None]:
    lock = _lock(path)
    try:
        lock.acquire(timeout=2)
    except filelock.Timeout:
        raise TreviError(
            f"Another process owns {path}; stop it first (`trevi down`), or use another --home."
        ) from None
    try:
        yield
    finally:
        lock.release()


def path_of(database: sqlite3.Connection) -> Path:
    return Path(database.execute("PRAGMA database_list").fetchone()[2])


@contextlib.contextmanager
def open_database(path: Path, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Own the file, and bring it to the latest format: `migrations[n]` leads from format n."""
    with owning(path), contextlib.ExitStack() as stack:
        try:
            database = stack.enter_context(contextlib.closing(sqlite3.connect(path)))
            if not path.stat().st_size:  # So that retention can give room back to the disk.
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


def _lock(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(f"{path}.lock")


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > len(migrations):
        raise TreviError(
            f"{path} has format {found}, and this TREVI reads up to {len(migrations)}; upgrade it."
        )
    for number, script in enumerate(migrations[found:], start=found + 1):
        database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
