"""Tables as spreadsheets save them: with commas, semicolons or tabs, or as an Excel workbook."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from lstc.data.field_names import plain_name
from lstc.errors import StoryError
from lstc.formats import jsontext
from lstc.formats.stream import MAX_LINE, STANDARD_INPUT, TOO_LONG, InputStream, Placed, opened
from lstc.formats.tables import workbook

Row = tuple[int, list[str]]
"""A line's number and its cells, without the spaces around them."""
NameOf = Callable[[str], str | None]
"""Our name for a header cell, if we know it."""

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_DELIMITERS = "\t;,"
_HEADER_WITHIN_ROWS = 20
_BAD_QUOTES = (
    "a quoted cell does not end properly, so the row is left out, to line {}; "
    "close its quotation marks, and double any inside it"
)
_TOO_MANY_CELLS = "the row has more cells than the header; put its text in quotes"
# A lone "#" before a delimiter heads a column of row numbers.
_COMMENT = re.compile(rf"^ *#(?![{_DELIMITERS}])[^\r\n]*", re.MULTILINE)


class BrokenRow(list[str]):
    """In place of a row's cells, what is wrong with it."""


@dataclass(frozen=True)
class Table:
    columns: list[str] | None
    """The header's cells; None if there is no header."""
    rows: Iterable[Row]
    """Those that are not empty."""
    known: int = 0
    """How many of our names the header has."""


def without_comments(text: str) -> str:
    """The lines that begin with "#" are left empty, so that the others keep their numbers."""
    return _COMMENT.sub("", text)


def read_table(
    path: Path, names: Mapping[str, str], comments: bool = False, strict: bool = True
) -> Table:
    """A small table, whole, with its columns by our `names` and no empty cell at a row's end.

    A `BrokenRow` fails the whole table if it is `strict`, and is otherwise among the rows.
    """
    ours = {plain_name(theirs): name for theirs, name in names.items()}

    def name_of(cell: str) -> str | None:
        return ours.get(plain_name(cell))

    def tidy(line: int, cells: list[str]) -> Row:
        if isinstance(cells, BrokenRow):
            if strict:
                raise StoryError(f"{path}:{line}: {cells[0]}.")
            return line, cells
        if source.fault_in("".join(cells), "row"):
            raise StoryError(f"{path}:{line}: the row is not text; save the file in UTF-8.")
        return line, [unicodedata.normalize("NFC", " ".join(it.split())) for it in trimmed(cells)]

    with opened(path) as source:
        if workbook.is_workbook(source.head):
            table = in_workbook(source, name_of)
        else:
            table = in_text(source, name_of, comments)
        columns = table.columns and [name_of(cell) or cell for cell in table.columns]
        return Table(columns, [tidy(*row) for row in table.rows], table.known)


def read_records(
    path: Path,
    names: Mapping[str, str],
    checked: Callable[[list[str]], list[str]],
    to_record: Callable[[list[tuple[str, str]]], object] = dict,
    comments: bool = False,
    strict: bool = True,
) -> Placed:
    """Of JSON, or of a small table, whose filled cells go by the header that `checked` returns."""
    with opened(path) as source:
        is_json = source.suffix in (".json", ".jsonl") or source.beginning.lstrip()[:1] in "{["
        # A table is opened again, which a pipe does not allow.
        is_piped = str(path) == STANDARD_INPUT or not path.is_file()
        if source.suffix not in TABLE_SUFFIXES and (is_json or is_piped):
            yield from jsontext.records(source)
            return
    table = read_table(path, names, comments, strict)
    columns = checked(table.columns or [])
    for line, cells in table.rows:
        place = f"{path}:{line}"
        if isinstance(cells, BrokenRow):
            yield place, StoryError(cells[0])
        elif len(cells) > len(columns):
            yield place, StoryError(_TOO_MANY_CELLS)
        else:
            yield place, to_record([it for it in zip(columns, cells, strict=False) if it[1]])


def in_text(
    source: InputStream, name_of: NameOf, comments: bool = False, tabs: bool = False
) -> Table:
    """Its rows are read as they are asked for."""
    beginning, lines = source.beginning, source.lines()
    if comments:
        beginning, lines = without_comments(beginning), map(without_comments, lines)
    delimiter = "\t" if tabs else preview(beginning, name_of)[0]
    return _headed(_rows(lines, delimiter), name_of)


