"""A news story, its identity, and the digest by which repeats are recognised."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, PlainSerializer, model_validator

from lstc.data.value import Value

Status = Literal["usable", "withheld", "canceled"]

COPYRIGHT, USAGE_TERMS = _RIGHTS = "iptc:copyrightNotice", "iptc:usageTerms"
"""The keys in `meta` of a wire story's rights. They are no part of its digest."""
UNNAMED_NITF_SOURCE = "nitf"


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise ValueError("has no time zone; add one, as in 2030-01-31T09:00:00Z")
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999 in UTC") from None


Instant = Annotated[datetime, AfterValidator(_in_utc), PlainSerializer(datetime.isoformat)]


class WireRules(Value, frozen=True):
    """Rules on the order of versions, embargoes and kills that a story's wire format implies."""

    dated: Instant | None = None
    """When it was written. This orders two versions unless both have a `version`."""
    lifts_embargo: bool | None = None
    """It stands alone, as in NewsML-G2: the embargo of a lower version does not cover it."""
    revocable: bool | None = None
    """It is a kill that a version with a later date undoes, as Atom's tombstone is."""
    by_reference: bool | None = None
    """It is a notice that may lack the `source` or `shared_id` of its story, as in NITF."""


_NO_RULES = WireRules.model_construct()


class Story(Value, frozen=True):
    """One version of a news story. It is identified by (source, shared_id or id)."""

    id: str = ""
    """With none given, a hash of the title and body."""
    shared_id: str | None = None
    """The id that all its versions share, on wires that give each version its own `id`."""
    title: str = ""
    body: str = ""
    source_topics: list[str] | None = None
    """Its given labels. An empty list says that no topic applies; None says nothing."""
    version: str | None = None
    status: Status = "usable"
    embargo: Instant | None = None
    language: str | None = None
    source: str | None = None
    meta: dict[str, Any] | None = None
    """The feeder's own fields, passed on untouched."""
    wire_rules: WireRules | None = None
    """Set by the readers of wire formats. It is no part of the story's digest."""

    @model_validator(mode="before")
    @classmethod
    def _name_by_content(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not fields.get("id"):
            text = [str(fields.get("title", "")), str(fields.get("body", ""))]
            return {**fields, "id": _sha256(text)[:20]}
        return fields


_FIELDS = set(Story.model_fields)


def identity(story: Story) -> tuple[str, str]:
    return story.source or "", story.shared_id or story.id


def story_fields(story: Story) -> dict[str, Any]:
    """The `Story` fields as a dict, without those that a `Result` adds."""
    return story.model_dump(include=_FIELDS, exclude_none=True)


def example_fields(story: Story) -> dict[str, Any]:
    """Its identity and text, which are all that a model keeps of a story that it learns from."""
    return story.model_dump(include={"id", "shared_id", "source", "title", "body"})


def digest(story: Story) -> str:
    """A hash that two stories share only if one repeats the other.

    Journals and archives store it, so what goes into it must never change.
    """
    fields = story_fields(story)
    fields.pop("wire_rules", None)
    if story.meta and story.meta.keys() & _RIGHTS:
        fields["meta"] = {key: it for key, it in fields["meta"].items() if key not in _RIGHTS}
        if not fields["meta"]:
            del fields["meta"]
    return _sha256(fields)[:32]


def rules_of(story: Story) -> WireRules:
    return story.wire_rules or _NO_RULES


def language_of(story: Story, default: str) -> str:
    return primary_language(story.language or default)


def is_readable(story: Story, language: str) -> bool:
    """Whether the story is in this language, and neither killed nor withheld."""
    return story.status == "usable" and language_of(story, language) == language


def needs_detection(story: Story) -> bool:
    """Whether it declares no language, and is neither killed nor withheld."""
    return story.status == "usable" and not story.language


def primary_language(tag: str) -> str:
    """A language tag without its region: 'pt-BR' gives 'pt'."""
    return tag.replace("_", "-").partition("-")[0].lower()


def _sha256(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
