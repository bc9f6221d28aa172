"""Read a file of named queries: JSON Lines, or a table with `name` and `query` columns."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lstc.data.field_names import plain_name
from lstc.errors import TreviError
from lstc.formats.tables.table import read_records
from lstc.query import Query, parse_query

_COLUMNS = {"name": "name", "query": "query"}
_EXAMPLE = '{"name": "grain", "query": "wheat OR corn"}'


def read_queries(path: Path, on_error: Callable[[TreviError], None]) -> dict[str, Query]:
    """The valid queries by name, in the file's order. Invalid ones go to `on_error`."""
    queries: dict[str, Query] = {}
    for place, record in read_records(path, _COLUMNS, partial(_header, path), strict=False):
        try:
            name, text = _name_and_text(record)
            if name in queries:
                raise TreviError(f"an earlier query is named {name!r:.60} too; rename one")
            queries[name] = parse_query(text)
        except TreviError as error:
            on_error(TreviError(f"{place}: {str(error).removesuffix('.')}."))
    return queries


def _name_and_text(record: object) -> tuple[str, str]:
    if isinstance(record, TreviError):
        raise record
    if isinstance(record, dict):  # JSON made from a table keeps its headers, and its numbers.
        record = {plain_name(key): value for key, value in record.items()}
    match record:
        case {"name": str(name) | int(name), "query": str(text) | int(text)} if str(name).strip():
            return str(name).strip(), str(text)
    raise TreviError(f"a name and a query are both needed; give them as in {_EXAMPLE}")


def _header(path: Path, columns: list[str]) -> list[str]:
    if any(columns.count(name) != 1 for name in _COLUMNS):
        raise TreviError(f"{path} needs a header with one 'name' and one 'query' column; add it.")
    return columns
