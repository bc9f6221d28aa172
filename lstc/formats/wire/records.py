"""What every format shares: how its status, embargo, subjects and ids become ours."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, TypeAlias

from lstc.data.story import COPYRIGHT, USAGE_TERMS, WireRules
from lstc.errors import StoryError
from lstc.formats.dates import moment, timestamp
from lstc.formats.markup import without_headline

_STATUSES = {
    **dict.fromkeys(["", "usable", "useable", "published", "corrected"], "usable"),
    **dict.fromkeys(["withheld", "withhold"], "withheld"),
    **dict.fromkeys(["canceled", "cancelled", "cancel", "killed", "kill"], "canceled"),
    "embargoed": "embargoed",
}
_LAST_ZONE = timezone(timedelta(hours=-12))
_IPTC_CODE = re.compile(
    r"(?:medtop:|subj:|https?://cv\.iptc\.org/newscodes/(?:mediatopic|subjectcode)/)?"
    r"((?:0[1-9]|1[0-7])\d{6}|200\d{5})"
)
_IPTC_SCHEME = re.compile(r"(?i)^$|iptc|^(medtop|media.?topics?|subj|subject.?codes?)$")
_MEDIA = re.compile(
    "audio|video|picture|photo|image|graphic|animat|interactive|event|planning|concept"
)
# "Not for publication in Canada" is about the story, and its receivers must see it.
_NOT_PUBLIC = re.compile(
    r"(?i)(not (intended )?for publication|nicht zur ver\w+\b)(?!( or \w+| bestimmt)?,? "
    r"(before|until|prior|in|on|online|outside|without|by|vor|bis|außerhalb|ohne)\b)"
)
_ISSUER = re.compile(r"(?:urn:newsml:|tag:|https?://(?:[^/@]*@)?(?:www\.)?)([^/:,?#]+)", re.I)
_MAX_META_LENGTH = 2_000
_COMPARED_ITEMS = 500
NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class NotAStory:
    """A picture, a package or the like, for the caller to skip and count."""

    kind: str


Item: TypeAlias = dict[str, Any] | NotAStory | StoryError


@dataclass(frozen=True, slots=True, kw_only=True)
class WireItem:
    """An item in its provider's words. What it does not state is empty."""

    source: str
    id: str = ""
    shared_id: str = ""
    kind: str = "text"
    title: str = ""
    body: str = ""
    summary: str = ""
    """It stands in for a missing body. A notice's only describes the story that is gone."""
    topics: Iterable[str] = ()
    version: str = ""
    implied_version: str = ""
    """Orders stories that state no version. Never a notice, which must not lose by it."""
    version_time: str = ""
    """When this version was made, as text that sorts. Being true, it orders notices too."""
    status: str = ""
    embargo: str | None = None
    """Empty for an embargo that is declared without a time."""
    language: str = ""
    published: str = ""
    notes: Iterable[str] = ()
    """To editors."""
    copyright: str = ""
    usage_terms: Iterable[str] = ()
    meta: dict[str, str] = field(default_factory=dict)
    rules: WireRules = field(default_factory=WireRules)


Read: TypeAlias = WireItem | NotAStory | StoryError
"""What a format's reader gives."""


def to_item(copy: Read) -> Item:
    if not isinstance(copy, WireItem):
        return copy
    if copy.kind != "text" and not is_notice(copy.status):
        return NotAStory(copy.kind)
    try:
        return _record(copy)
    except StoryError as error:
        return StoryError(f"in {copy.id!r:.100}, {error}") if copy.id else error


def status_of(written: str) -> str | None:
    """A status may be a word, a QCode or a URI."""
    return _STATUSES.get(last_part(written).lower())


def is_notice(status: str) -> bool:
    return status_of(status) in ("canceled", "withheld")


def last_part(code: str) -> str:
    return re.split("[/:#]", code.rstrip("/"))[-1]


def kind_of(stated: str, body: str) -> str:
    """A provider's own word for an item that has a text makes it no less a story."""
    return "text" if not stated or (body and not _MEDIA.search(stated)) else stated


def topic(codes: Iterable[str], name: str = "", scheme: str = "") -> str:
    """IPTC's code for a subject; else its name, which says more than a provider's own code."""
    given = [code for code in codes if code]
    for code in given:
        if (match := _IPTC_CODE.fullmatch(code)) and (":" in code or _IPTC_SCHEME.search(scheme)):
            # Media Topics kept the numbers of the seventeen top Subject Codes, and no others.
            is_media_topic = match[1].startswith("2") or match[1].endswith("000000")
            return f"{'medtop' if is_media_topic else 'subj'}:{match[1]}"
    return name or next(iter(given), "")


