"""Read rows only as far as they are wanted. PostgreSQL sends all of a query's rows at once."""

from collections.abc import Iterator
from typing import Any

from trevi.servers.storage.database import Database

_LARGEST_PAGE = 64


def rows_after(database: Database, query: str, after: int) -> Iterator[Any]:
    """The query is ordered by its first column, and has one parameter: where that is to start."""
    size = 1
    while True:
        rows = database.execute(f"{query} LIMIT ?", (after, size)).fetchall()
        yield from rows
        if len(rows) < size:
            return
        after, size = rows[-1][0], min(4 * size, _LARGEST_PAGE)
