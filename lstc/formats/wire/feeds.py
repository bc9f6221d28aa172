"""RSS 0.9x to 2.0, JSON Feed, and Atom with its tombstones (RFC 6721) and drafts (RFC 5023)."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from lstc.data.story import WireRules
from lstc.errors import StoryError
from lstc.formats import markup
from lstc.formats.dates import as_version, last_written
from lstc.formats.markup import Element, line, name
from lstc.formats.wire import nitf
from lstc.formats.wire.lookups import field, find, find_all, first, language_in, listed, text
from lstc.formats.wire.records import NotAStory, Read, WireItem, fingerprint, issuer, topic

ENTRIES = ("entry", "deleted-entry")

_ABOUT = "@{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_STYLING = re.compile(r"</?(a|b|i|em|strong|span|cite|sub|sup|p|font)( [^<>]*)?>", re.I)
# Media RSS's and podcasts' texts, for an item that has no other.
_DESCRIPTIONS = ("description", "group/description", "content/description", "summary")
_RIGHTS = ("rights", "copyright")
_BLOG_EXPORT = re.compile(r"\{(wp|.*wordpress\.org/export/.*|.*/blogger/2018)\}(\w+)")


def rss_items(item: Element) -> Iterator[Read]:
    parent = item.getparent()
    channel = parent if name(parent) == "channel" else find(parent, "channel")
    title, link = _title(_own(item, "title")), line(_own(item, "link"))
    descriptions = [_own(item, "description"), item.find(f"{_DUBLIN_CORE}description")]
    renditions = [find(item, "encoded"), find(item, "body"), find(item, "full-text"), *descriptions]
    body = next(filter(None, map(_html, renditions)), "")
    is_media = not (title or body) and find(item, "enclosure", "content") is not None
    identifier, site = field(item, "guid", _ABOUT), line(_own(channel, "link"))
    address = _link(channel, "self") or field(channel, _ABOUT)
    yield _unpublished(item) or WireItem(
        source=_source(address, site, line(_own(channel, "title"))),
        id=identifier or link,
        # Many items with no id may link to one page, such as that of a town's alerts.
        shared_id=f"{link} {fingerprint(title or body)}" if link and not identifier else "",
        kind="media" if is_media else "text",
        title=title,
        topics=(
            topic([_title(it)], scheme=it.get("domain", ""))
            for it in item.iterchildren("{*}category", "{*}subject")
        ),
        language=field(item, "language") or field(channel, "language") or language_in(item),
        meta={
            "link": _absolute(link, _own(item, "link"), site),
            "byline": field(item, "creator", "author"),
        },
        **_in_common(item, body, field(item, "pubDate", "date")),
    )


def atom_items(entry: Element) -> Iterator[Read]:
    feed, link = entry.getparent(), _link(entry, "alternate")
    identifier, site = field(entry, "id", "@ref") or link, _link(feed, "alternate")
    source = issuer(identifier) or "feed"
    if feed is not None:
        source = _source(field(feed, "id") or _link(feed, "self"), site, field(feed, "title"))
    if name(entry) == "deleted-entry":
        # A newer entry undoes it (RFC 6721, section 3). With no time to compare, it is final.
        when = field(entry, "@when")
        dates = _dates(when, "", revocable=True) if as_version(when) else {}
        yield WireItem(source=source, id=identifier, status="canceled", **dates)
        return
    content = _own(entry, "content")
    body = _text(content) or _text(_own(entry, "summary"))
    medium = field(content, "@type").partition("/")[0]
    yield _unpublished(entry) or WireItem(
        source=source,
        id=identifier,
        kind={"image": "picture", "audio": "audio", "video": "video"}.get(medium, "text"),
        title=" ".join(_text(_own(entry, "title")).split()),
        topics=(
            topic([field(it, "@term")], field(it, "@label"), field(it, "@scheme"))
            for it in find_all(entry, "category")
        ),
        language=language_in(entry if content is None else content),
        meta={
            "link": _absolute(link, next(_links(entry, "alternate"), None), site),
            "byline": ", ".join(map(line, find_all(entry, "author/name"))),
        },
        **_in_common(entry, body, field(entry, "published", "issued")),
    )


def json_items(feed: dict[str, Any]) -> Iterator[Read]:
    source = _source(*(first(feed, key) for key in ("feed_url", "home_page_url", "title")))
    for entry in listed(feed.get("items")):
        if not isinstance(entry, dict):
            yield StoryError(f"the feed has the item {entry!r:.40}; make each item an object")
            continue
        title = markup.title_text(first(entry, "title"))
        body = markup.text_of(text(entry.get("content_html")))
        body = body or markup.plain(text(entry.get("content_text"))) or first(entry, "summary")
        is_media = not (title or body) and (entry.get("image") or entry.get("attachments"))
        authors = listed(entry.get("authors") or entry.get("author"))
        names = (first(author, "name") for author in authors if isinstance(author, dict))
        yield WireItem(
            source=source,
            id=first(entry, "id", "url"),
            kind="media" if is_media else "text",
            title=title,
            body=body,
            topics=(topic([text(tag).strip()]) for tag in listed(entry.get("tags"))),
            language=first(entry, "language") or first(feed, "language"),
            meta={"link": first(entry, "url"), "byline": ", ".join(filter(None, names))},
            **_dates(first(entry, "date_modified"), first(entry, "date_published")),
        )


def _source(address: str, site: str, title: str) -> str:
    """A name for a feed: its own address, or else its site's with its title."""
    named = address or site
    # A private feed's address holds its key, which subscribers must not see.
    public = re.sub(r"(?<=//)[^/@]*@|\?.*", "", named)
    if public != named:
        public += f"#{fingerprint(named)}"
    return (public if address else f"{public} {title}".strip())[:500] or "feed"


