"""Read a file of named queries or of subscriptions: JSON Lines, or a table with a header."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lstc.data.field_names import plain_name
from lstc.errors import TreviError
from lstc.formats.tables.table import read_records
from lstc.query import Query, parse_query
from trevi.protocol.subscriptions import SubscriptionRecord

OnError = Callable[[TreviError], None]

_COLUMNS = {plain_name(name): name for name in SubscriptionRecord.model_fields}
_EXAMPLE = '{"name": "grain", "query": "wheat OR corn"}'


def read_queries(path: Path, on_error: OnError) -> dict[str, Query]:
    """The valid queries by name, in the file's order. Invalid ones go to `on_error`."""
    queries: dict[str, Query] = {}
    for place, record in _named_records(path, on_error):
        try:
            if not isinstance(text := record.get("query"), str):
                raise TreviError(f"a name and a query are both needed; give them as in {_EXAMPLE}")
            queries[record["name"]] = parse_query(text)
        except TreviError as error:
            on_error(_placed(place, error))
    return queries


def read_subscriptions(path: Path, on_error: OnError) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record with its place. A misspelt key is refused, since it may be a destination's."""
    for place, record in _named_records(path, on_error):
        if unknown := record.keys() - _COLUMNS.values():
            remedy = f"leave it out, or rename it to one of {', '.join(_COLUMNS.values())}"
            on_error(TreviError(f"{place}: a subscription has no {min(unknown)!r:.60}; {remedy}."))
        else:
            yield place, record


def _named_records(path: Path, on_error: OnError) -> Iterator[tuple[str, dict[str, Any]]]:
    names = set()
    for place, record in read_records(path, _COLUMNS, partial(_header, path), strict=False):
        try:
            if isinstance(record, TreviError):
                raise record
            fields = _tidied(record) if isinstance(record, dict) else {}
            if not isinstance(name := fields.get("name"), str):
                raise TreviError(f"a name and a query are both needed; give them as in {_EXAMPLE}")
            if name in names:
                raise TreviError(f"an earlier query is named {name!r:.60} too; rename one")
        except TreviError as error:
            on_error(_placed(place, error))
        else:
            names.add(name)
            yield place, fields


def _tidied(record: Mapping[str, Any]) -> dict[str, Any]:
    """JSON made from a table keeps its headers, its numbers and its empty cells."""
    fields = {
        _COLUMNS.get(plain_name(key), key): str(it).strip() if type(it) in (str, int) else it
        for key, it in record.items()
    }
    return {key: it for key, it in fields.items() if it not in ("", None)}


def _placed(place: str, error: TreviError) -> TreviError:
    return TreviError(f"{place}: {str(error).removesuffix('.')}.")


def _header(path: Path, columns: list[str]) -> list[str]:
    if any(columns.count(name) != 1 for name in ("name", "query")):
        raise TreviError(f"{path} needs a header with one 'name' and one 'query' column; add it.")
    return columns
