"""The one gate through which a record from outside becomes a story."""

import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from lstc.errors import StoryError, first_fault
from lstc.names import check_unread, field_keys, field_named, is_blank, plain_name
from lstc.result import Result
from lstc.story import Story
from lstc.value import pack

MAX_STORY_BYTES = 500_000
MAX_NAME_LENGTH = 1_000
MAX_NESTING = 32

ADDED_BY_RESULTS = Result.model_fields.keys() - Story.model_fields.keys()
_SURROGATE = re.compile("[\ud800-\udfff]")


def admit(record: object) -> Story:
    """Make a story of a record, or raise StoryError. Unknown fields are kept in `meta`."""
    if isinstance(record, Story):
        record = record.to_record()
    if not isinstance(record, Mapping):
        raise StoryError('a story must be an object such as {"title": "...", "body": "..."}')
    fields = _sort_fields(_storable(record))
    try:
        story = Story.model_validate({name: _tidy(name, value) for name, value in fields.items()})
    except ValidationError as error:
        raise StoryError(first_fault(error)) from None
    if story.status == "usable" and not (story.title.strip() or story.body.strip()):
        raise StoryError("the story has no text; give it a 'title' or a 'body'")
    if story.status != "usable" and "id" not in fields:
        raise StoryError(f"a {story.status} story needs the 'id' of the story that it withdraws")
    if (size := len(pack(story))) > MAX_STORY_BYTES:
        raise StoryError(
            f"the story is {size:,} bytes, over the limit of {MAX_STORY_BYTES:,}; "
            "shorten it or split it"
        )
    return story


def check_admitted(story: Story) -> None:
    """Raise ValueError for a story that cannot have come through `admit`."""
    if len(story.version or "") > MAX_NAME_LENGTH:
        raise ValueError(f"has a version of over {MAX_NAME_LENGTH:,} characters")
    try:
        if _storable(story.meta) != story.meta:
            raise ValueError("has a 'meta' that is not plain JSON")
    except StoryError as error:
        raise ValueError(str(error)) from None


def as_text(key: str, value: Any) -> Any:
    """The value, without its markup if its key says that it is HTML."""
    if plain_name(key) != "bodyhtml" or not isinstance(value, str):
        return value
    from lstc.formats.wire import text_of  # Late, as it brings lxml.

    return text_of(value)


def _sort_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Put each of the record's values under the story's name for it, or else in `meta`."""
    added = ADDED_BY_RESULTS if _is_result(record) else set()
    given = {key: value for key, value in record.items() if key not in added}
    keys = field_keys(given)
    fields = {field: as_text(key, given.pop(key)) for field, key in keys.items()}
    check_unread(given, fields)
    others = {key: it for key, it in given.items() if not (field_named(key) and is_blank(it))}
    if others and isinstance(meta := fields.get("meta", {}), dict):
        if clashes := others.keys() & meta.keys():
            raise StoryError(f"{min(clashes)!r} is both a field and in 'meta'; rename one")
        fields["meta"] = _storable({"meta": meta | others})["meta"]  # Now one level deeper.
    return fields


def _is_result(record: dict[str, Any]) -> bool:
    topics = record.get("topics")
    return (
        isinstance(topics, list)
        and all(isinstance(topic, dict) and "topic" in topic for topic in topics)
        and (bool(topics) or "event" in record)
    )


def _tidy(name: str, value: Any) -> Any:
    if name == "source_topics":
        labels = value if isinstance(value, list) else [value]
        labels = [_name(name, label) for label in labels if not is_blank(label)]
        # macOS spells "é" as two characters, which would make one topic two.
        return list(dict.fromkeys(unicodedata.normalize("NFC", label) for label in labels))
    if name == "status":
        status = _name(name, value).lower()
        return "canceled" if status == "cancelled" else status
    if name == "embargo":
        return _instant(value)
    if name in ("id", "shared_id", "version", "language", "source"):
        return _name(name, value)
    return value


def _name(field: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise StoryError(f"{field!r} should hold text or a number, not {value!r:.40}")
    # Data frames write a column of whole numbers that has a gap as 7.0.
    name = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if len(name) > MAX_NAME_LENGTH:
        raise StoryError(f"{field!r} is over {MAX_NAME_LENGTH:,} characters; shorten it")
    return name


def _instant(value: object) -> datetime:
    try:
        return datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise StoryError(
            f"'embargo' is {value!r:.40}; write it in ISO 8601, as in 2030-01-31T09:00:00Z"
        ) from None


def _storable(value: Any, depth: int = 0) -> Any:
    """Copy a value so that JSON, msgpack, SQLite and spaCy can all take it."""
    if depth > MAX_NESTING:
        raise StoryError(f"the record is nested over {MAX_NESTING} levels deep; flatten it")
    match value:
        case str():
            return value if value.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", value)
        case float():
            return value if math.isfinite(value) else None
        case int():
            return value if -(2**63) <= value < 2**64 else str(value)
        case None:
            return None
        case datetime():
            return value.isoformat()
        case Mapping():
            return {_storable(str(key)): _storable(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [_storable(item, depth + 1) for item in value]
    raise StoryError(f"the record holds a value of type {type(value).__name__}; give it as text")