def _in_common(item: Element, body: str, published: str) -> dict[str, Any]:
    """What RSS and Atom say alike. For an embargo, both borrow PRISM's or Dublin Core's."""
    start = re.search(r"start\s*=\s*([^;]*)", field(item, "valid"))
    return {
        "body": body or next(filter(None, map(_html, find_all(item, *_DESCRIPTIONS))), ""),
        "status": "withheld" if field(item, "control/draft") == "yes" else "",
        "embargo": field(item, "embargoDate") or (start[1].strip() if start else None),
        **_dates(field(item, "updated", "modified"), published),
        "copyright": field(item, *_RIGHTS) or field(item.getparent(), *_RIGHTS),
    }


def _dates(updated: str, published: str, revocable: bool | None = None) -> dict[str, Any]:
    rules = WireRules(dated=last_written(updated, published), revocable=revocable)
    return {"version_time": as_version(updated), "published": published, "rules": rules}


def _unpublished(item: Element) -> NotAStory | None:
    """A blog's export also holds its drafts, its trash, its attachments and its menus."""
    post = {tag[2]: line(it) for it in item if (tag := _BLOG_EXPORT.fullmatch(str(it.tag)))}
    if re.match("attachment|nav_menu|revision|wp_|custom_css", kind := post.get("post_type", "")):
        return NotAStory(kind)
    is_public = post.get("status", "publish") in ("publish", "LIVE")
    return None if is_public and not post.get("post_password") else NotAStory("unpublished post")


def _own(parent: Element | None, tag: str) -> Element | None:
    """Modules reuse the format's names: media:title is a picture's, atom:link the feed's."""
    return None if parent is None else parent.find(parent.tag.removesuffix(name(parent)) + tag)


def _links(parent: Element | None, relation: str) -> Iterator[Element]:
    return (it for it in find_all(parent, "link") if it.get("rel", "alternate") == relation)


def _link(parent: Element | None, relation: str) -> str:
    return field(next(_links(parent, relation), None), "@href")


def _absolute(link: str, scope: Element | None, site: str) -> str:
    """Against the xml:base in scope, and else the site."""
    if scope is None or not link or re.match(r"[\w+.-]+:", link):
        return link
    try:
        return urljoin(urljoin(site, scope.base or ""), link)
    except ValueError:
        return link


def _title(element: Element | None) -> str:
    return markup.tidy(markup.unescape(markup.title_text(_STYLING.sub("", line(element)))))


def _html(element: Element | None) -> str:
    if element is None or len(element):
        return markup.text_in(element)
    return markup.loose_text(element.text or "")


def _text(element: Element | None) -> str:
    """Of an Atom text construct."""
    if element is None or len(element):
        return nitf.body(element)
    kind, is_encoded = field(element, "@type").lower(), element.get("mode") == "base64"
    text = markup.from_base64(element.text) if is_encoded else element.text or ""
    if "html" in kind:
        return markup.text_of(text)
    if not kind:  # Many feeds forget to say that it is HTML.
        return markup.title_text(text) if name(element) == "title" else markup.any_text(text)
    return markup.plain(text) if kind.startswith("text") else ""
