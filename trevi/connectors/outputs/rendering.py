"""A result as the bytes of each output format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping

import msgspec
import pydantic_core

from lstc.data.names import distinct_names
from lstc.data.result import Result
from trevi.connectors.outputs.ninjs import to_ninjs
from trevi.protocol.destinations import Format

_OWN_COLUMNS = (
    "seq",
    "event",
    "id",
    "shared_id",
    "source",
    "version",
    "status",
    "language",
    "title",
    "body",
)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# JSON may leave these as they are, but some readers end a line at them and terminals obey them.
_BEST_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029]")
# Where pydantic may spell a very large or small number otherwise than `json` does.
_UNUSUAL_NUMBER = re.compile(rb"\de|0\.0000")


def json_line(record: Mapping[str, object]) -> bytes:
    return _as_line(json.dumps(record, ensure_ascii=False).encode())


def _result_line(result: Result) -> bytes:
    """As `json_line`, in half the time. Only `meta` has numbers that are not rounded."""
    if result.meta and _UNUSUAL_NUMBER.search(pydantic_core.to_json(result.meta)):
        return json_line(result.to_record())
    compact = result.__pydantic_serializer__.to_json(result, exclude_none=True)
    return _as_line(msgspec.json.format(compact, indent=0))


def _as_line(text: bytes) -> bytes:
    if not text.isascii() or b"\x7f" in text:
        text = _BEST_ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text.decode()).encode()
    return text + b"\n"


def heading(form: Format) -> bytes:
    """What a file begins with. Excel needs the byte order mark to read UTF-8."""
    columns = (*_OWN_COLUMNS, "topics", "scores", "entities")
    return "\ufeff".encode() + _csv_row(columns) if form == "csv" else b""


def render(result: Result, form: Format) -> bytes:
    """Empty for a gap in ninjs, which has no way to say that."""
    if form == "json":
        return _result_line(result)
    if form != "csv":
        spell = str.lower if form == "ninjs-2.1" else str
        return b"" if result.event == "gap" else json_line(to_ninjs(result, spell))
    lists = (
        [topic.topic for topic in result.topics],
        [str(topic.score) for topic in result.topics],
        [entity.text for entity in distinct_names(result.entities)],
    )
    return _csv_row(
        [*(str(getattr(result, it) or "") for it in _OWN_COLUMNS), *map("|".join, lists)]
    )


def media_type(form: Format) -> str:
    return "text/csv; charset=utf-8" if form == "csv" else "application/json"


def _csv_row(cells: Iterable[str]) -> bytes:
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell.
    writer = csv.writer(row := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return row.getvalue().encode()
