"""Read lexicon entries: JSON Lines, a table, a list with one a line, or WordNet."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lstc.errors import TreviError, first_fault
from lstc.formats import wordnet
from lstc.formats.reading import STANDARD_INPUT, read_records
from lstc.formats.table import read_table, read_text
from lstc.lexicon import Entry

_log = logging.getLogger(__name__)

_COLUMNS = {
    **{field: field for field in Entry.model_fields},
    **dict.fromkeys(["name", "term", "word", "pattern", "expression"], "text"),
    **dict.fromkeys(["alias", "also known as"], "aliases"),
    **dict.fromkeys(["ticker", "wikidata", "wikidata id"], "id"),
}
_BETWEEN_ALIASES = re.compile("[|;]")
_FROM_SUGGEST = {"stories", "score"}

Placed = Iterator[tuple[str, object]]


def make_entry(fields: Mapping[str, Any]) -> Entry:
    try:
        return Entry.model_validate({name: value for name, value in fields.items() if value})
    except ValidationError as error:
        raise TreviError(f"{first_fault(error)}; see `trevi lexicon add --help`") from None


def read_entries(
    path: Path, defaults: Mapping[str, str | None], on_error: Callable[[TreviError], None]
) -> list[Entry]:
    """Rows for one name add up to one entry. `defaults` fill in what a row leaves out."""
    if path.is_dir() or path.name == wordnet.INDEX:
        return list(wordnet.read_wordnet(path))
    entries: dict[str, Entry] = {}
    unused: set[str] = set()
    for place, record in _records(path):
        try:
            entry = _entry(record, defaults, unused)
            earlier = entries.get(entry.key, entry)
            if earlier.id and entry.id and earlier.id != entry.id:
                raise TreviError(f"{entry.text!r} already has the id {earlier.id!r}; rename one")
            entries[entry.key] = earlier.merged(entry)
        except TreviError as error:
            on_error(TreviError(f"{place}: {error}."))
    if unused := unused - _FROM_SUGGEST:
        _log.warning("%s: left out %s.", path, ", ".join(map(repr, sorted(unused))))
    return list(entries.values())


def _entry(record: object, defaults: Mapping[str, str | None], unused: set[str]) -> Entry:
    if isinstance(record, TreviError):
        raise record
    if not isinstance(record, dict):
        raise TreviError(
            'an entry must be an object such as {"kind": "term", "text": "bond issue"}'
        )
    given = {key.strip().lower(): value for key, value in record.items() if value}
    unused |= given.keys() - Entry.model_fields.keys()
    fields = {**defaults, **given}
    if not fields.get("kind"):
        raise TreviError("the entry has no 'kind'; give it one, or give them all one with --kind")
    fields["kind"] = str(fields["kind"]).strip().lower()
    if isinstance(fields.get("id"), int):
        fields["id"] = str(fields["id"])
    if isinstance(aliases := fields.get("aliases"), str):
        fields["aliases"] = [alias for alias in _BETWEEN_ALIASES.split(aliases) if alias.strip()]
    return make_entry(fields)


def _records(path: Path) -> Placed:
    if str(path) == STANDARD_INPUT or {".jsonl", ".json", ".gz"} & {path.suffix.lower()}:
        return read_records(str(path))
    if path.suffix.lower() in (".csv", ".tsv"):
        return _rows(path)
    lines = enumerate(read_text(path).splitlines(), start=1)
    return ((f"{path}:{number}", {"text": line}) for number, line in lines if line.strip())


def _rows(path: Path) -> Placed:
    table = read_table(path, _COLUMNS)
    columns = table.columns or []
    if "text" not in columns:
        raise TreviError(f"{path} needs a header with a 'text' or 'name' column; add one.")
    if twice := [name for name in ("text", "id", "type") if columns.count(name) > 1]:
        raise TreviError(f"{path} has two columns for the {twice[0]!r}; rename or remove one.")
    for line, cells in table.rows:
        pairs = list(zip(columns, cells, strict=False))
        aliases = "|".join(cell for column, cell in pairs if column == "aliases").strip("|")
        too_long = TreviError("the row has more cells than the header; put its text in quotes")
        record = too_long if len(cells) > len(columns) else dict(pairs) | {"aliases": aliases}
        yield f"{path}:{line}", record
