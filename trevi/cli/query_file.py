"""Read a file of named queries: JSON Lines, or a table with `name` and `query` columns."""

from collections.abc import Callable
from pathlib import Path

from lstc.errors import TreviError
from lstc.formats import jsontext
from lstc.formats.stream import STANDARD_INPUT, Placed, opened
from lstc.formats.tables.table import read_table
from lstc.query import Query, parse_query

_COLUMNS = {"name": "name", "query": "query"}
_EXAMPLE = '{"name": "grain", "query": "wheat OR corn"}'


def read_queries(path: Path, on_error: Callable[[TreviError], None]) -> dict[str, Query]:
    """The valid queries by name, in the file's order. Invalid ones go to `on_error`."""
    queries: dict[str, Query] = {}
    for place, record in _records(path):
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
    match record:
        case {"name": str(name) | int(name), "query": str(text)} if str(name).strip():
            return str(name).strip(), text
    raise TreviError(f"a name and a query are both needed; give them as in {_EXAMPLE}")


def _records(path: Path) -> Placed:
    with opened(path) as source:
        # A table is opened again, which a pipe does not allow.
        is_piped = str(path) == STANDARD_INPUT or not path.is_file()
        if is_piped or source.head.lstrip(b"\0\xef\xbb\xbf\xfe\xff \t\r\n")[:1] in b"{[":
            yield from jsontext.records(source)
            return
    table = read_table(path, _COLUMNS)
    columns = table.columns or []
    if any(columns.count(name) != 1 for name in _COLUMNS):
        raise TreviError(f"{path} needs a header with one 'name' and one 'query' column; add it.")
    too_long = TreviError("the row has more cells than the header; put its query in quotes")
    for line, cells in table.rows:
        record = dict(zip(columns, cells, strict=False))
        yield f"{path}:{line}", too_long if len(cells) > len(columns) else record
