"""Atom 1.0 (RFC 4287) and 0.3, with deleted entries (RFC 6721) and drafts (RFC 5023)."""

from collections.abc import Iterator

from lstc.data.story import WireRules
from lstc.formats.dates import as_version, last_written
from lstc.formats.markup import (
    Element,
    any_text,
    attribute,
    field,
    find_all,
    language_in,
    line,
    name,
    plain,
    text_of,
)
from lstc.formats.wire import nitf, rss
from lstc.formats.wire.records import Item, WireItem, feed_source, issuer, to_item, topic


def items(entry: Element) -> Iterator[Item]:
    feed = entry.getparent()
    identifier = field(entry, "id") or attribute(entry, "ref") or _link(entry, "alternate")
    if feed is None:
        source = issuer(identifier) or "feed"
    else:
        address = field(feed, "id") or _link(feed, "self")
        source = feed_source(address, _link(feed, "alternate"), field(feed, "title"))
    if name(entry) == "deleted-entry":
        yield to_item(_tombstone(source, identifier, attribute(entry, "when")))
        return
    text = _own(entry, "content")
    body = _text(text) or _text(_own(entry, "summary"))
    medium = attribute(text, "type").partition("/")[0]
    kind = {"image": "picture", "audio": "audio", "video": "video"}.get(medium, "text")
    updated, published = field(entry, "updated", "modified"), field(entry, "published", "issued")
    yield to_item(
        WireItem(
            source=source,
            id=identifier,
            kind=kind,
            title=" ".join(_text(_own(entry, "title")).split()),
            body=body,
            topics=map(_topic, find_all(entry, "category")),
            version_time=as_version(updated),
            rules=WireRules(dated=last_written(updated, published)),
            status="withheld" if field(entry, "control/draft") == "yes" else "",
            embargo=rss.embargo(entry),
            language=language_in(entry if text is None else text),
            published=published,
            meta={
                "link": _link(entry, "alternate"),
                "byline": ", ".join(map(line, find_all(entry, "author/name"))),
            },
        )
    )


def _tombstone(source: str, identifier: str, when: str) -> WireItem:
    """A newer entry undoes it (RFC 6721, section 3). With no time to compare, it is final."""
    version = as_version(when)
    rules = WireRules(dated=last_written(when, ""), revocable=True) if version else WireRules()
    return WireItem(
        source=source, id=identifier, status="canceled", version_time=version, rules=rules
    )


def _own(entry: Element, tag: str) -> Element | None:
    """Not media:content or media:title."""
    return entry.find(entry.tag.removesuffix("entry") + tag)


def _link(parent: Element, relation: str) -> str:
    links = (it for it in find_all(parent, "link") if it.get("rel", "alternate") == relation)
    return attribute(next(links, None), "href")


def _text(element: Element | None) -> str:
    if element is None or len(element):
        return nitf.body(element)
    text, kind = element.text or "", attribute(element, "type").lower()
    if "html" in kind:
        return text_of(text)
    if not kind and name(element) != "title":  # Many feeds forget to say that it is HTML.
        return any_text(text)
    return plain(text) if kind.partition("/")[0] in ("", "text") else ""  # Else it is Base64.


def _topic(category: Element) -> str:
    return topic([attribute(category, "term")], attribute(category, "label"))
