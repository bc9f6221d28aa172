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
from lstc.grouping.boilerplate import find_boilerplate
from lstc.grouping.word_flags import BREAK, CAPITAL, FIGURE, LISTED, SHORT, STOP
from lstc.grouping.word_lists import SPELLINGS
from lstc.util.memo import Memo

Hashes: TypeAlias = NDArray[np.uint32]

_STEM_LETTERS = 6
_LONGEST_REMEMBERED = 40
_FIGURE = r"\d+(?:[.,/]\d+)+"
_TOKEN = regex.compile(rf"(?V1){_FIGURE}|{WORD.pattern.removeprefix('(?V1)')}|©")
_ASCII_TOKEN = re.compile(rf"{_FIGURE}|[A-Za-z0-9]+")
_SENTENCE_END = re.compile(r"[.!?|。！？।።؟]\W*$")  # noqa: RUF001
_INITIALS = re.compile(r"\b(?:[A-Z]\.)+[A-Z]\b\.?")
_ROW, _FLAGS_AT = struct.Struct("<3I"), 8
_ENDS = bytes([STOP, BREAK])
_LINE_END = "\0"


class Tokens(NamedTuple):
    words: Hashes
    stems: Hashes
    flags: Hashes
    headline: int
    """How many of them are the headline's."""
    doubtful: int
    """How many, at the body's two ends, may be boilerplate that is too unusual to leave out."""


def tokenise(title: str, body: str) -> Tokens:
    headline = _rows(title)
    rows = _rows(f" {_LINE_END} ".join(body.splitlines()))
    dropped, doubtful = find_boilerplate(rows[_FLAGS_AT :: _ROW.size])
    for start, end in reversed(dropped):
        rows = rows[: start * _ROW.size] + rows[end * _ROW.size :]
    table = np.frombuffer(headline + rows, "<u4").reshape(-1, 3)
    words, stems, flags = table.compress(table[:, 2] & (STOP | BREAK) == 0, axis=0).T.copy()
    in_headline = len(headline[_FLAGS_AT :: _ROW.size].translate(None, _ENDS))
    return Tokens(words, stems, flags, in_headline, doubtful)


def _rows(text: str) -> bytes:
    return b"".join(map(_remembered.__getitem__, text.split()))


def _pack(chunk: str) -> bytes:
    """The rows for a run of characters between spaces."""
    if chunk == _LINE_END:
        return _ROW.pack(0, 0, BREAK)
    bare = chunk.strip(string.punctuation)
    if bare.isascii() and bare.isalpha():
        rows = [_row(bare)]  # The same answer, sooner.
    elif _INITIALS.search(chunk):  # "U.S." is "US", and ends no sentence.
        return _pack(_INITIALS.sub(lambda it: it[0].replace(".", ""), chunk))
    elif chunk.isascii():
        rows = list(map(_row, _ASCII_TOKEN.findall(chunk)))
    else:
        rows = list(_rows_of_any_script(chunk))
    if not chunk[-1].isalnum() and _SENTENCE_END.search(chunk[-4:]):
        rows.append([0, 0, STOP])
    return b"".join([_ROW.pack(*row) for row in rows])


def _rows_of_any_script(chunk: str) -> Iterator[list[int]]:
    before = ""
    for token in _TOKEN.findall(chunk):
        if UNSPACED_WORD.match(token):
            # Where each character is a word, pairs of them come nearer to terms.
            yield [word_hash(token), word_hash(before + token), 0 if before else SHORT]
            before = token
        else:
            yield _row(
                token if token[0].isdigit() else "".join(folded_words(token)) or token, token
            )
            before = ""


def _row(token: str, written: str = "") -> list[int]:
    word = SPELLINGS.get(word := token.lower(), word)
    if word[0].isdigit():
        hashed = word_hash(word.replace(",", ""))
        return [hashed, hashed, FIGURE]
    flags = (written or token)[0].isupper() * CAPITAL | (len(word) < 4) * SHORT
    return [word_hash(word), word_hash(_stem(word)), flags | LISTED.get(word, 0)]


def _stem(word: str) -> str:
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LETTERS]


def word_hash(word: str) -> int:
    return crc32(word.encode()) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF


class _ShortChunks(Memo[str, bytes]):
    def __missing__(self, key: str) -> bytes:
        return super().__missing__(key) if len(key) <= _LONGEST_REMEMBERED else _pack(key)


_remembered = _ShortChunks(_pack, limit=100_000)
