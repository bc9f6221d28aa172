"""Split a story into passages, which spaCy can parse well and in bounded time."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

# spaCy's memory grows with a passage, and its tokenizer is quadratic in a run without spaces.
MAX_PASSAGE = 10_000
MAX_RUN = 100
_SURELY_SHORT = MAX_PASSAGE - MAX_PASSAGE // MAX_RUN  # Tidying adds a space to each long run.

_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*\n|\t| {2})")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_LONG_RUN = re.compile(rf"\S{{{MAX_RUN}}}(?=\S)")


def passages(text: str) -> Iterator[str]:
    """Yield each paragraph on one line. A lone line break is taken for a hard wrap."""
    return filter(None, map(tidied, paragraphs(text)))


def paragraphs(text: str) -> list[str]:
    """The passages before they are `tidied`. Some may have nothing in them."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    found = _PARAGRAPH_BREAK.split("\n".join(text.splitlines()))
    return found if len(text) < _SURELY_SHORT else [it for one in found for it in _wrapped(one)]


def _wrapped(paragraph: str) -> list[str]:
    if len(paragraph) < _SURELY_SHORT or len(line := tidied(paragraph)) <= MAX_PASSAGE:
        return [paragraph]
    return textwrap.wrap(line, MAX_PASSAGE, break_on_hyphens=False)


def tidied(text: str) -> str:
    """With single spaces, no control characters and no long runs. Each run is tidied by itself."""
    line = " ".join(runs := text.split())
    # Few texts need these patterns, which cost more than all the rest.
    if not line.isprintable() or max(map(len, runs), default=0) > MAX_RUN:
        return _LONG_RUN.sub(r"\g<0> ", " ".join(_CONTROL.sub(" ", line).split()))
    return line


def for_tagging(passage: str) -> str:
    """Lower-case a passage that is all capitals, or spaCy would take every word for a name.

    Each character stays where it was, so that tokens can be read back from the original.
    """
    return lowered(passage) if passage.isupper() else passage


def lowered(text: str) -> str:
    """Lower-case a text without changing its length, which `str.lower` may do beyond ASCII."""
    return text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)
