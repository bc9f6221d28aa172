"""A text as an array of hashed words, without a site's boilerplate."""

import re
import string
import struct
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias
from zlib import crc32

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
_FIGURE = r"\d+(?:[.,/]\d+)+"
_TOKEN = regex.compile(rf"(?V1){_FIGURE}|{WORD.pattern.removeprefix('(?V1)')}|©")
_ASCII_TOKEN = re.compile(rf"{_FIGURE}|[A-Za-z0-9]+")
_SENTENCE_END = re.compile(r"[.!?|。！？।።؟]\W*$")  # noqa: RUF001
_ROW = struct.Struct("<3I")


class Tokens(NamedTuple):
    words: Hashes
    stems: Hashes
    flags: Hashes
    headline: int
    """How many of them are the headline's."""


def tokenise(title: str, body: str) -> Tokens:
    headline, rows = _rows(title), _rows(body)
    table = _table(headline + rows)
    if np.count_nonzero(table[:, 2] & _BOILERPLATE) > 1:
        table = _table(headline + (_without_boilerplate(body) or rows))
    words, stems, flags = table.T.copy()
    return Tokens(words, stems, flags, len(headline) // _ROW.size)


def _table(rows: bytes) -> Hashes:
    return np.frombuffer(rows, "<u4").reshape(-1, 3)


def _rows(text: str) -> bytes:
    return b"".join(
        [
            _remembered[chunk] if len(chunk) <= _LONGEST_REMEMBERED else _pack(chunk)
            for chunk in text.split()
        ]
    )


def _without_boilerplate(text: str) -> bytes:
    """Drop each line or sentence of which two words or more, and a fifth, are typical of it."""
    lines = [rows for line in text.splitlines() if (rows := _rows(line))]
    table = _table(b"".join(lines))
    is_last = table[:, 2] & _LAST != 0
    is_last[np.cumsum([len(rows) // _ROW.size for rows in lines], dtype=int) - 1] = True
    sentence = is_last.cumsum() - is_last
    typical = np.bincount(sentence, table[:, 2] & _BOILERPLATE != 0)
    is_news = typical < np.maximum(2, np.bincount(sentence) / 5)
    news: Hashes = table[is_news[sentence]]
    return news.tobytes()


def _pack(chunk: str) -> bytes:
    """The rows for a run of characters between spaces."""
    bare = chunk.strip(string.punctuation)
    if bare.isascii() and bare.isalpha():
        rows = [_row(bare)]  # The same answer, sooner.
    elif chunk.isascii():
        rows = list(map(_row, _ASCII_TOKEN.findall(chunk)))
    else:
        rows = list(_rows_of_any_script(chunk))
    if rows and _SENTENCE_END.search(chunk[-4:]):
        rows[-1][2] |= _LAST
    return b"".join([_ROW.pack(*row) for row in rows])


def _rows_of_any_script(chunk: str) -> Iterator[list[int]]:
    before = ""
    for token in _TOKEN.findall(chunk):
        if UNSPACED_WORD.match(token):
            # Where each character is a word, pairs of them come nearer to terms.
            yield [_hash(token), _hash(before + token), 0 if before else SHORT]
            before = token
        else:
            yield _row(
                token if token[0].isdigit() else "".join(folded_words(token)) or token, token
            )
            before = ""


def _row(token: str, written: str = "") -> list[int]:
    word = token.lower()
    if word[0].isdigit():
        hashed = _hash(word.replace(",", ""))
        return [hashed, hashed, FIGURE]
    flags = (written or token)[0].isupper() * CAPITAL | (len(word) < 4) * SHORT
    flags |= (word in FUNCTION_WORDS) * FUNCTION | (word in BOILERPLATE_WORDS) * _BOILERPLATE
    return [_hash(word), _hash(_stem(word)), flags]


def _stem(word: str) -> str:
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LETTERS]


def _hash(word: str) -> int:
    return crc32(word.encode()) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


_remembered = Memo(_pack, limit=100_000)
