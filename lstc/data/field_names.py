"""Aliases of a story's fields, as JSON keys and as column headers."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from lstc.data.story import Story
from lstc.errors import StoryError

# Each list is in order of preference, after the story's own name.
_OTHER_NAMES = {
    "title": ["headline"],
    "body": ["text", "content"],
    "source_topics": ["topics", "topic", "labels", "label"],
    "status": ["pubstatus"],
    "embargo": ["embargoed until", "embargo until", "embargo date", "embargoed"],
}
# These have other uses too, so they count only where the value is of the field's kind.
_LIKELY_NAMES = {
    "id": ["story id", "article id", "news id", "doc id", "document id", "guid"],
    "title": ["heading", "article title", "story title", "news title"],
    "body": [
        *("article", "story", "body text", "full text", "article text", "article body"),
        *("story text", "news text", "body html"),
        *("description", "abstract", "summary", "short description"),
    ],
    "source_topics": [
        *("categories", "category", "classes", "class", "class index"),
        *("tags", "tag", "subjects", "section"),
    ],
    "language": ["lang"],
}


@functools.lru_cache(maxsize=1_000)
def plain_name(name: str) -> str:
    """Normalise a key, so that "Full Text", "full_text" and "fullText" are equal."""
    return re.sub(r"[\s_-]+", "", name).lower()


_FIELDS = {
    plain_name(name): field
    for field in Story.model_fields
    for name in (field, *_OTHER_NAMES.get(field, ()), *_LIKELY_NAMES.get(field, ()))
}
_RANKS = {name: rank for rank, name in enumerate(_FIELDS)}
_ONLY_LIKELY = {plain_name(name) for names in _LIKELY_NAMES.values() for name in names}


def field_named(name: str) -> str | None:
    return _FIELDS.get(plain_name(name))


def field_keys(record: Mapping[str, Any]) -> dict[str, str]:
    """For each of the story's fields that the record has, the key that holds it."""
    keys: dict[str, str] = {}
    for key, field, is_certain in _candidates(tuple(record)):
        value = record[key]
        if field in keys or is_blank(value) or (field == "embargo" and _says_no(value)):
            continue
        if is_certain or _suits(field, value):
            keys[field] = key
    return keys


@functools.lru_cache(maxsize=16)  # The records of a file mostly have the same keys.
def _candidates(keys: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    """The keys that may hold a field, best first, with that field and whether they surely do."""
    named = [(key, plain_name(key)) for key in keys if field_named(key)]
    named.sort(key=lambda it: _RANKS[it[1]])
    return [(key, _FIELDS[name], name not in _ONLY_LIKELY) for key, name in named]


def term_named(name: str) -> str | None:
    """Return "embargo" or "status" if the key seems to name that field, and otherwise None."""
    if plain_name(name).startswith("embargo"):
        return "embargo"
    return "status" if field_named(name) == "status" else None


def check_unread(unread: Mapping[str, Any], fields: Mapping[str, Any]) -> None:
    """Raise if a key that was not read as a field seems to hold an embargo or a status.

    It would end up in `meta`, and the story would go out when it should not.
    """
    for key, value in unread.items():
        term = term_named(key)
        if term and not (is_blank(value) or _says_no(value) or value == fields.get(term)):
            raise StoryError(
                f"{key!r:.40} may state the {term}, but is not read as that; give one {term}, "
                f"under {term!r}, or say where it is with --column {term}=NAME"
            )


def _says_no(value: object) -> bool:
    return value is False or (isinstance(value, str) and value.strip().lower() in ("false", "no"))


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _suits(field: str, value: object) -> bool:
    values = value if field == "source_topics" and isinstance(value, list) else [value]
    kinds = (str, int) if field in ("id", "source_topics") else (str,)
    return all(type(it) in kinds for it in values)
