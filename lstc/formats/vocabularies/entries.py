"""Read lexicon entries: JSON Lines, a table, a list with one a line, or WordNet."""

import functools
import importlib.util
import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lstc.data.lexicon import RULES, WITH_TYPE, Entry
from lstc.data.story import primary_language
from lstc.errors import TreviError, first_fault
from lstc.formats.stream import STANDARD_INPUT, Placed, read_text
from lstc.formats.tables.table import TABLE_SUFFIXES, read_records, with_stand_in, without_comments
from lstc.formats.vocabularies import wordnet

_log = logging.getLogger(__name__)

_COLUMNS = {
    **{field: field for field in Entry.model_fields},
    **dict.fromkeys(["name", "term", "word", "pattern", "expression"], "text"),
    **dict.fromkeys(["alias", "also known as"], "aliases"),
    **dict.fromkeys(["ticker", "symbol", "wikidata", "wikidata id"], "id"),
    "other ids": "other_ids",
    "company": "company",  # The name, unless another column is.
}
_BETWEEN_ITEMS = re.compile("[|;]")
_FROM_SUGGEST = {"stories", "score"}


def make_entry(fields: Mapping[str, Any]) -> Entry:
    try:
        entry = Entry.model_validate({name: value for name, value in fields.items() if value})
    except ValidationError as error:
        raise TreviError(f"{first_fault(error)}; see `trevi lexicon add --help`") from None
    _check_language(entry.language)
    return entry


def read_entries(
    path: Path, defaults: Mapping[str, str | None], on_error: Callable[[TreviError], None]
) -> list[Entry]:
    """Rows for one name add up to one entry. `defaults` fill in what a row leaves out."""
    _check_language(defaults.get("language"))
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
    if fields["kind"] not in WITH_TYPE and "type" not in given:
        fields.pop("type", None)
    if fields["kind"] not in RULES and fields.pop("topic", None) and "topic" in given:
        unused.add("topic")  # A glossary may well have such a column.
    for name in ("id", "topic"):
        if isinstance(fields.get(name), int):
            fields[name] = str(fields[name])
    for name in ("aliases", "other_ids"):
        if isinstance(items := fields.get(name), str):
            fields[name] = [item for item in _BETWEEN_ITEMS.split(items) if item.strip()]
    return make_entry(fields)


def _check_language(tag: str | None) -> None:
    """An entry for a language that no pipeline has would never be used."""
    if tag and primary_language(tag) not in _spacy_languages():
        raise TreviError(f"{tag!r} is no language's code; give one such as 'en' or 'pt'")


@functools.cache
def _spacy_languages() -> set[str]:
    """By their folders, since importing spaCy takes seconds."""
    package = importlib.util.find_spec("spacy")
    assert package is not None
    folders = (Path(it, "lang") for it in package.submodule_search_locations or ())
    return {code.name for folder in folders for code in folder.iterdir() if code.is_dir()}


def _records(path: Path) -> Placed:
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    is_json = suffix in (".jsonl", ".json") or (name.endswith(".gz") and suffix != ".txt")
    if is_json or suffix in TABLE_SUFFIXES or str(path) == STANDARD_INPUT:
        header = functools.partial(_header, path)
        return read_records(path, _COLUMNS, header, _record, comments=True)
    return _lines(path)


def _lines(path: Path) -> Placed:
    in_columns = TreviError("the line has columns; name the file .tsv, and give it a header")
    for number, line in enumerate(without_comments(read_text(path)).splitlines(), start=1):
        if text := line.strip():
            yield f"{path}:{number}", in_columns if "\t" in text else {"text": text}


def _header(path: Path, written: list[str]) -> list[str]:
    columns = with_stand_in(written, "text", "company")
    if "text" not in columns:
        raise TreviError(f"{path} needs a header with a 'text' or 'name' column; add one.")
    if twice := [name for name in ("text", "type", "topic") if columns.count(name) > 1]:
        raise TreviError(f"{path} has two columns for the {twice[0]!r}; rename or remove one.")
    return columns


def _record(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Aliases and ids may have several columns. The first id is the main one."""

    def under(name: str) -> list[str]:
        return [cell for column, cell in pairs if column == name]

    main, *others = under("id") or [""]
    return dict(pairs) | {
        "id": main,
        "other_ids": "|".join(others + under("other_ids")),
        "aliases": "|".join(under("aliases")),
    }
