"""A server's database file, which is verified before it is used and never replaced silently.

A file can be sound and still be the wrong one. So each has an identity, a copy of which is kept
outside the data folder: a random id, and a generation that rises whenever it is opened or closed.
"""

import contextlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trevi.protocol.errors import TreviError
from trevi.protocol.files import Document, read_document, write_document
from trevi.protocol.message import ServerName
from trevi.servers.ownership import is_owned, owning
from trevi.servers.storage.database import Schema
from trevi.servers.storage.sqlite import (
    SqliteDatabase,
    check_sqlite,
    connect,
    connect_read_only,
    format_of,
    is_damage,
)
from trevi.servers.storage.sqlite_backup import copy_database

_MOVED = "moved to PostgreSQL"


@dataclass(frozen=True, slots=True)
class SqliteStore:
    name: ServerName
    path: Path
    record: Path
    """The copy of its identity. With none, any sound file of the right kind is adopted."""
    marker: Path
    """An empty file that lets the store be made. Without it, a missing database is a loss."""

    @property
    def is_new(self) -> bool:
        return self.marker.exists() and not self.record.exists()

    @property
    def is_moved(self) -> bool:
        return bool((identity := _recorded(self)) and identity.id == _MOVED)

    def stand_by(self, stopping: Callable[[], bool]) -> bool:
        return True

    @contextlib.contextmanager
    def open(self, schema: Schema) -> Iterator[SqliteDatabase]:
        with owning(self.path):
            verify(self, schema.sqlite, "quick_check")
            with connect(self.path, schema.sqlite) as database:
                # A statement of many rows saves the pages that it changes, by default in a file.
                database.execute("PRAGMA temp_store = MEMORY")
                _next_generation(self, database)
                with blaming(self):
                    yield database
                _next_generation(self, database)

    def is_in_use(self) -> bool:
        return self.path.parent.exists() and is_owned(self.path)

    def watch(self) -> Callable[[], bool]:
        """What a deleted file takes in is lost."""
        opened = self.path.stat()

        def check() -> bool:
            with contextlib.suppress(FileNotFoundError):
                if (found := self.path.stat()).st_ino == opened.st_ino and found.st_size:
                    return False
            raise DamagedStoreError(self, "was deleted, emptied or replaced while in use")

        return check


class StoreIdentity(Document, frozen=True):
    id: str
    generation: int


class DamagedStoreError(TreviError):
    def __init__(self, store: SqliteStore, fault: str) -> None:
        super().__init__(
            f"{store.path} {fault}. Stop the deployment, and put a backup back with "
            f"`trevi restore DIR`, or start afresh without it with `trevi reset {store.name}`."
        )
        self.fault = fault


def verify(store: SqliteStore, migrations: Sequence[str], page_check: str | None) -> None:
    """Raise unless the file is this store, and passes SQLite's check of that name. Only reads."""
    check_sqlite()
    if store.is_moved:
        raise TreviError(
            f"{store.path} was moved to PostgreSQL, and lacks all that came since. Name that "
            f"database with `trevi up --database URL`, or delete {store.record} to go back."
        )
    # First, since a running server raises the file's generation before the record's.
    expected = _recorded(store)
    if not (store.path.exists() and store.path.stat().st_size):
        if store.is_new:
            return
        raise DamagedStoreError(store, "is empty" if store.path.exists() else "is missing")
    with blaming(store), connect_read_only(store.path) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if not version and store.is_new:
            return
        if _is_cut_short(store.path, database):
            raise DamagedStoreError(store, "is cut short")
        if not _is_of_kind(database, version, migrations):
            raise DamagedStoreError(store, f"is not a {store.name} server's database")
        format_of(database, store.path, migrations)
        if expected:
            _check_identity(store, expected, _identity(database))
        if page_check and (fault := _first_fault(database, page_check)) != "ok":
            raise DamagedStoreError(store, f"is damaged ({fault})")


