"""NITF, alone or as the content of a NewsML item."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from lstc.data.story import UNNAMED_NITF_SOURCE, WireRules
from lstc.formats.dates import in_zone, moment
from lstc.formats.markup import Element, content, line, text_in, title_text
from lstc.formats.wire.lookups import field, fields, find, find_all, language_in
from lstc.formats.wire.records import Read, WireItem, is_notice, status_of, topic

_LIMITS = ("type", "limitations", "geography", "startdate", "enddate")


def items(nitf: Element) -> Iterator[Read]:
    docdata = find(nitf, "head/docdata")
    identifier, key = field(docdata, "doc-id@id-string"), field(docdata, "du-key@key")
    source = field(docdata, "doc-id@regsrc") or UNNAMED_NITF_SOURCE
    status = field(docdata, "@management-status")
    # A document can also withdraw another one, or put it under an embargo.
    other = field(docdata, "@management-doc-idref")
    fate = field(docdata, "@management-idref-status") or (status if is_notice(status) else "")
    if other and status_of(fate) != "usable":
        shared, rules = _shared_id(other, key), WireRules(by_reference=True)
        yield WireItem(source=source, id=other, shared_id=shared, status=fate, rules=rules)
        if not identifier and is_notice(status):
            return  # It is only the notice.
    text = body(nitf)
    media = None if text else find(nitf, ".//media")
    kind = "text" if media is None else field(media, "@media-type") or "media"
    notes = (it for it in find_all(nitf, ".//note") if it.get("type") != "npa")  # Not publishable
    yield WireItem(
        source=source,
        id=identifier,
        shared_id=_shared_id(identifier, key),
        kind="picture" if kind == "image" else kind,
        title=headline(nitf),
        body=text,
        summary=field(nitf, "body/body.head/abstract"),
        topics=_topics(nitf),
        version=field(docdata, "du-key@version"),
        status=status,
        embargo=embargo(nitf),
        language=field(nitf, "@baselang") or language_in(nitf),
        published=field(nitf, "head/docdata/date.issue@norm", "head/pubdata@date.publication"),
        notes=[*fields(docdata, "ed-msg@info"), *map(line, notes)],
        copyright=" ".join(fields(docdata, "doc.copyright@year", "doc.copyright@holder")),
        usage_terms=[
            *fields(docdata, *(f"doc.rights@{it}" for it in _LIMITS)),
            *fields(nitf, "body/body.head/rights"),
        ],
        meta={
            "link": field(nitf, "head/pubdata@ex-ref"),
            "byline": field(nitf, "body/body.head/byline"),
            "urgency": field(docdata, "urgency@ed-urg"),
        },
    )


def headline(holder: Element | None) -> str:
    """Of the NITF or XHTML in an element. Some agencies put a slug in <title>."""
    return title_text(field(holder, ".//hl1", ".//head/title", ".//h1"))


def body(holder: Element | None) -> str:
    """Of the NITF, XHTML or plain text in an element."""
    parts = [*find_all(holder, ".//body/body.content")]
    return "\n\n".join(filter(None, map(text_in, parts))) if parts else content(holder)


def embargo(holder: Element | None) -> str | None:
    """Of the NITF in an element."""
    docdata = find(holder, ".//head/docdata")
    release = field(docdata, "date.release@norm")
    read, issued = moment(release), moment(field(docdata, "date.issue@norm"))
    is_usable = status_of(field(docdata, "@management-status")) == "usable"
    # Some systems copy the time of issue here for every story. With no zone, that says "now".
    if read and not read.tzinfo and read == issued and is_usable:
        return release if read.replace(tzinfo=UTC) > datetime.now(UTC) else None
    return release or None


def set_zone(holder: Element, zone: str) -> None:
    """Give a zone to the times of release that name none."""
    for release in find_all(holder, ".//docdata/date.release"):
        written = field(release, "@norm")
        if "T" in written and (read := moment(written)) and not read.tzinfo:
            release.set("norm", in_zone(read, ZoneInfo(zone)).isoformat())


def _shared_id(identifier: str, key: str) -> str:
    """The key is often a slug that recurs, so trust it only where the id is it and a count."""
    return key if key and re.fullmatch(rf"{re.escape(key)}[_:.-]v?\d+", identifier) else ""


def _topics(nitf: Element) -> Iterator[str]:
    for subject in find_all(nitf, "head/tobject/tobject.subject"):
        names = (f"@tobject.subject.{level}" for level in ("detail", "matter", "type", "code"))
        yield topic(fields(subject, "@tobject.subject.refnum"), field(subject, *names))
    for classifier in find_all(nitf, "head/docdata/identified-content/classifier"):
        yield field(classifier, ".", "@value")
