"""Clean text from HTML, XHTML and NITF."""

import base64
import html
import re
from collections.abc import Iterable
from html.entities import html5
from typing import Any, TypeAlias, cast

import ftfy
from lxml import etree

Element: TypeAlias = etree._Element

_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_BLANK_LINE = re.compile(r"\n\s*\n")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\ufeff]")
_HTML_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl"),
    *("dt", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
}
_BLOCKS = {*_HTML_BLOCKS, "block", "bq", "credit", "fn", "hl1", "hl2", "tagline"}  # With NITF's
_PARTS = {"html", "meta", "main", "article", "h1", "aside", "header", "footer"}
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
TEXT_TAGS = frozenset({*_INLINE, *_HTML_BLOCKS, "td", "th"} - {"body", "html", "summary"})
"""HTML's tags for running text, which give no wire format its structure."""
_KNOWN_NAME = "|".join(map(re.escape, sorted(_BLOCKS | _SPACED | _UNREAD | _INLINE)))
# An attribute must have a value, or "if a <b and c > d" would be a tag.
_KNOWN_TAG = re.compile(rf"<!--|</?(?:{_KNOWN_NAME})(?:\s*/?|\s[^<>=]*=[^<>]*)>", re.I)
_PLAINLY_MARKUP = re.compile(
    rf"(?is)<({'|'.join(TEXT_TAGS)})(?:>.*</\1>|(?:\s[^<>=]*=[^<>]*|\s*/)>)"
    r"|<br\s*>(?! (?:tag|element))"
)
_UNENDED_ENTITY = re.compile(r"&(?!nbsp)([A-Za-z][A-Za-z\d]*+)(?!;)([\w\[\]%.-]{0,40}=)?")
_MAX_TEASER = 400
_LINKED_HEADING = ".//*[self::h2 or self::h3 or self::h4][.//a or ancestor::a]"
_ABOVE_THE_TEXT = (
    "parent::*[local-name()='body' or local-name()='article'"
    " or (local-name()!='section' and local-name(..)='body' and not(preceding-sibling::*))]"
)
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
    shared = tidy(str(page.xpath("string(//meta[@property='og:title']/@content)")))
    last_resort = line(page.find("head/title")) or line(page.find(".//h1"))
    for furniture in _select(page, _FURNITURE):
        del furniture[:]
        furniture.text = None
    articles, dominant = _select(page, "//article[not(ancestor::article)]"), _select(page, "//main")
    if len(articles) == 1 and _is_teaser(articles[0], [*dominant, page][0]):
        articles.pop().tag = "template"  # Which is not read.
    parts = [*(articles if len(articles) == 1 else ()), *dominant, page]
    main = next((part for part in parts if text_in(part)), page)
    title = line(main.find(".//h1")) or shared or last_resort
    record = {"title": title, "body": without_headline(text_in(main), title)}
    language = tidy(page.get("lang") or page.get("xml:lang", ""))
    return record | ({"language": language} if language else {})


def title_text(text: str) -> str:
    """A title is meant to be plain, so "the <video> tag" keeps its words."""
    return " ".join((text_of(text) if _PLAINLY_MARKUP.search(text) else tidy(text)).split())


def unescape(text: str) -> str:
    return html.unescape(_without_false_entities(text))


def from_base64(encoded: str | None) -> str:
    try:
        return ftfy.guess_bytes(base64.b64decode(f"{encoded or ''}=="))[0]  # Some do not pad it.
    except ValueError:
        return ""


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


def _is_unread(node: Element, tag: str) -> bool:
    if tag == "header" and name(node.getroottree().getroot()).lower().startswith("news"):
        return bool(node.xpath(_ABOVE_THE_TEXT))  # In NewsML, that repeats the item's metadata.
    # A figure may also be a table or a quotation; with a picture, its text is the credit.
    return tag in _UNREAD or (tag == "figure" and node.find(".//{*}img") is not None)


def _is_teaser(article: Element, story: Element) -> bool:
    """Whether it is outside a story that has a headline, or is a short aside with none."""
    has_headline = story.find(".//h1") is not None
    if story not in article.iterancestors():
        return has_headline and story not in article.iterdescendants()
    is_minor = len(text_in(article)) < min(_MAX_TEASER, len(text_in(story)) / 2)
    # Outside <main>, an <h1> may be the site's name.
    is_aside = (has_headline and story.tag == "main") or bool(_select(article, _LINKED_HEADING))
    return is_minor and is_aside and article.find(".//h1") is None


def _without_false_entities(text: str) -> str:
    """With no semicolon, "&reg=" is part of an address, and "&region" is no "®ion"."""
    return _UNENDED_ENTITY.sub(
        lambda it: it[0] if it[1] in html5 and not it[2] else f"&amp;{it[0][1:]}", text
    )


def _untagged(text: str) -> str:
    return _joined(_BLANK_LINE.split(unescape(text)))


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(tidy, paragraphs)))


def _parse_html(markup: str) -> Element:
    # Without huge_tree, text after 255 unclosed tags is silently lost. HTML expands no entities.
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
    )
    markup = _without_false_entities(_DECLARATION.sub("", markup.lstrip("\ufeff"))) or " "
    page: Element | None = etree.fromstring(markup.encode(errors="replace"), parser)
    if any(it.type_name == "ERR_RESOURCE_LIMIT" for it in parser.error_log):  # Over 2,048 are open.
        page = etree.fromstring(_TAG.sub(_flattened, markup).encode(errors="replace"), parser)
    return etree.Element("html") if page is None else page


def _flattened(tag: re.Match[str]) -> str:
    """The same text from a tag that holds nothing, unless it marks a part of the page."""
    kind = re.split(r"[\s/>]", tag[0].lstrip("</"))[0].lower()
    if kind in _UNREAD or kind in _PARTS or not kind[:1].isalpha():
        return tag[0]
    return "<br>" if kind in _BLOCKS else " " if kind in _SPACED else ""


def _select(page: Element, xpath: str) -> list[Element]:
    return cast("list[Element]", page.xpath(xpath))
