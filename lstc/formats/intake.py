"""The one gate through which a record from outside becomes a story."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from lstc.data.field_names import check_unread, field_keys, field_named, is_blank, plain_name
from lstc.data.limits import MAX_NAME_LENGTH, storable
from lstc.data.result import Result
from lstc.data.story import Story
from lstc.data.value import pack
from lstc.errors import StoryError, first_fault

MAX_STORY_BYTES = 500_000

ADDED_BY_RESULTS = Result.model_fields.keys() - Story.model_fields.keys()


def admit(record: object) -> Story:
    """Make a story of a record, or raise StoryError. Unknown fields are kept in `meta`."""
    if isinstance(record, Story):
        record = record.to_record()
    if not isinstance(record, Mapping):
        raise StoryError('a story must be an object such as {"title": "...", "body": "..."}')
    fields = _sort_fields(storable(record))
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


def as_text(key: str, value: Any) -> Any:
    """The value, without its markup if its key says that it is HTML."""
    if plain_name(key) != "bodyhtml" or not isinstance(value, str):
        return value
    from lstc.formats.markup import text_of  # Late, as it brings lxml.

    return text_of(value)


def _sort_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Put each of the record's values under the story's name for it, or else in `meta`."""
    given = dict(record)
    for key in ADDED_BY_RESULTS if _is_result(record) else ():
        given.pop(key, None)
    keys = field_keys(given)
    fields = {field: as_text(key, given.pop(key)) for field, key in keys.items()}
    if not given:
        return fields
    check_unread(given, fields)
    others = {key: it for key, it in given.items() if not (field_named(key) and is_blank(it))}
    if others and isinstance(meta := fields.get("meta", {}), dict):
        if clashes := others.keys() & meta.keys():
            raise StoryError(f"{min(clashes)!r} is both a field and in 'meta'; rename one")
        fields["meta"] = storable({"meta": meta | others})["meta"]  # Now one level deeper.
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
