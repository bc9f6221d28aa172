"""RSS 0.9x, 1.0 and 2.0."""

import html
import re
from collections.abc import Iterator

from lstc.data.story import WireRules
from lstc.formats.dates import as_version, last_written
from lstc.formats.markup import (
    Element,
    attribute,
    field,
    find,
    find_all,
    language_in,
    line,
    loose_text,
    name,
    text_in,
    tidy,
)
from lstc.formats.wire.records import Item, WireItem, feed_source, id_by_link, to_item, topic

_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
# A title is meant to be plain, so "the <video> tag" keeps its words.
_STYLING = re.compile(r"</?(a|b|i|em|strong|span|cite|sub|sup|p|font)( [^<>]*)?>", re.I)


def items(item: Element) -> Iterator[Item]:
    parent = item.getparent()
    channel = parent if name(parent) == "channel" else find(parent, "channel")
    title, link = _title(_own(item, "title")), line(_own(item, "link"))
    descriptions = [_own(item, "description"), item.find(f"{_DUBLIN_CORE}description")]
    renditions = [find(item, "encoded"), find(item, "body"), find(item, "full-text"), *descriptions]
    body = next(filter(None, map(_html, renditions)), "")
    is_media = not (title or body) and any(
        find(item, tag) is not None for tag in ("enclosure", "content")
    )
    identifier = field(item, "guid") or attribute(item, _ABOUT)
    updated, published = field(item, "updated", "modified"), field(item, "pubDate", "date")
    yield to_item(
        WireItem(
            source=_source(channel),
            id=identifier or link,
            shared_id="" if identifier else id_by_link(link, title, body),
            kind="media" if is_media else "text",
            title=title,
            body=body,
            topics=map(_topic, item.iterchildren("{*}category", "{*}subject")),
            version_time=as_version(updated),
            rules=WireRules(dated=last_written(updated, published)),
            embargo=embargo(item),
            language=field(item, "language") or field(channel, "language") or language_in(item),
            published=published,
            meta={"link": link, "byline": field(item, "creator", "author")},
        )
    )


def embargo(item: Element) -> str | None:
    """Feeds have none of their own, and borrow PRISM's or Dublin Core's."""
    start = re.search(r"start\s*=\s*([^;]*)", field(item, "valid"))
    return field(item, "embargoDate") or (start[1].strip() if start else None)


def _own(parent: Element | None, tag: str) -> Element | None:
    """Modules reuse RSS's names: media:title is a picture's, atom:link the feed's."""
    if parent is None:
        return None
    return parent.find(parent.tag.removesuffix(name(parent)) + tag)


def _source(channel: Element | None) -> str:
    own = (attribute(it, "href") for it in find_all(channel, "link") if it.get("rel") == "self")
    address = next(own, "") or attribute(channel, _ABOUT)
    return feed_source(address, line(_own(channel, "link")), line(_own(channel, "title")))


def _title(element: Element | None) -> str:
    return tidy(html.unescape(_STYLING.sub("", line(element))))


def _html(element: Element | None) -> str:
    return text_in(element) if element is None or len(element) else loose_text(element.text or "")


def _topic(category: Element) -> str:
    return topic([_title(category)])
