"""A text as an array of hashed words, without a site's boilerplate."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from lstc.data.words import UNSPACED_WORD, WORD, folded_words
from lstc.grouping.boilerplate import Numbers, find_boilerplate
from lstc.grouping.scanning import known_words, scan
from lstc.grouping.word_flags import (
    BREAK,
    CAPITAL,
    FIGURE,
    LISTED,
    SHORT,
    STEM_LETTERS,
    STOP,
    word_hash,
)
from lstc.grouping.word_lists import SPELLINGS
from lstc.util.memo import Memo

_LONGEST_REMEMBERED = 40
_FIGURE = r"\d+(?:[.,/]\d+)+"
_TOKEN = regex.compile(rf"(?V1){_FIGURE}|{WORD.pattern.removeprefix('(?V1)')}|©")
_ASCII_TOKEN = re.compile(rf"{_FIGURE}|[A-Za-z0-9]+")
_SENTENCE_END = re.compile(r"[.!?|。！？।።؟]\W*$")  # noqa: RUF001
_INITIALS = re.compile(r"\b(?:[A-Z]\.)+[A-Z]\b\.?")
_ROW = struct.Struct("=3I")
_STOP, _BREAK = _ROW.pack(0, 0, STOP), _ROW.pack(0, 0, BREAK)
_LINE_END = "\0"


class Tokens(NamedTuple):
    words: Numbers
    stems: Numbers
    flags: Numbers
    headline: int
    """How many of them are the headline's."""
    doubtful: int
    """How many, at the body's two ends, may be boilerplate that is too unusual to leave out."""


def tokenise(title: str, body: str) -> Tokens:
    headline = _rows(title)
    rows = _rows(f" {_LINE_END} ".join(body.splitlines()))
    columns = np.frombuffer(headline + rows, np.uint32).reshape(-1, 3).T.astype(np.int64, "C")
    is_kept, start = columns[2] & (STOP | BREAK) == 0, len(headline) // _ROW.size
    doubtful = find_boilerplate(columns[2, start:], is_kept[start:])
    kept = columns.compress(is_kept, axis=1)
    return Tokens(kept[0], kept[1], kept[2], int(np.count_nonzero(is_kept[:start])), doubtful)


def _rows(text: str) -> bytes:
    codes = np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32)
    scanned, left = scan(codes[1:], _KNOWN)  # Without the byte order mark.
    rows, done = scanned.tobytes(), 0
    pieces: list[bytes] = []
    for row, start, end in left.tolist():
        pieces += rows[done * _ROW.size : row * _ROW.size], _rows_by_chunk(text[start:end])
        done = row
    return b"".join([*pieces, rows[done * _ROW.size :]])


def _rows_by_chunk(text: str) -> bytes:
    return b"".join(map(_remembered.__getitem__, text.split()))


def _pack(chunk: str) -> bytes:
    """The rows for a run of characters between spaces."""
    if chunk == _LINE_END:
        return _BREAK
    if _INITIALS.search(chunk):  # "U.S." is "US", and ends no sentence.
        return _pack(_INITIALS.sub(lambda it: it[0].replace(".", ""), chunk))
    if chunk.isascii():
        rows = b"".join(map(_row, _ASCII_TOKEN.findall(chunk)))
    else:
        rows = b"".join(_rows_of_any_script(chunk))
    return rows + _STOP if not chunk[-1].isalnum() and _SENTENCE_END.search(chunk[-4:]) else rows


def _rows_of_any_script(chunk: str) -> Iterator[bytes]:
    before = ""
    for token in _TOKEN.findall(chunk):
        if UNSPACED_WORD.match(token):
            # Where each character is a word, pairs of them come nearer to terms.
            yield _ROW.pack(word_hash(token), word_hash(before + token), 0 if before else SHORT)
            before = token
        else:
            yield _row(
                token if token[0].isdigit() else "".join(folded_words(token)) or token, token
            )
            before = ""


def _row(token: str, written: str = "") -> bytes:
    word = SPELLINGS.get(word := token.lower(), word)
    if word[0].isdigit():
        hashed = word_hash(word.replace(",", ""))
        return _ROW.pack(hashed, hashed, FIGURE)
    flags = (written or token)[0].isupper() * CAPITAL | (len(word) < 4) * SHORT
    stem = (word.removesuffix("s") if len(word) > 3 else word)[:STEM_LETTERS]
    return _ROW.pack(word_hash(word), word_hash(stem), flags | LISTED.get(word, 0))


class _ShortChunks(Memo[str, bytes]):
    def __missing__(self, key: str) -> bytes:
        return super().__missing__(key) if len(key) <= _LONGEST_REMEMBERED else _pack(key)


_remembered = _ShortChunks(_pack, limit=100_000)
_KNOWN = known_words({it: _ROW.unpack(_row(it)) for it in {*LISTED, *SPELLINGS} if it.isascii()})
