"""NITF, alone or as the content of a NewsML item."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from lstc.formats.dates import in_zone, moment
from lstc.formats.markup import (
    Element,
    attribute,
    content,
    field,
    find,
    find_all,
    language_in,
    line,
    text_in,
)
from lstc.formats.wire.records import Item, WireItem, is_notice, status_of, to_item, topic


def items(nitf: Element) -> Iterator[Item]:
    docdata = find(nitf, "head/docdata")
    doc_id, series = find(docdata, "doc-id"), find(docdata, "du-key")
    identifier, key = attribute(doc_id, "id-string"), attribute(series, "key")
    source = attribute(doc_id, "regsrc") or "nitf"
    # A document can also withdraw another one.
    other = attribute(docdata, "management-doc-idref")
    if other and is_notice(
        fate := attribute(docdata, "management-idref-status", "management-status")
    ):
        yield to_item(
            WireItem(source=source, id=other, shared_id=_shared_id(other, key), status=fate)
        )
        if not identifier and is_notice(attribute(docdata, "management-status")):
            return  # It is only the notice.
    title, text, status = headline(nitf), body(nitf), attribute(docdata, "management-status")
    media = None if text else find(nitf, ".//media")
    kind = "text" if media is None else attribute(media, "media-type") or "media"
    issued = attribute(find(docdata, "date.issue"), "norm")
    notes = [attribute(it, "info") for it in find_all(docdata, "ed-msg")]
    notes += map(line, find_all(nitf, ".//note"))
    yield to_item(
        WireItem(
            source=source,
            id=identifier,
            shared_id=_shared_id(identifier, key),
            kind="picture" if kind == "image" else kind,
            title=title,
            body=text,
            topics=_topics(nitf),
            version=attribute(series, "version"),
            status=status,
            embargo=embargo(nitf),
            language=attribute(nitf, "baselang") or language_in(nitf),
            published=issued or attribute(find(nitf, "head/pubdata"), "date.publication"),
            meta={
                "link": attribute(find(nitf, "head/pubdata"), "ex-ref"),
                "byline": field(nitf, "body/body.head/byline"),
                "urgency": attribute(find(docdata, "urgency"), "ed-urg"),
                "note": " ".join(filter(None, notes)),
            },
        )
    )


def headline(holder: Element | None) -> str:
    """Of the NITF or XHTML in an element. Some agencies put a slug in <title>."""
    return field(holder, ".//hl1", ".//head/title", ".//h1")


def body(holder: Element | None) -> str:
    """Of the NITF, XHTML or plain text in an element."""
    parts = [*find_all(holder, ".//body/body.content")]
    return "\n\n".join(filter(None, map(text_in, parts))) if parts else content(holder)


def embargo(holder: Element | None) -> str | None:
    """Of the NITF in an element."""
    docdata = find(holder, ".//head/docdata")
    release = attribute(find(docdata, "date.release"), "norm")
    read, issued = moment(release), moment(attribute(find(docdata, "date.issue"), "norm"))
    is_usable = status_of(attribute(docdata, "management-status")) == "usable"
    # Some systems copy the time of issue here for every story. With no zone, that says "now".
    if read and not read.tzinfo and read == issued and is_usable:
        return release if read.replace(tzinfo=UTC) > datetime.now(UTC) else None
    return release or None


def set_zone(holder: Element, zone: str) -> None:
    """Give a zone to the times of release that name none."""
    for release in find_all(holder, ".//docdata/date.release"):
        written = attribute(release, "norm")
        if "T" in written and (read := moment(written)) and not read.tzinfo:
            release.set("norm", in_zone(read, ZoneInfo(zone)).isoformat())


def _shared_id(identifier: str, key: str) -> str:
    """The key is often a slug that recurs, so trust it only where the id is it and a count."""
    return key if key and re.fullmatch(rf"{re.escape(key)}[_:.-]v?\d+", identifier) else ""


def _topics(nitf: Element) -> Iterator[str]:
    for subject in find_all(nitf, "head/tobject/tobject.subject"):
        names = (f"tobject.subject.{level}" for level in ("detail", "matter", "type", "code"))
        yield topic([attribute(subject, "tobject.subject.refnum")], attribute(subject, *names))
    for classifier in find_all(nitf, "head/docdata/identified-content/classifier"):
        yield line(classifier) or attribute(classifier, "value")
