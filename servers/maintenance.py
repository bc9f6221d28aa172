"""What an operator's commands do to the three stores: prepare, check, copy and restore them."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from trevi.protocol.message import ServerName
from trevi.servers import store as stores
from trevi.servers.backup import copy_database
from trevi.servers.database import connect_read_only
from trevi.servers.delivery import damage, schema
from trevi.servers.delivery.archive import Archive
from trevi.servers.lexical import store as lexical
from trevi.servers.ownership import owning
from trevi.servers.parser import journal
from trevi.servers.store import DamagedStoreError, Store, blaming, open_store

_MIGRATIONS: dict[ServerName, Sequence[str]] = {
    "parser": journal.MIGRATIONS,
    "lexical": lexical.MIGRATIONS,
    "delivery": schema.MIGRATIONS,
}
# SQLite checks a file's structure, and never looks inside a value.
_DAMAGED_ROWS: dict[ServerName, Callable[[sqlite3.Connection], Iterable[str]]] = {
    "parser": journal.damaged_rows,
    "lexical": lexical.damaged_rows,
    "delivery": damage.damaged_rows,
}


def prepare(store: Store) -> None:
    """Verify the file as its server would, and make or migrate it."""
    with open_store(store, _MIGRATIONS[store.name]):
        pass


def check_identity(store: Store) -> None:
    """Raise unless the file is there and is this store. It takes no time, whatever the size."""
    stores.verify(store, _MIGRATIONS[store.name], page_check=None)


def check_pages(store: Store) -> None:
    """The same, and read every page and every index. Its server may be running."""
    stores.verify(store, _MIGRATIONS[store.name], "integrity_check")


def damaged_rows(store: Store) -> list[str]:
    """For a file with sound pages: a sentence on each story, model or name that cannot be read."""
    with blaming(store), connect_read_only(store.path) as database:
        return list(_DAMAGED_ROWS[store.name](database))


def copy_stopped(store: Store, folder: Path) -> None:
    with owning(store.path):
        copy_database(store.path, folder)


def check_copy(store: Store, copy: Store) -> None:
    """A copy is made page by page, so its damage is the original's."""
    try:
        check_pages(copy)
    except DamagedStoreError as error:
        raise DamagedStoreError(store, error.fault) from error


def prepare_restored(copies: Mapping[ServerName, Store], began: str) -> int:
    """Ready the files of a backup that began at this time. Return how many stories were parked."""
    with (
        open_store(copies["parser"], journal.MIGRATIONS) as parser,
        open_store(copies["lexical"], lexical.MIGRATIONS) as lexicon,
        open_store(copies["delivery"], schema.MIGRATIONS) as delivery,
    ):
        for database in (lexicon, delivery):
            with database:  # Positions in the old logs mean nothing now.
                database.execute("UPDATE log SET id = lower(hex(randomblob(8)))")
        # They may have been killed since, and would go out before the kill could be fed again.
        held = Archive(delivery).give_back_held()
        reason = "it was under embargo in a restored backup; feed any later kills, then retry it"
        return journal.Journal(parser).park_embargoed(held, began, reason)
