"""What a server needs of its database, whether that is SQLite or PostgreSQL.

The stores are written once, in the SQL that both accept, with sqlite3's placeholders and its
transactions: the first write opens one, and the end of a `with database:` block commits it.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol

from lstc.data.story import Story, identity
from trevi.protocol.message import ServerName

Parameters = Sequence[Any] | Mapping[str, Any]
MAX_KEY_BYTES = 2_600
"""For the texts of one entry in a PostgreSQL index, which with its other columns takes 2,704."""
STATEMENTS_KEPT = 1_000
"""Prepared, by a connection. A batch's statement comes in many sizes."""
_ROWS_A_STATEMENT, _ANY_SIZE_UP_TO = 256, 32


class Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...

    @property
    def description(self) -> Any: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...

    def close(self) -> None: ...

    def __iter__(self) -> Iterator[Any]: ...


class Database(Protocol):
    name: str
    """For messages. It holds no password."""
    file: Path | None
    errors: tuple[type[Exception], ...]
    """Those that blame the database, and not the request."""

    def execute(self, sql: str, parameters: Parameters = ..., /) -> Cursor: ...

    def executemany(self, sql: str, rows: Iterable[Parameters], /) -> object: ...

    def __enter__(self) -> object: ...

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
        /,
    ) -> bool | None: ...

    def can_index(self, *texts: str) -> bool:
        """Ask before storing a user's key: the error would pass for an outage."""

    def shared_time(self) -> float | None:
        """By the database's own clock, if it has one, which is the same for every host."""

    # PostgreSQL does the housekeeping below by itself.

    def prepare_for_stories(self) -> None:
        """Deleted text leaves no trace, and a bad byte in one row's text fails no query."""

    def shrink(self) -> bool:
        """Give a slice of the free pages back to the disk. Return whether there were any."""

    def empty_wal(self) -> bool:
        """The write-ahead log keeps deleted text. False if a reader needs it yet."""

    def scrub(self) -> None:
        """Rewrite the file, if that is quick: scraps of moved rows may be left in it."""


@dataclass(frozen=True, slots=True)
class Schema:
    """A server's tables. In each dialect, script n leads from format n to the next."""

    sqlite: Sequence[str]
    postgres: Sequence[str]


class Store(Protocol):
    """One server's state, which one process has open at a time."""

    @property
    def name(self) -> ServerName: ...

    def stand_by(self, stopping: Callable[[], bool]) -> bool:
        """Wait while another host has it, and return whether it is now ours."""

    def open(self, schema: Schema) -> contextlib.AbstractContextManager[Database]:
        """Own, verify and migrate it."""

    def is_in_use(self) -> bool: ...

    def watch(self) -> Callable[[], bool]:
        """A check that raises once the open store is lost, and says if it is to be handed over."""


def can_index_ids(database: Database, story: Story) -> bool:
    """Delivery indexes both of a story's ids, each with its source."""
    source, shared_id = identity(story)
    return database.can_index(source, shared_id) and database.can_index(source, story.id)


def execute_batch(database: Database, sql: str, rows: Iterable[Sequence[Any]]) -> list[Any]:
    """Run a statement with `{rows}` standing for `(?, ?), (?, ?), …`, and return what it gives.

    Many rows take several statements, of a few sizes, so that few have to be prepared.
    """
    left, found = list(rows), list[Any]()
    while left:
        power_of_two = min(_ROWS_A_STATEMENT, 1 << len(left).bit_length() - 1)
        count = len(left) if len(left) <= _ANY_SIZE_UP_TO else power_of_two
        marks = ", ".join([f"({', '.join('?' * len(left[0]))})"] * count)
        values = list(itertools.chain.from_iterable(left[:count]))
        cursor = database.execute(sql.replace("{rows}", marks), values)
        found += cursor.fetchall() if cursor.description else ()
        del left[:count]
    return found
