"""Choose the reader for an XML or JSON document, and stream XML to it safely."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from lstc.errors import StoryError
from lstc.formats.markup import Element, name
from lstc.formats.wire import feeds, newsml1, newsml_g2, ninjs, nitf
from lstc.formats.wire.lookups import find, text
from lstc.formats.wire.records import Item, Read, to_item, told_apart
from lstc.formats.wire.repair import repaired

# For each root: its reader, and the elements that are its items.
_FORMATS: dict[str, tuple[Callable[[Element], Iterator[Read]], tuple[str, ...]]] = {
    **dict.fromkeys(["newsMessage", *newsml_g2.ITEMS], (newsml_g2.items, newsml_g2.ITEMS)),
    **dict.fromkeys(["NewsML", "NewsItem"], (newsml1.items, ("NewsItem",))),
    "nitf": (nitf.items, ("nitf",)),
    **dict.fromkeys(["rss", "RDF"], (feeds.rss_items, ("item",))),
    **dict.fromkeys(["feed", *feeds.ENTRIES], (feeds.atom_items, feeds.ENTRIES)),
}
_HOLDERS = {"", "itemSet", "newsMessage", "NewsML", "NewsComponent", "channel", "RDF", "feed"}
_BAD_END_TAG = (73, 76)  # libxml2's ERR_GT_REQUIRED and ERR_TAG_NAME_MISMATCH
# A feed may name itself after its items, so reading lags this many items behind parsing.
_LAG = 200
_UP_TO_DECLARATION = re.compile(
    rf"\A(?:(?:[^<]|<(?!(?:\w+:)?(?:{'|'.join(_FORMATS)})[\s>]))*?<\?xml\s[^<>]*>|[\s\ufeff]*)"
)


def json_items(document: object) -> Iterator[Item] | None:
    """The items of a ninjs object or a JSON Feed; None for anything else."""
    if not isinstance(document, dict):
        return None
    if "jsonfeed.org/version/" in text(document.get("version")):
        return told_apart(map(to_item, feeds.json_items(document)))
    return map(to_item, ninjs.items(document)) if ninjs.claims(document) else None


def xml_items(pieces: Iterator[str], time_zone: str | None = None) -> Iterator[Item]:
    """The items of NewsML, NITF, RSS or Atom. Those before a break in the XML are still given."""
    events = _events(pieces)
    try:
        _, root = next(events)
    except StoryError as error:
        return iter([error])
    items = _items(root, events, time_zone)
    return told_apart(items) if name(root) in ("rss", "RDF", "feed") else items


def _items(root: Element, events: Iterator[Any], time_zone: str | None) -> Iterator[Item]:
    read, tags = _FORMATS.get(name(root), (None, ()))
    waiting: deque[Element] = deque()
    faults = []
    try:
        for event, element in events if read else ():
            if event == "end" and name(element) in tags and name(element.getparent()) in _HOLDERS:
                if time_zone:
                    nitf.set_zone(element, time_zone)
                waiting.append(element)
                if len(waiting) > _LAG:
                    yield from _read(waiting.popleft())
        if not read or (name(root) == "RDF" and find(root, "channel") is None):
            raise StoryError(
                f"XML that starts with <{name(root):.40}> is in no format that is read; "
                "give NewsML, NITF, RSS or Atom"
            )
    except StoryError as error:
        faults.append(error)
    for element in waiting:
        yield from _read(element)
    yield from faults


def _read(element: Element) -> Iterator[Item]:
    read, _ = _FORMATS[name(element.getroottree().getroot())]
    yield from map(to_item, read(element))
    if name(element) == "packageItem":
        return  # Its embargo covers items that are still to come.
    element.clear()
    # A nested item leaves its shell, by which its holder is known for a package.
    if (parent := element.getparent()) is not None and name(parent) != "NewsComponent":
        parent.remove(element)


def _events(pieces: Iterator[str]) -> Iterator[tuple[str, Any]]:
    # Only entities that the file itself spells out are expanded, within libxml2's limit on growth.
    parser = etree.XMLPullParser(
        events=("start", "end"),
        resolve_entities="internal",  # type: ignore[arg-type]  # The stubs predate lxml 5.
        load_dtd=False,
        no_network=True,
        huge_tree=False,
        remove_comments=True,
        remove_pis=True,
    )
    first = _UP_TO_DECLARATION.sub(lambda it: "\n" * it[0].count("\n"), next(pieces, ""))
    last: list[Any] = []
    try:
        for piece in repaired(itertools.chain([first], pieces)):
            try:
                parser.feed(piece.encode())
            finally:
                last = [*parser.read_events()]
            yield from map(_with_namespace, last)
        last = []
        parser.close()
    except etree.XMLSyntaxError as error:
        # A wrong end tag still ends the open element, which may be half an item.
        is_half = getattr(error, "code", 0) in _BAD_END_TAG
        yield from map(_with_namespace, last[:-1] if is_half else last)
        faults = [it for it in parser.feed_error_log if it.domain_name != "NAMESPACE"]
        if faults or not parser.feed_error_log:
            cause = f"line {faults[0].line}: {faults[0].message}" if faults else error.msg
            raise StoryError(
                f"the XML is broken ({cause.strip():.200}); correct it or fetch it again"
            ) from None
    yield from map(_with_namespace, parser.read_events())


def _with_namespace(event: tuple[str, Any]) -> tuple[str, Any]:
    """A prefix that was never declared stands for itself."""
    prefix, colon, local = event[1].tag.partition(":")
    if colon and "{" not in prefix and local.isascii() and re.fullmatch(r"[^\W\d][\w.-]*", local):
        event[1].tag = f"{{{prefix}}}{local}"
    return event
