"""Clean text from HTML, XHTML and NITF, and look-ups in XML that ignore namespaces."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import ftfy
from lxml import etree

Element: TypeAlias = etree._Element

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_BLANK_LINE = re.compile(r"\n\s*\n")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\ufeff]")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl"),
    *("dt", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
    *("block", "bq", "credit", "fn", "hl1", "hl2", "tagline"),  # NITF's own
}
_SPACED = {"td", "th", "byttl"}
_UNREAD = {
    *("audio", "button", "figcaption", "head", "iframe", "nav", "noscript", "object", "script"),
    *("select", "style", "svg", "template", "textarea", "title", "video"),
    *("body.head", "media", "nitf-table-metadata", "note"),  # NITF's own
}
_INLINE = {
    *("a", "abbr", "b", "big", "body", "center", "cite", "code", "del", "em", "embed", "font"),
    *("html", "i", "img", "ins", "mark", "q", "s", "small", "span", "strike", "strong", "sub"),
    *("sup", "time", "tt", "u", "wbr"),
}
_KNOWN_NAME = "|".join(map(re.escape, sorted(_BLOCKS | _SPACED | _UNREAD | _INLINE)))
# An attribute must have a value, or "if a <b and c > d" would be a tag.
_KNOWN_TAG = re.compile(rf"<!--|</?(?:{_KNOWN_NAME})(?:\s*/?|\s[^<>=]*=[^<>]*)>", re.I)
_FURNITURE = (
    "//aside | //footer | //dialog | //header[not(ancestor::article or ancestor::main)]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @hidden]"
)


def text_of(markup: str) -> str:
    """The text of some HTML, with a blank line between paragraphs."""
    return text_in(_parse_html(markup)) if _TAG.search(markup) else _untagged(markup)


def loose_text(text: str) -> str:
    """For fields that should be HTML, but are often plain text with a "<" of its own."""
    return text_of(text) if _KNOWN_TAG.search(text) else _untagged(text)


def html_record(markup: str) -> dict[str, Any]:
    """The title, body and language of a page, without what surrounds its article."""
    page = _parse_html(markup)
    # <title> tends to carry the site's name, and so does an <h1> in the site's banner.
    shared = attribute(page.find(".//meta[@property='og:title']"), "content")
    last_resort = line(page.find("head/title")) or line(page.find(".//h1"))
    for furniture in _select(page, _FURNITURE):
        del furniture[:]
        furniture.text = None
    articles = _select(page, "//article[not(ancestor::article)]")
    parts = [*(articles if len(articles) == 1 else ()), *_select(page, "//main"), page]
    main = next((part for part in parts if text_in(part)), page)
    title = line(main.find(".//h1")) or shared or last_resort
    record = {"title": title, "body": without_headline(text_in(main), title)}
    language = attribute(page, "lang", "xml:lang")
    return record | ({"language": language} if language else {})


def plain(text: str) -> str:
    """Where blank lines part the paragraphs, single line ends are only wrapping."""
    blocks = _BLANK_LINE.split(text.strip())
    return _joined(blocks if len(blocks) > 1 else re.split("[\r\n]", text))


def tidy(text: str) -> str:
    """One line of text."""
    # Mend first: the second byte of a misread "à" is a no-break space.
    mended = text if text.isascii() else ftfy.fix_encoding(text)
    return " ".join(_INVISIBLE.sub("", mended).split())


def without_headline(body: str, title: str) -> str:
    return body.removeprefix(f"{title}\n\n")


def text_in(element: Element | None) -> str:
    """The paragraphs inside an element."""
    if element is None:
        return ""
    paragraphs: list[list[str]] = [[]]
    preformatted = 0
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        tag, opening = name(node).lower(), event == "start"
        if tag in _BLOCKS:
            paragraphs.append([])
        elif tag in _SPACED:
            paragraphs[-1].append(" ")
        if tag == "pre":
            preformatted += 1 if opening else -1
        if opening and node is not element and _is_unread(node, tag):
            walk.skip_subtree()
        elif text := node.text if opening else node is not element and node.tail:
            first, *others = text.split("\n") if preformatted else [text]
            paragraphs[-1].append(first)
            paragraphs += ([other] for other in others)
    return _joined(map("".join, paragraphs))


def content(element: Element | None) -> str:
    """The text of an element that may hold markup, escaped markup or plain text."""
    if element is None or len(element):
        return text_in(element)
    return any_text(element.text or "")


def any_text(text: str) -> str:
    """For fields that do not say whether they are HTML."""
    return text_of(text) if re.search(r"</\w+>|<(p|br)\b[^<>]*>", text, re.I) else plain(text)


def line(element: Element | None) -> str:
    return " ".join(text_in(element).split())


def name(element: Element | None) -> str:
    tag = None if element is None else element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def find_all(element: Element | None, path: str) -> Iterator[Element]:
    """Follow a path such as 'head/title' or './/hl1' in whichever namespace."""
    if element is not None:
        steps = (step if step in ("", ".") else f"{{*}}{step}" for step in path.split("/"))
        yield from element.iterfind("/".join(steps))


def find(element: Element | None, path: str) -> Element | None:
    return next(find_all(element, path), None)


def field(element: Element | None, *paths: str) -> str:
    """The first text that one of the paths leads to."""
    lines = (line(found) for path in paths for found in find_all(element, path))
    return next(filter(None, lines), "")


def attribute(element: Element | None, *names: str) -> str:
    """The first of these attributes that has a value."""
    values = () if element is None else (tidy(element.get(name) or "") for name in names)
    return next(filter(None, values), "")


def language_in(element: Element) -> str:
    """xml:lang is inherited."""
    tags = (attribute(it, _XML_LANG) for it in (element, *element.iterancestors()))
    return next(filter(None, tags), "")


def _is_unread(node: Element, tag: str) -> bool:
    # A figure may also be a table or a quotation; with a picture, its text is the credit.
    return tag in _UNREAD or (tag == "figure" and find(node, ".//img") is not None)


def _untagged(text: str) -> str:
    return _joined(_BLANK_LINE.split(html.unescape(text)))


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(tidy, paragraphs)))


def _parse_html(markup: str) -> Element:
    # Without huge_tree, text after 255 unclosed tags is silently lost. HTML expands no entities.
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    encoded = _DECLARATION.sub("", markup.lstrip("\ufeff")).encode(errors="replace")
    page: Element | None = etree.fromstring(encoded or b" ", parser)
    return etree.Element("html") if page is None else page


def _select(page: Element, xpath: str) -> list[Element]:
    found = page.xpath(xpath)
    return [it for it in found if isinstance(it, Element)] if isinstance(found, list) else []
