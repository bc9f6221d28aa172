"""A result as IPTC's News in JSON."""

import re
from typing import Any
from urllib.parse import quote

from lstc.result import Entity, Result, Topic
from lstc.story import identity

CREATOR = "trevi"
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:([\w.~:/?@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})+", re.ASCII)
_MEDIA_TOPIC = re.compile(r"medtop:([0-9]{8})")
_NAME_LISTS = {
    **dict.fromkeys(["PERSON", "PER"], "people"),
    **dict.fromkeys(["GPE", "LOC", "FAC"], "places"),
    "ORG": "organisations",
}


def to_ninjs(result: Result, status_key: str) -> dict[str, Any]:
    """The status is all that 2.1 and 3.1 spell differently here, and "usable" is its default."""
    document: dict[str, Any] = {
        "uri": _uri(*identity(result)),
        "type": "text",
        "version": result.version,
        status_key: None if result.status == "usable" else result.status,
        "language": result.language,
        "headlines": [{"role": "main", "value": result.title}] if result.title else None,
        "bodies": [{"role": "main", "value": result.body}] if result.body else None,
        "subjects": [*map(_concept, result.source_topics or ()), *map(_subject, result.topics)],
    }
    for entity in result.entities:
        if key := _NAME_LISTS.get(entity.type):
            document.setdefault(key, []).append(_name(entity))
    return {key: value for key, value in document.items() if value}


def _uri(source: str, story: str) -> str:
    is_own = _URI.fullmatch(story)
    return story if is_own else f"urn:trevi:{quote(source, safe='')}:{quote(story, safe='')}"


def _concept(code: str) -> dict[str, Any]:
    if found := _MEDIA_TOPIC.fullmatch(code):
        return {"uri": f"http://cv.iptc.org/newscodes/mediatopic/{found[1]}"}
    return {"uri" if "://" in code and _URI.fullmatch(code) else "literal": code}


def _subject(topic: Topic) -> dict[str, Any]:
    ours = {"creator": CREATOR, "confidence": round(100 * topic.score)}
    return {"name": topic.label or topic.topic, "rel": "about", **_concept(topic.topic), **ours}


def _name(entity: Entity) -> dict[str, Any]:
    known = _concept(entity.id) if entity.id else {}
    return {"name": entity.name or entity.text, "rel": "mentions", **known}
