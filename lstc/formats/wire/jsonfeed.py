"""JSON Feed 1 and 1.1."""

from collections.abc import Iterator
from typing import Any

from lstc.data.story import WireRules
from lstc.errors import StoryError
from lstc.formats.dates import as_version, last_written
from lstc.formats.markup import plain, text_of, title_text
from lstc.formats.wire.records import Item, WireItem, feed_source, to_item, topic
from lstc.formats.wire.values import first, listed, text


def claims(document: dict[str, Any]) -> bool:
    return "jsonfeed.org/version/" in text(document.get("version"))


def items(feed: dict[str, Any]) -> Iterator[Item]:
    source = feed_source(*(first(feed, key) for key in ("feed_url", "home_page_url", "title")))
    for entry in listed(feed.get("items")):
        if isinstance(entry, dict):
            yield _item(entry, source, first(feed, "language"))
        else:
            yield StoryError(f"the feed has the item {entry!r:.40}; make each item an object")


def _item(entry: dict[str, Any], source: str, language: str) -> Item:
    title = title_text(first(entry, "title"))
    body = text_of(text(entry.get("content_html"))) or plain(text(entry.get("content_text")))
    body = body or first(entry, "summary")
    is_media = not (title or body) and (entry.get("image") or entry.get("attachments"))
    authors = listed(entry.get("authors") or entry.get("author"))
    names = (first(author, "name") for author in authors if isinstance(author, dict))
    updated, published = first(entry, "date_modified"), first(entry, "date_published")
    return to_item(
        WireItem(
            source=source,
            id=first(entry, "id", "url"),
            kind="media" if is_media else "text",
            title=title,
            body=body,
            topics=(topic([text(tag).strip()]) for tag in listed(entry.get("tags"))),
            version_time=as_version(updated),
            rules=WireRules(dated=last_written(updated, published)),
            language=first(entry, "language") or language,
            published=published,
            meta={"link": first(entry, "url"), "byline": ", ".join(filter(None, names))},
        )
    )
