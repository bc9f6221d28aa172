"""Small tables, as spreadsheets save them: comma, semicolon or tab separated."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from lstc.errors import TreviError

_DELIMITERS = "\t;,"
_HEADER_WITHIN_ROWS = 20
# A lone "#" before a delimiter heads a column of row numbers.
_COMMENT = re.compile(rf"^ *#(?![{_DELIMITERS}])[^\r\n]*", re.MULTILINE)


@dataclass(frozen=True)
class Table:
    columns: list[str] | None
    """The header's cells, by our names where we know them; None if there is no header."""
    rows: list[tuple[int, list[str]]]
    """With their line numbers. Empty rows, and empty cells at a row's end, are left out."""


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TreviError(f"{path} is not whole gzip data; copy it again.") from error
    except OSError as error:
        raise TreviError(f"Cannot read {path} ({error.strerror}); check the path.") from error


def read_text(path: Path) -> str:
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(
        read_bytes(path), cp_isolation=encodings, threshold=1
    ).best()
    if text is None or "\0" in str(text):
        raise TreviError(f"{path} is not text; save it as CSV or plain text, in UTF-8.")
    return unicodedata.normalize("NFC", str(text))


def without_comments(text: str) -> str:
    """The lines that begin with "#" are left empty, so that the others keep their numbers."""
    return _COMMENT.sub("", text)


def read_table(path: Path, names: Mapping[str, str], comments: bool = False) -> Table:
    """`names` gives our name for each header cell that we know, in lower case."""
    text = without_comments(read_text(path)) if comments else read_text(path)

    def fit(delimiter: str) -> tuple[int, int]:
        table = _headed(_rows(path, text, delimiter, strict=False), names)
        known = sum(column in names.values() for column in table.columns or ())
        return known, sum(len(cells) > 1 for _, cells in table.rows)

    # Only the right delimiter can be strict: under the others, good quotation marks look bad.
    return _headed(_rows(path, text, max(_DELIMITERS, key=fit), strict=True), names)


def _rows(path: Path, text: str, delimiter: str, strict: bool) -> list[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, line = [], 0
    try:
        for row in reader:
            line, cells = reader.line_num, [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((line, cells))
    except csv.Error as error:
        raise TreviError(
            f"{path}:{line + 1}: a quoted cell does not end properly ({error}); "
            "close its quotation marks, and double any inside it."
        ) from error
    return rows


def _headed(rows: list[tuple[int, list[str]]], names: Mapping[str, str]) -> Table:
    def known(at: int) -> int:
        return len({names[key] for cell in rows[at][1] if (key := _key(cell)) in names})

    # Whatever stands above the header is a title.
    header = max(range(min(len(rows), _HEADER_WITHIN_ROWS)), key=known, default=None)
    # One known word among several cells, below the first row, is more likely data.
    if header is None or known(header) < (1 if header == 0 or len(rows[header][1]) == 1 else 2):
        return Table(None, rows)
    columns = [names.get(_key(cell), cell) for cell in rows[header][1]]
    return Table(columns, rows[header + 1 :])


def with_stand_in(columns: list[str], wanted: str, stand_in: str) -> list[str]:
    """Where no column is the `wanted` one, the `stand_in` serves as it."""
    return columns if wanted in columns else [wanted if it == stand_in else it for it in columns]


def _key(cell: str) -> str:
    return cell.lower().replace("_", " ").replace("-", " ")