@contextlib.contextmanager
def reading(store: SqliteStore, schema: Schema, scratch: Path) -> Iterator[SqliteDatabase]:
    """Own and verify it, and leave it as it is: an earlier format is migrated in `scratch`."""
    with owning(store.path), contextlib.ExitStack() as stack:
        verify(store, schema.sqlite, "quick_check")
        database = stack.enter_context(connect_read_only(store.path))
        if format_of(database, store.path, schema.sqlite) < len(schema.sqlite):
            copy_database(store.path, scratch)
            database = stack.enter_context(connect(scratch / store.path.name, schema.sqlite))
        yield database


def mark_as_moved(store: SqliteStore) -> None:
    """So that a home that loses the address of its database never falls back on the old file."""
    store.record.parent.mkdir(mode=0o700, exist_ok=True)
    write_document(StoreIdentity(id=_MOVED, generation=0), store.record)


@contextlib.contextmanager
def blaming(store: SqliteStore) -> Iterator[None]:
    """Name the file in SQLite's errors."""
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite may quote a damaged schema.
        if isinstance(error, UnicodeDecodeError) or is_damage(error):
            raise DamagedStoreError(store, f"is damaged ({error!s:.100})") from error
        raise TreviError(
            f"Cannot use {store.path} ({error}); check its disk and its permissions."
        ) from error


def _recorded(store: SqliteStore) -> StoreIdentity | None:
    try:
        return read_document(StoreIdentity, store.record) if store.record.exists() else None
    except TreviError as error:
        raise TreviError(f"{error} Or delete it, to take {store.path} as it is.") from error


def _identity(database: sqlite3.Connection) -> StoreIdentity | None:
    if "identity" not in _tables(database):
        return None
    row = database.execute("SELECT id, generation FROM identity").fetchone()
    return row and StoreIdentity(id=row[0], generation=row[1])


def _check_identity(
    store: SqliteStore, expected: StoreIdentity, found: StoreIdentity | None
) -> None:
    if not found or found.id != expected.id:
        raise DamagedStoreError(store, "is not the file that this deployment last used")
    if found.generation < expected.generation:
        raise DamagedStoreError(store, "is an older copy of the file that this deployment used")


def _next_generation(store: SqliteStore, database: sqlite3.Connection) -> None:
    """The file's goes first, and may run ahead of the record's: a crash between them is no harm."""
    known = _identity(database) if store.record.exists() else None
    identity = StoreIdentity(
        id=known.id if known else secrets.token_hex(8),
        generation=known.generation + 1 if known else 1,
    )
    # A full disk must not keep a known store from opening.
    with contextlib.suppress(TreviError) if known else contextlib.nullcontext(), blaming(store):
        with database:
            database.execute("CREATE TABLE IF NOT EXISTS identity (id TEXT, generation INTEGER)")
            database.execute("DELETE FROM identity")
            database.execute("INSERT INTO identity VALUES (:id, :generation)", dict(identity))
        store.record.parent.mkdir(mode=0o700, exist_ok=True)
        write_document(identity, store.record)
        store.marker.unlink(missing_ok=True)


def _is_cut_short(path: Path, database: sqlite3.Connection) -> bool:
    """SQLite notices a missing page, but reads the missing part of one as zeros."""
    with contextlib.suppress(FileNotFoundError):
        if Path(f"{path}-wal").stat().st_size:  # The log has any page that is half written.
            return False
    return bool(path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0])


def _first_fault(database: sqlite3.Connection, page_check: str) -> str:
    (report,) = database.execute(f"PRAGMA {page_check}(1)").fetchone()
    return str(report).splitlines()[-1]


def _tables(database: sqlite3.Connection) -> set[str]:
    rows = database.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    )
    return {name for (name,) in rows}


def _is_of_kind(database: sqlite3.Connection, version: int, migrations: Sequence[str]) -> bool:
    """By its tables, since a format's number means nothing in another server's file."""
    with contextlib.closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(";".join(migrations[:version]))
        expected = _tables(blank)
    may_lack = len(expected) // 2 if version > len(migrations) else 0  # A later TREVI drops some.
    return version > 0 and len(expected - _tables(database)) <= may_lack
