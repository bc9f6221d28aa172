"""Mend the slips in XML whose meaning is plain, and leave any other for the parser to refuse.

libxml2's own recovery will not do: after one slip, it drops every "&amp;" and "&lt;".
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from html.entities import html5

from lstc.errors import StoryError
from lstc.formats.markup import TEXT_TAGS

_MAX_TOKEN, _MAX_DEPTH = 20_000_000, 256  # libxml2 takes no more.
_NAME = r"[^\W\d][\w.:-]*"
# A section that is not parsed, or a tag with the text that follows it.
_TOKEN = re.compile(r"(?s)<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:>|\Z)|<?[^<]+|<")
_TAG = re.compile(rf"""<(/?)({_NAME})(\s(?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*+|/)?>""")
_NOT_MARKUP = re.compile(rf"\A<(?![!?]|/?{_NAME}(?:\s|/?>|\Z)|\s+/?{_NAME}(?:/?>|\s+{_NAME}=))")
_HOLDS_NOTHING = re.compile(
    r"\A<(?:meta|input|area|col|param|cloud)[\s>]|\s(?:url|href|src|term|rdf:resource)\s*="
)
# As in "if a <b and c > d".
_PROSE = re.compile(rf"(?i)\A<(?=(?:{'|'.join(TEXT_TAGS)})\s+[^\s=>]+\s+[^\s=>/][^=>]*(?:>|\Z))")
# With no DTD or module named, an entity that the file does not spell out stops the parser at once.
_OUTSIDE = re.compile(
    r"""(\A<!DOCTYPE\s+\S+)\s+(?:SYSTEM|PUBLIC)(?:\s*"[^"]*"|\s*'[^']*')+|(?<![^\s>\[;])%[\w.-]+;"""
)
_REFERENCE = re.compile(r"&(?:#(\d{1,8});|#[xX]([\da-fA-F]{1,8});|([^\W\d][\w.-]*);)?")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def repaired(pieces: Iterable[str]) -> Iterator[str]:
    """Well-formed XML keeps its text and structure. Nothing is added at the end of a cut file."""
    has_dtd = False
    held: list[str] = []
    opened: list[tuple[str, int | None]] = []  # With its place in `held`, if it needs no end tag.
    for tokens in _tokens(pieces):
        for token in tokens:
            if token.startswith(("<![", "<!--", "<?")):
                held.append(token)
            elif token.startswith("<!") or (has_dtd and not opened and not token.startswith("<")):
                has_dtd = True
                held.append(_OUTSIDE.sub(r"\1", _REFERENCE.sub(_reference, token)))
            else:
                text = _REFERENCE.sub(partial(_reference, has_dtd=has_dtd), token)
                text = _NOT_MARKUP.sub("&lt;", _PROSE.sub("&lt;", text))
                if tag := _TAG.match(text):
                    _balance(tag, held, opened)
                held.append(text[tag.end() if tag else 0 :].replace("]]>", "]]&gt;"))
        if all(place is None for _, place in opened):
            yield "".join(held)
            held.clear()
    yield "".join(held)


def _tokens(pieces: Iterable[str]) -> Iterator[list[str]]:
    rest = ""
    for piece in pieces:
        *whole, rest = _TOKEN.findall(rest + _allowed(piece)) or [""]
        yield whole
        if len(rest) > _MAX_TOKEN:
            raise StoryError(f"the XML has a text of over {_MAX_TOKEN:,} characters; remove it")
    yield [rest]


def _reference(match: re.Match[str], has_dtd: bool = True) -> str:
    """An "&" that starts no reference is itself. HTML's names are known without their DTD."""
    decimal, hexadecimal, name = match.groups()
    if decimal or hexadecimal:
        letters = chr(min(int(decimal) if decimal else int(hexadecimal, 16), 0x10FFFF))
    elif not (letters := html5.get(f"{name};", "")):
        return match[0] if name and has_dtd else f"&amp;{match[0][1:]}"
    return "".join(f"&#{ord(letter)};" for letter in _allowed(letters))


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub(lambda it: " " if it[0].isspace() else "", text)


def _balance(tag: re.Match[str], held: list[str], opened: list[tuple[str, int | None]]) -> None:
    """A tag of HTML, or one such as <enclosure url=...>, that is never closed becomes empty."""
    slash, name, attributes = tag.groups("")
    written, is_empty = tag[0], attributes.endswith("/")
    if is_html := name.lower() in TEXT_TAGS:
        name = name.lower()
        written = f"<{slash}{name}{'/' * is_empty}>"  # Its attributes may lack their quotes.
    if slash:
        if is_html and all(name != it for it, _ in opened[-_MAX_DEPTH:]):
            return
        while opened and opened[-1][0] != name and (place := opened[-1][1]) is not None:
            held[place] = f"{held[place][:-1]}/>"
            opened.pop()
        del opened[-1:]
    elif not is_empty:
        opened.append((name, len(held) if is_html or _HOLDS_NOTHING.search(written) else None))
    held.append(written)
