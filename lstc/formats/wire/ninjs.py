"""ninjs 1 to 3. Keys are read in lower case, which undoes most of what version 3 changed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lstc.data.result import CREATOR
from lstc.formats.dates import as_version
from lstc.formats.markup import any_text, plain, text_of
from lstc.formats.wire.lookups import first, listed, text
from lstc.formats.wire.records import Read, WireItem, is_notice, issuer, kind_of, status_of, topic

_EMBARGOES = ("embargoeduntil", "embargoed")
_MARKS = {"versioncreated", "firstcreated", "headline", "slugline", "renditions", "associations"}
_TYPES = {"text", "audio", "video", "picture", "graphic", "composite", "component"}
_DIARY = {"event", "planning"}
_SUMMARIES = ("", "main", "summary", "abstract", "description")
_PLAIN_TYPES = ("text", "text/plain")
_PLAIN_KEYS = {"body", "text", "content", "topics", "source_topics", "labels", "status", "embargo"}


def claims(document: dict[str, Any]) -> bool:
    """A plain record may well have a 'headline', a 'uri' or a 'type', so one sign is too few."""
    news = {str(key).lower(): value for key, value in document.items()}
    is_named = ("uri" in news or "guid" in news) and bool(first(news, "uri", "guid"))
    if is_named and news.keys() & {"pubstatus", *_EMBARGOES}:
        return True  # As a plain record, a kill or an embargoed story would go out.
    if news.keys() & _PLAIN_KEYS:
        return False
    if any("value" in it for key in ("headlines", "bodies") for it in _objects(news.get(key))):
        return True
    is_marked = any(key in _MARKS or key.startswith("body_") for key in news)
    return is_named and (is_marked or first(news, "type") in _TYPES | _DIARY)


def items(document: dict[str, Any]) -> Iterator[Read]:
    (news,) = _objects(document)
    copy = _copy(news)
    yield copy
    if copy.kind == "package":
        members = news.get("associations")
        for member in _objects([*members.values()] if isinstance(members, dict) else members):
            # The package's embargo covers what it holds, unless that has its own.
            inherited = {} if _embargo(member) else {key: news.get(key) for key in _EMBARGOES}
            inner = _copy({"language": copy.language} | member | inherited)
            has_text = inner.body or (inner.summary and not inner.title)
            if has_text and is_notice(copy.status) and status_of(inner.status) != "canceled":
                inner = replace(inner, status=copy.status)
            if has_text or is_notice(inner.status):  # The rest are only references.
                yield inner


def _copy(news: dict[str, Any]) -> WireItem:
    identifier, kind = first(news, "uri", "guid"), first(news, "type").lower()
    title, body = _title(news), _rendition(news, "bodies", "body")
    if kind in ("composite", "component") or (not kind and news.get("renditions")):
        kind = "package" if kind else "media"
    # Under a headline, one with a role of its own may be a caption or a teaser.
    summary = _rendition(news, "descriptions", "description", *(_SUMMARIES if title else ()))
    subjects = _objects(news.get("subjects") or news.get("subject"), bare="name")
    return WireItem(
        source=issuer(identifier) or "ninjs",
        id=identifier,
        kind=kind_of(kind, body),
        title=title,
        body=body,
        summary=summary,
        topics=[_topic(it) for it in subjects if it.get("creator") != CREATOR],
        version=first(news, "version"),
        version_time=as_version(first(news, "versioncreated")),
        status=first(news, "pubstatus", "status"),
        embargo=_embargo(news),
        language=first(news, "language"),
        published=first(news, "versioncreated"),
        notes=[first(news, "ednote")],
        copyright=first(news, "copyrightnotice", "copyrightholder"),
        usage_terms=[first(news, "usageterms")],
        meta={
            "byline": first(news, "by", "byline"),
            "slug": first(news, "slugline"),
            "urgency": first(news, "urgency"),
        },
    )


def _objects(value: object, bare: str = "") -> list[dict[str, Any]]:
    """With `bare`, a value that should have been an object is taken as that key of one."""
    objects = (it if isinstance(it, dict) else {bare: it} for it in listed(value))
    return [{str(key).lower(): item for key, item in it.items()} for it in objects]


def _title(news: dict[str, Any]) -> str:
    headlines = _objects(news.get("headlines"), bare="value")
    headlines.sort(key=lambda it: first(it, "role").lower() not in ("main", ""))
    titles = [*map(_value, headlines), any_text(first(news, "headline", "title"))]
    return " ".join(next(filter(None, titles), "").split())


def _rendition(news: dict[str, Any], plural: str, singular: str, *roles: str) -> str:
    """One of the forms of a text: the main one, else the longest, as others may be teasers."""
    forms = _objects(news.get(plural), bare="value")
    for key, value in news.items():
        if key.partition("_")[0] == singular:
            forms.append({"contenttype": key.partition("_")[2], "value": value})
    texts = []
    for form in forms:
        role, media_type = first(form, "role"), first(form, "contenttype").lower()
        # A provider's own XML mixes the text with metadata, so it is the last resort.
        is_familiar = "html" in media_type or media_type in ("", *_PLAIN_TYPES)
        if (words := _value(form)) and (not roles or role.lower() in roles):
            texts.append(((role == "main", is_familiar, len(words)), words))
    return max(texts, key=lambda it: it[0], default=((), ""))[1]


def _value(form: dict[str, Any]) -> str:
    value, media_type = text(form.get("value")), first(form, "contenttype").lower()
    if any(sign in media_type for sign in ("html", "xml", "nitf")):
        return text_of(value)
    return plain(value) if media_type in _PLAIN_TYPES else any_text(value)


def _embargo(news: dict[str, Any]) -> str | None:
    for key in (*_EMBARGOES, "embargo"):
        if (value := news.get(key)) is True:
            return ""
        if value is not None and value is not False:
            return first(news, key) or repr(value)  # Which is no time, and so is refused.
    return None


def _topic(subject: dict[str, Any]) -> str:
    codes = (first(subject, key) for key in ("uri", "qcode", "code", "literal"))
    return topic(codes, first(subject, "name"), first(subject, "scheme"))
