"""Small tables, as spreadsheets save them: comma, semicolon or tab separated."""

import csv
import io
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from lstc.errors import TreviError

_DELIMITERS = "\t;,"
_HEADER_WITHIN_ROWS = 20


@dataclass(frozen=True)
class Table:
    columns: list[str] | None
    """The header's cells, by our names where we know them; None if there is no header."""
    rows: list[tuple[int, list[str]]]
    """With their line numbers. Empty rows, and empty cells at a row's end, are left out."""


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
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


def read_table(path: Path, names: Mapping[str, str]) -> Table:
    """`names` gives our name for each header cell that we know, in lower case."""
    text = read_text(path)
    try:
        tables = [_split(text, delimiter, names) for delimiter in _DELIMITERS]
    except csv.Error as error:
        raise TreviError(f"{path} is not a table ({error}); check its quotation marks.") from error

    def fit(table: Table) -> tuple[int, int]:
        known = sum(column in names.values() for column in table.columns or ())
        return known, sum(len(cells) > 1 for _, cells in table.rows)

    return max(tables, key=fit)


def _split(text: str, delimiter: str, names: Mapping[str, str]) -> Table:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for row in reader:
        cells = [" ".join(cell.split()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((reader.line_num, cells))

    def known(at: int) -> int:
        return len({names[key] for cell in rows[at][1] if (key := _key(cell)) in names})

    # Whatever stands above the header is a title.
    header = max(range(min(len(rows), _HEADER_WITHIN_ROWS)), key=known, default=None)
    # One known word among several cells, below the first row, is more likely data.
    if header is None or known(header) < (1 if header == 0 or len(rows[header][1]) == 1 else 2):
        return Table(None, rows)
    columns = [names.get(_key(cell), cell) for cell in rows[header][1]]
    return Table(columns, rows[header + 1 :])


def _key(cell: str) -> str:
    return cell.lower().replace("_", " ").replace("-", " ")