def issuer(identifier: str) -> str:
    """Who a global id names as its issuer. Unlike a provider field, a kill cannot omit it."""
    match = _ISSUER.match(identifier)
    return match[1].lower() if match else ""


def told_apart(items: Iterator[Item]) -> Iterator[Item]:
    """Some feeds give one id to many stories, each of which would replace the one before."""
    while batch := list(itertools.islice(items, _COMPARED_ITEMS)):
        namesakes: dict[str, list[dict[str, Any]]] = {}
        for item in batch:
            if isinstance(item, dict) and "id" in item and "shared_id" not in item:
                namesakes.setdefault(item["id"], []).append(item)
        for identifier, records in namesakes.items():
            for record, mark in zip(records, _marks(records), strict=False):
                record["shared_id"] = f"{identifier} {fingerprint(mark)}"
        yield from batch


def _marks(records: list[dict[str, Any]]) -> list[str]:
    """What tells each story from the others; nothing, if they may be versions of one."""
    if any(it["status"] != "usable" for it in records):
        return []  # The notice names them all, and must find them.
    links = [it.get("meta", {}).get("link", "") for it in records]
    titles, bodies = [it["title"] for it in records], [it["body"] for it in records]
    n_links, n_titles, n_bodies = (len(set(it) - {""}) for it in (links, titles, bodies))
    if max(n_titles, min(n_links, n_bodies)) > 2 and not any("version" in it for it in records):
        return links if all(links) and n_links >= n_titles else titles
    marks = [link or title for link, title in zip(links, titles, strict=True)]
    return marks if any(marks) and 1 not in (len(set(marks) - {""}), n_titles, n_bodies) else []


def strictest(embargoes: Iterable[str | None]) -> str | None:
    """The one that ends last. One whose end is not known outlasts all the others."""
    return max((it for it in embargoes if it is not None), key=end_of, default=None)


def end_of(embargo: str) -> datetime:
    """A time with no zone will do once it has passed in every zone, as in an archive."""
    read = moment(embargo)
    if read is None or read.tzinfo:
        return read or NEVER
    latest = read.replace(tzinfo=_LAST_ZONE)
    if ":" not in embargo and "T" not in embargo.upper():  # A bare date may mean any hour of it.
        latest = latest.replace(hour=23, minute=59, second=59)
    return latest if latest < datetime.now(UTC) else NEVER


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _record(copy: WireItem) -> dict[str, Any]:
    status, embargo = _terms(copy)
    meta = {
        "published": timestamp(copy.published),
        **copy.meta,
        "note": " ".join(it for it in copy.notes if it and not _NOT_PUBLIC.search(it)),
        COPYRIGHT: copy.copyright,
        USAGE_TERMS: " ".join(filter(None, copy.usage_terms)),
    }
    assumed = copy.implied_version if status == "usable" else ""
    summary = "" if copy.title and is_notice(copy.status) else copy.summary
    record = {
        "id": copy.id,
        "shared_id": copy.shared_id if copy.shared_id != copy.id else "",
        "source": copy.source,
        "version": copy.version or copy.version_time or assumed,
        "status": status,
        "embargo": embargo,
        "language": copy.language,
        "wire_rules": copy.rules.to_record(),
    }
    text = {
        "title": copy.title,
        "body": without_headline(copy.body or summary, copy.title),
        "source_topics": list(dict.fromkeys(filter(None, copy.topics))),
        "meta": {key: value[:_MAX_META_LENGTH] for key, value in meta.items() if value},
    }
    # Delivery hides the text of an embargoed kill only if it is told the time.
    if status == "canceled" and copy.embargo is not None and not embargo:
        text = {}
    stated = {key: value for key, value in (record | text).items() if value}
    return {"title": "", "body": ""} | stated


def _terms(copy: WireItem) -> tuple[str, str]:
    """Our status and embargo. No doubt about either lets a story out."""
    status = status_of(copy.status)
    if status is None:
        raise StoryError(
            f"the status is {copy.status!r:.40}; make it usable, embargoed, withheld or canceled"
        )
    release = "" if (end := end_of(copy.embargo or "")) is NEVER else end.isoformat()
    if is_notice(status):
        return status, release
    if release or (status == "usable" and copy.embargo is None):
        return "usable", release
    if copy.embargo:
        raise StoryError(
            f"the embargo {copy.embargo!r:.40} is not a time with a zone; "
            "write it as in 2030-01-31T09:00:00Z"
        )
    if not copy.id:
        raise StoryError("the story is embargoed with no time; give one, or feed it when released")
    return "withheld", ""
