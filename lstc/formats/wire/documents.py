"""Choose the reader for an XML or JSON document, and stream XML to it safely."""

import codecs
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from html.entities import html5
from typing import Any, BinaryIO

from lxml import etree

from lstc.errors import StoryError
from lstc.formats.markup import Element, find, name
from lstc.formats.wire import atom, jsonfeed, newsml1, newsml_g2, ninjs, nitf, rss
from lstc.formats.wire.decoding import AS_WINDOWS_1252
from lstc.formats.wire.records import Item

# For each root: its reader, and the elements that are its items.
_FORMATS: dict[str, tuple[Callable[[Element], Iterator[Item]], tuple[str, ...]]] = {
    **dict.fromkeys(["newsMessage", *newsml_g2.ITEMS], (newsml_g2.items, newsml_g2.ITEMS)),
    **dict.fromkeys(["NewsML", "NewsItem"], (newsml1.items, ("NewsItem",))),
    "nitf": (nitf.items, ("nitf",)),
    **dict.fromkeys(["rss", "RDF"], (rss.items, ("item",))),
    **dict.fromkeys(["feed", "entry", "deleted-entry"], (atom.items, ("entry", "deleted-entry"))),
}
_HOLDERS = {"", "itemSet", "newsMessage", "NewsML", "NewsComponent", "channel", "RDF", "feed"}
_BAD_END_TAG = (73, 76)  # libxml2's ERR_GT_REQUIRED and ERR_TAG_NAME_MISMATCH
_CHUNK_BYTES = 2**16
# A feed may name itself after its items, so reading lags this many items behind parsing.
_LAG = 200
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^<>]*>")
_DECLARED = re.compile(rb"""\s*<\?xml\s[^<>]*encoding\s*=\s*["']([\w.:-]+)""")
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w{1,32};)")


def json_items(document: object) -> Iterator[Item] | None:
    """The items of a ninjs object or a JSON Feed; None for anything else."""
    if not isinstance(document, dict):
        return None
    if jsonfeed.claims(document):
        return jsonfeed.items(document)
    return ninjs.items(document) if ninjs.claims(document) else None


def xml_items(
    stream: BinaryIO, encoding: str | None = None, time_zone: str | None = None
) -> Iterator[Item]:
    """The items of NewsML, NITF, RSS or Atom. Those before a break in the XML are still given."""
    waiting: deque[Element] = deque()
    fault = None
    try:
        for element in _item_elements(stream, encoding):
            if time_zone:
                nitf.set_zone(element, time_zone)
            waiting.append(element)
            if len(waiting) > _LAG:
                yield from _read(waiting.popleft())
    except etree.XMLSyntaxError as error:
        cause = " ".join(str(error.msg).split())
        fault = StoryError(f"the XML is broken ({cause:.200}); correct it or fetch it again")
    except StoryError as error:
        fault = error
    while waiting:
        yield from _read(waiting.popleft())
    if fault:
        yield fault


def _read(element: Element) -> Iterator[Item]:
    read, _ = _FORMATS[name(element.getroottree().getroot())]
    yield from read(element)
    if name(element) == "packageItem":
        return  # Its embargo covers items that are still to come.
    element.clear()
    # A nested item leaves its shell, by which its holder is known for a package.
    if (parent := element.getparent()) is not None and name(parent) != "NewsComponent":
        parent.remove(element)


def _item_elements(stream: BinaryIO, encoding: str | None) -> Iterator[Element]:
    root, tags = None, tuple[str, ...]()
    for event, element in _events(stream, encoding):
        if root is None:
            root = element
            if name(root) not in _FORMATS:
                raise _unknown(root)
            _, tags = _FORMATS[name(root)]
        elif event == "end" and name(element) in tags and name(element.getparent()) in _HOLDERS:
            yield element
    if root is not None and name(root) == "RDF" and find(root, "channel") is None:
        raise _unknown(root)


def _unknown(root: Element) -> StoryError:
    return StoryError(
        f"XML that starts with <{name(root):.40}> is in no format that is read; "
        "give NewsML, NITF, RSS or Atom"
    )


def _events(stream: BinaryIO, encoding: str | None) -> Iterator[tuple[str, Any]]:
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
    for text in _decoded(stream, encoding):
        try:
            parser.feed(_ENTITY.sub(_by_number, text).encode(errors="replace"))
        except etree.XMLSyntaxError as error:
            events = [*parser.read_events()]
            # A wrong end tag still ends the open element, which may be half an item.
            yield from events[:-1] if getattr(error, "code", 0) in _BAD_END_TAG else events
            raise
        yield from parser.read_events()
    parser.close()  # If this fails, its events only end what was cut short.
    yield from parser.read_events()


def _by_number(entity: re.Match[str]) -> str:
    """HTML's names are declared in DTDs, which are not loaded."""
    return "".join(f"&#{ord(letter)};" for letter in html5.get(entity[1], "")) or entity[0]


def _decoded(stream: BinaryIO, encoding: str | None) -> Iterator[str]:
    """The text without its declaration, in pieces that split no entity."""
    head = stream.read(_CHUNK_BYTES)
    try:
        decoder = codecs.getincrementaldecoder(_encoding(head, encoding))(AS_WINDOWS_1252)
        text = _DECLARATION.sub("", decoder.decode(head))
        while chunk := stream.read(_CHUNK_BYTES):
            cut = text.rfind("&", -40)
            ready, rest = (text, "") if cut < 0 else (text[:cut], text[cut:])
            yield ready
            text = rest + decoder.decode(chunk)
        yield text + decoder.decode(b"", final=True)
    except (LookupError, UnicodeError) as error:
        raise StoryError(f"the XML cannot be decoded ({error!s:.80}); save it as UTF-8") from None


def _encoding(head: bytes, named: str | None) -> str:
    """A BOM or UTF-16's zeros outrank the declaration, which editors leave as it was."""
    evident = json.detect_encoding(head)
    match = _DECLARED.match(head)
    declared = named or (match[1].decode() if match else "")
    if evident != "utf-8" or not declared:
        return evident
    "".encode(declared)  # Refuses codecs that are not for text, such as "zip".
    declared = codecs.lookup(declared).name
    if declared.startswith(("utf", "ascii")):
        return "utf-8"
    return "cp1252" if declared == "iso8859-1" else declared  # As browsers read it.