def preview(beginning: str, name_of: NameOf) -> tuple[str, Table]:
    """The delimiter that fits a text best, and the table that it gives."""

    def under(delimiter: str) -> tuple[str, Table]:
        # Not strict: under the wrong delimiter, good quotation marks look bad.
        reader = csv.reader(
            re.findall(".*\n|.+", beginning), delimiter=delimiter, skipinitialspace=True
        )
        rows = enumerate(([cell.strip() for cell in row] for row in reader), start=1)
        table = _headed(itertools.islice(rows, 5 * _HEADER_WITHIN_ROWS), name_of)
        return delimiter, Table(table.columns, list(table.rows), table.known)

    def fit(tried: tuple[str, Table]) -> tuple[int, int]:
        return tried[1].known, sum(len(cells) > 1 for _, cells in tried[1].rows)

    return max(map(under, _DELIMITERS), key=fit)


def in_workbook(source: InputStream, name_of: NameOf, sheet: str | None = None) -> Table:
    """The sheet of that name, or else the only one with a header that we know."""
    tables = {name: _headed(rows, name_of) for name, rows in workbook.sheets(source, sheet)}
    # One known word may just be a note's heading.
    likely = [name for name, table in tables.items() if table.known > 1]
    likely = likely or [name for name, table in tables.items() if table.known]
    if len(likely) > 1:
        raise StoryError(
            f"{source.name} has tables on the sheets {', '.join(map(repr, likely))}; "
            "choose one with --sheet, or save it as a file of its own."
        )
    return tables[likely[0]] if likely else next(iter(tables.values()), Table(None, []))


def trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def with_stand_in(columns: list[str], wanted: str, stand_in: str) -> list[str]:
    """Where no column is the `wanted` one, the `stand_in` serves as it."""
    return columns if wanted in columns else [wanted if it == stand_in else it for it in columns]


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    unread, number, header = _Lines(lines), 1, (0, "")
    while True:
        taken: list[str] = []
        reader = csv.reader(
            unread.row(taken), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells, count = [cell.strip() for cell in next(reader)], len(taken)
            header = (len(cells), taken[0]) if len(cells) > header[0] else header
        except StopIteration:
            return
        except OverflowError:
            count = unread.skip_long_row(taken)
            cells = BrokenRow([f"the row, to line {number + count - 1}, is {TOO_LONG}; shorten it"])
        except csv.Error as error:
            if delimiter == "\t" and len(taken) == 1 and "expected after" in str(error):
                # Most programs quote nothing between tabs, so this just begins with a quotation.
                cells, count = [cell.strip() for cell in taken[0].split("\t")], 1
            else:
                count = unread.skip_broken_row(taken, delimiter, *header)
                cells = BrokenRow([_BAD_QUOTES.format(number + count - 1)])
        yield number, cells
        number += count


class _Lines:
    """A table's lines, with ways past a bad row. Each returns how many lines that row has."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._again, self._allowance = lines, list[str](), 1_000_000

    def row(self, taken: list[str]) -> Iterator[str]:
        size = 0
        while line := self._next():
            taken.append(line)
            if (size := size + len(line)) >= MAX_LINE:
                raise OverflowError
            yield line

    def skip_long_row(self, taken: list[str]) -> int:
        quotes, count, line = "".join(taken).count('"'), len(taken), taken[-1]
        while line and (quotes % 2 or not line.endswith("\n")):
            count += line.endswith("\n")
            quotes += (line := self._next()).count('"')
        return count

    def skip_broken_row(self, taken: list[str], delimiter: str, width: int, header: str) -> int:
        """Give back the rows that it swallowed. Unlike prose, they are spaced as the header is."""
        between = delimiter if f"{delimiter} " in header else f"{delimiter}(?! )"
        # Past the allowance they are left out, or each might be read as often as there are rows.
        self._allowance -= len(taken)
        count = 1 if self._allowance > 0 else len(taken)
        self._again += reversed(taken[count:])
        while (line := self._next()) and len(re.split(between, line)) < max(width, 2):
            count += 1
        self._again.append(line)
        return count

    def _next(self) -> str:
        return self._again.pop() if self._again else next(self._lines, "")


def _headed(rows: Iterator[Row], name_of: NameOf) -> Table:
    rows = (row for row in rows if any(row[1]))
    top = list(itertools.islice(rows, _HEADER_WITHIN_ROWS))
    known = [len({name_of(cell) for cell in cells} - {None}) for _, cells in top]
    # Whatever stands above the header is a title.
    header = max(range(len(top)), key=known.__getitem__, default=0)
    widths = [len(list(filter(None, cells))) for _, cells in top[: header + 1]]
    # One known word among several cells, below other such rows, is more likely data.
    if not any(known) or (known[header] == 1 and widths[-1] > 1 and max([0, *widths[:-1]]) > 1):
        return Table(None, itertools.chain(top, rows))
    return Table(trimmed(top[header][1]), itertools.chain(top[header + 1 :], rows), known[header])
