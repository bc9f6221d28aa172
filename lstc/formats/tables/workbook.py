"""The sheets of an Excel workbook, with each cell as the text that a CSV would hold."""

import contextlib
import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from lstc.errors import StoryError
from lstc.formats.stream import InputStream

Rows = Iterator[tuple[int, list[str]]]

_ZIP_MAGIC = b"PK\x03\x04"
_MAX_GROWTH, _ALWAYS_TAKEN = 100, 50_000_000


def is_workbook(head: bytes) -> bool:
    return head.startswith(_ZIP_MAGIC)


def sheets(source: InputStream, wanted: str | None) -> list[tuple[str, Rows]]:
    """The one that is wanted, or else all that are visible."""
    import openpyxl

    packed = source.bytes.read()  # A zip archive is read from its end, which a pipe cannot give.
    with _explained(source), warnings.catch_warnings(action="ignore"):  # They are about styles.
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(packed)).infolist())
        if size > max(_ALWAYS_TAKEN, _MAX_GROWTH * len(packed)):
            raise StoryError(
                f"{source.name}: the workbook unpacks to {size:,} bytes, over the limit of "
                f"{_ALWAYS_TAKEN:,} or {_MAX_GROWTH} times its size; save it as CSV."
            )
        book = openpyxl.load_workbook(
            io.BytesIO(packed), read_only=True, data_only=True, keep_links=False
        )
    if wanted is None:
        chosen = [it for it in book.worksheets if it.sheet_state == "visible"]
    else:
        key = wanted.strip().casefold()
        chosen = [it for it in book.worksheets if it.title.strip().casefold() == key]
        if not chosen:
            names = ", ".join(repr(it.title) for it in book.worksheets)
            raise StoryError(f"{source.name} has no sheet {wanted!r}; choose one of {names}.")
    return [(sheet.title, _rows(source, sheet)) for sheet in chosen]


def _rows(source: InputStream, sheet: Any) -> Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state a size that would hide rows.
    with _explained(source):
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            texts = (unescape(_text(value)) for value in values)
            yield number, [text.replace("\r\n", "\n").strip() for text in texts]


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}".upper()  # The digits that Excel keeps and shows.
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)


@contextlib.contextmanager
def _explained(source: InputStream) -> Iterator[None]:
    try:
        yield
    except StoryError:
        raise
    except Exception as error:  # openpyxl passes on the errors of zipfile, zlib and its parsers.
        raise StoryError(
            f"{source.name}: this is not a whole Excel workbook; "
            "copy it again, save it as .xlsx or CSV, or if it is a zip archive, unpack it."
        ) from error
