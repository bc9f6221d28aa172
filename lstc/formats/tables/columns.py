"""The rows of a table as the records of stories."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from lstc.data.field_names import check_unread, field_keys, plain_name, term_named
from lstc.errors import StoryError
from lstc.formats.fields import LABELS, chosen_names, field_of, interpreted, labels_in
from lstc.formats.intake import ADDED_BY_RESULTS, as_text
from lstc.formats.layout import Layout
from lstc.formats.stream import InputStream, Placed
from lstc.formats.tables.table import BrokenRow, Table, trimmed

_log = logging.getLogger(__name__)

_MARKS_RESULTS = {"seq", "event", "topics", "scores"}
# Results put an apostrophe before a text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"^'(?='*[-=+@\t\n])")
_NUMBERED = re.compile(r"[\s_.-]*\d+$")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")
_WORDS_OF_A_BODY = 8
_NO_VALUE = {"NULL", "\\N", "NaN", "nan"}


def column_field(cell: str, layout: Layout) -> str | None:
    """Labels may have several columns, such as Topic 1 and Topic 2."""
    if cell.isdecimal():
        return None  # A number given for a column is its place.
    field = field_of(cell, layout)
    if field is None and field_of(_NUMBERED.sub("", cell), layout) == LABELS:
        return LABELS
    return None if field == "meta" else field


def records(source: InputStream, table: Table, layout: Layout, even_rows: bool) -> Placed:
    """With `even_rows`, a row with fewer or more cells than the header is a broken one."""
    columns = None
    for line, cells in table.rows:
        if isinstance(cells, BrokenRow):
            yield f"{source.name}:{line}", StoryError(cells[0])
            continue
        columns = columns or _Columns(source.name, table.columns, cells, layout)
        if trimmed(cells) == table.columns:
            continue  # Files that were joined keep their headers.
        try:
            if fault := source.fault_in("".join(cells), "row"):
                raise fault
            if even_rows:
                columns.check_width(cells)
            yield f"{source.name}:{line}", columns.record(cells)
        except StoryError as error:
            yield f"{source.name}:{line}", error


class _Columns:
    """Which column holds what."""

    def __init__(
        self, file: str, header: list[str] | None, first: list[str], layout: Layout
    ) -> None:
        self._file, self._layout = file, layout
        self._header = header or [""] * len(first)
        self._shown = ", ".join(f"{cell!r:.30}" for cell in trimmed(header or first)[:20])
        self._of_results = {plain_name(cell) for cell in self._header} >= _MARKS_RESULTS
        self._places = self._usual_places() | dict(self._chosen_places())
        if self._places.keys().isdisjoint(("title", "body")) and "status" not in self._places:
            raise StoryError(
                f"{file}: no column is known to hold the text, among {self._shown}; "
                "name it with --column body=NAME, or with no header, --column body=NUMBER."
            )
        self._taken = {at for places in self._places.values() for at in places}
        self._point_out_unused(first)

    def check_width(self, cells: list[str]) -> None:
        if not len(trimmed(cells)) <= len(self._header) <= len(cells):
            raise StoryError(
                f"the row should have {len(self._header)} cells, and has {len(cells)}; "
                "if it is whole, put its texts in quotation marks"
            )

    def record(self, cells: list[str]) -> dict[str, Any]:
        cells = cells + [""] * (len(self._header) - len(cells))
        if self._of_results:
            cells = [_GUARD.sub("", cell) for cell in cells]
        record: dict[str, Any] = {}
        for field, places in self._places.items():
            values = [as_text(self._header[at], self._value(field, cells[at])) for at in places]
            record[field] = self._labels(values) if field == LABELS else values[0]
        meta = self._others(cells)
        chosen = self._layout.columns
        unread = {name: cell for name, cell in meta.items() if cell not in _NO_VALUE}
        check_unread(
            {name: it for name, it in unread.items() if term_named(name) not in chosen}, record
        )
        if self._of_results:
            if meta.get("event") == "gap":
                return {"event": "gap"}
            added = {*ADDED_BY_RESULTS, "scores"}
            meta = {name: cell for name, cell in meta.items() if plain_name(name) not in added}
        return interpreted({**record, "meta": meta or None}, self._layout)

    def _value(self, field: str, cell: str) -> str:
        if self._of_results and field != "id":
            return cell
        if _SPREADSHEET_ERROR.fullmatch(cell):
            raise StoryError(f"a cell holds the spreadsheet's error {cell}; correct its formula")
        if field == "id" and _ROUNDED.fullmatch(cell):
            raise StoryError(f"a spreadsheet has rounded the id to {cell}; save the ids as text")
        if field in ("title", "body") or self._of_results:
            return cell
        # As databases and data frames write a gap, and the whole numbers of a column with one.
        return "" if cell in _NO_VALUE else _WHOLE_NUMBER.sub(r"\1", cell)

    def _labels(self, cells: list[str]) -> list[Any]:
        separator = "|" if self._of_results else self._layout.label_separator
        return [label for cell in cells for label in labels_in(cell, separator)]

    def _others(self, cells: list[str]) -> dict[str, str]:
        others: dict[str, str] = {}
        for at, cell in enumerate(cells):
            if cell and at not in self._taken:
                name = self._header[at] if at < len(self._header) else ""
                repeated = not name or name in self._header[:at]
                others[f"{name or 'column'} {at + 1}" if repeated else name] = cell
        return others

    def _usual_places(self) -> dict[str, list[int]]:
        """Of the names for one field, the one that intake prefers."""
        fields = [column_field(cell, self._layout) for cell in self._header]
        names = [
            _NUMBERED.sub("", cell) if field == LABELS else cell
            for cell, field in zip(self._header, fields, strict=True)
        ]
        chosen = chosen_names(self._layout)
        usual = [name for name, it in zip(names, fields, strict=True) if it and it not in chosen]
        numbered = {int(name) - 1 for name in chosen.values() if name.isdecimal()}
        found = {
            field: [at for at in self._under(field, names, key) if at not in numbered]
            for field, key in field_keys(dict.fromkeys(usual, "text")).items()
        }
        return {field: places for field, places in found.items() if places}

    def _chosen_places(self) -> Iterator[tuple[str, list[int]]]:
        for field, name in chosen_names(self._layout).items():
            if not name:
                continue
            places = self._under(field, self._header, name)
            if not places and field == LABELS:
                places = self._under(field, [_NUMBERED.sub("", it) for it in self._header], name)
            if not places and name.isdecimal() and 1 <= int(name) <= len(self._header):
                places = [int(name) - 1]
            if not places:
                raise StoryError(
                    f"{self._file} has no column {name!r}; choose one of {self._shown}."
                )
            yield field, places

    def _under(self, field: str, names: list[str], wanted: str) -> list[int]:
        places = [at for at, name in enumerate(names) if plain_name(name) == plain_name(wanted)]
        if len(places) > 1 and field != LABELS:
            raise StoryError(f"{self._file} has two columns {wanted!r}; rename or remove one.")
        return places

    def _point_out_unused(self, first: list[str]) -> None:
        for at, (name, cell) in enumerate(zip(self._header, first, strict=False)):
            if at in self._taken:
                continue
            hint = "%s: the column %r goes to 'meta'; if it holds the %s, give --column '%s=%s'."
            if column_field(name, self._layout) == LABELS:
                _log.info(hint, self._file, name, "labels", "topics", name)
            elif "body" not in self._places and len(cell.split()) >= _WORDS_OF_A_BODY:
                _log.info(hint, self._file, name, "text", "body", name or at + 1)
