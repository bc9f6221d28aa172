"""Normalise names, so that the catalogue and the filters match spelling variants."""

import re
import unicodedata
from collections.abc import Sequence

ARTICLES = {"the", "a", "an", "o", "os", "as"}
LEGAL_SUFFIXES = {
    "ab", "ag", "asa", "bhd", "bv", "cia", "co", "company", "corp", "corporation", "gmbh", "inc",
    "incorporated", "kgaa", "lda", "limited", "llc", "llp", "lp", "ltd", "ltda", "nv", "oyj",
    "plc", "pte", "pty", "sa", "sarl", "se", "spa", "srl",
}  # fmt: skip

_ACCENT = re.compile("[\u0300-\u036f]")
_STOP_AFTER_INITIAL = re.compile(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)")
_SPACE_AMONG_INITIALS = re.compile(r"(?<=\b[^\W\d]\.) (?=[^\W\d]\.)")
_PIECE = re.compile(r"\w+|[^\w\s.,-]")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def with_initials_joined(text: str) -> str:
    return _SPACE_AMONG_INITIALS.sub("", text)


def name_pieces(text: str) -> list[str]:
    """Split a name into words and signs, dropping accents, full stops, commas and hyphens.

    >>> name_pieces("Nestlé U.S.A., Inc.")
    ['Nestle', 'USA', 'Inc']
    """
    if not text.isascii():
        text = unaccented(text).replace("’", "'")
    elif text.replace(" ", "").isalnum():  # Most names.
        return text.split()
    return _PIECE.findall(_STOP_AFTER_INITIAL.sub("", text) if "." in text else text)


def without_legal_form(words: Sequence[str]) -> Sequence[str]:
    """Strip the leading article and legal suffixes from lower-case words, keeping at least one."""
    if len(words) > 1 and words[0] in ARTICLES:
        words = words[1:]
    end = len(words)
    while end > 1 and words[end - 1] in LEGAL_SUFFIXES:
        end -= 1
    return words[:end]
