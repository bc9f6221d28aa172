"""Split a story into passages, which spaCy can parse well and in bounded time."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

# spaCy's memory grows with a passage, and its tokenizer is quadratic in a run without spaces.
MAX_PASSAGE = 10_000
MAX_RUN = 100

_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*\n|\t| {2})")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_LONG_RUN = re.compile(rf"\S{{{MAX_RUN}}}(?=\S)")


def passages(text: str) -> Iterator[str]:
    """Yield each paragraph on one line. A lone line break is taken for a hard wrap."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    for paragraph in _PARAGRAPH_BREAK.split("\n".join(text.splitlines())):
        line = " ".join(runs := paragraph.split())
        # Few paragraphs need these patterns, which cost more than all the rest.
        if not line.isprintable() or max(map(len, runs), default=0) > MAX_RUN:
            line = _LONG_RUN.sub(r"\g<0> ", " ".join(_CONTROL.sub(" ", line).split()))
        if len(line) > MAX_PASSAGE:
            yield from textwrap.wrap(line, MAX_PASSAGE, break_on_hyphens=False)
        elif line:
            yield line


def for_tagging(passage: str) -> str:
    """Lower-case a passage that is all capitals, or spaCy would take every word for a name.

    Each character stays where it was, so that tokens can be read back from the original.
    """
    return lowered(passage) if passage.isupper() else passage


def lowered(text: str) -> str:
    """Lower-case a text without changing its length, which `str.lower` may do beyond ASCII."""
    return text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)
