"""A text as an array of hashed words, without a site's boilerplate."""

import re
import struct
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray

from lstc.data.words import UNSPACED_WORD, WORD, folded_words
from lstc.grouping.word_lists import BOILERPLATE_WORDS, FUNCTION_WORDS
from lstc.util.memo import Memo

Hashes: TypeAlias = NDArray[np.uint32]

CAPITAL, FIGURE, FUNCTION, SHORT, _BOILERPLATE, _LAST = (1 << bit for bit in range(6))
_STEM_LETTERS = 6
_LONGEST_REMEMBERED = 40
_TOKEN = regex.compile(rf"(?V1)\d+(?:[.,/]\d+)+|{WORD.pattern.removeprefix('(?V1)')}|©")
_SENTENCE_END = re.compile(r"[.!?|。！？।።؟]\W*$")  # noqa: RUF001
_ROW = struct.Struct("<3I")


class Tokens(NamedTuple):
    words: Hashes
    stems: Hashes
    flags: Hashes

    def having(self, flags: int) -> NDArray[np.bool_]:
        return (self.flags & flags).astype(bool)


def tokenise(title: str, body: str) -> tuple[Tokens, int]:
    """The tokens of both, and how many of them are the headline's."""
    headline = _rows(title)
    rows = np.concatenate([headline, _without_boilerplate(_rows(body))])
    return Tokens(*rows.T.copy()), len(headline)


def _rows(text: str) -> Hashes:
    packed = [
        _remembered[chunk] if len(chunk) <= _LONGEST_REMEMBERED else _pack(chunk)
        for chunk in text.split()
    ]
    return np.frombuffer(b"".join(packed), "<u4").reshape(-1, 3)


def _without_boilerplate(rows: Hashes) -> Hashes:
    """Drop each sentence in which at least two words, and a quarter of all, are typical of it."""
    typical = (rows[:, 2] & _BOILERPLATE).astype(bool)
    if np.count_nonzero(typical) < 2:
        return rows
    last = (rows[:, 2] & _LAST).astype(bool)
    sentence = last.cumsum() - last
    is_news = np.bincount(sentence, typical) < np.maximum(2, np.bincount(sentence) / 4)
    return rows[is_news[sentence]] if is_news.any() else rows


def _pack(chunk: str) -> bytes:
    """The rows for a run of characters between spaces."""
    tokens = [chunk] if chunk.isascii() and chunk.isalnum() else _TOKEN.findall(chunk)
    rows, before = [], ""
    for count, token in enumerate(tokens, start=1):
        is_figure = token[0].isdigit()
        word = token.replace(",", "") if is_figure else "".join(folded_words(token)) or token
        stem = word if is_figure else _stem(word)
        # Where each character is a word, pairs of them come nearer to terms.
        if not token.isascii() and UNSPACED_WORD.match(token):
            stem, before, is_short = before + word, word, False
        else:
            before, is_short = "", len(word) < 4
        flags = (
            CAPITAL * token[0].isupper()
            | FIGURE * is_figure
            | FUNCTION * (word in FUNCTION_WORDS)
            | SHORT * is_short
            | _BOILERPLATE * (word in BOILERPLATE_WORDS)
            | _LAST * (count == len(tokens) and bool(_SENTENCE_END.search(chunk[-4:])))
        )
        hashed = _hash(word)
        rows.append(_ROW.pack(hashed, hashed if stem == word else _hash(stem), flags))
    return b"".join(rows)


def _stem(word: str) -> str:
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LETTERS]


def _hash(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=4).digest(), "little")


_remembered = Memo(_pack, limit=100_000)
