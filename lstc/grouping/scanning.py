"""The rows that `tokens` gives for plain ASCII, by a compiled loop. It leaves other text alone."""

import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from lstc.grouping.boilerplate import Numbers
from lstc.grouping.word_flags import BREAK, CAPITAL, FIGURE, SHORT, SPREAD, STEM_LETTERS, STOP
from lstc.util.compiled import compiled

Codes = NDArray[np.uint32]

_ONES, _SLOTS = 0xFFFFFFFF, 2048
_BASE, _KEY = 127, 2**56 - 1
"""A word's key is the number that it spells in this base, cut to these bits."""
_SIGNED_SPREAD = SPREAD - 2**64
_CRC = np.array([zlib.crc32(bytes([it]), _ONES) ^ _ONES for it in range(256)])
_LOWER = np.array([ord(chr(it).lower()) for it in range(128)])
_DOT, _COMMA, _SLASH, _S, _UNDERSCORE = b".,/s_"
_SPACE, _MARK, _END, _DIGIT, _SMALL, _CAPITAL, _OTHER = range(7)
_KINDS = np.full(129, _MARK)
_KINDS[[it for it in range(128) if chr(it).isspace()]] = _SPACE
_KINDS[list(b".!?|")] = _END
_KINDS[48:58], _KINDS[97:123], _KINDS[65:91], _KINDS[128] = _DIGIT, _SMALL, _CAPITAL, _OTHER


def known_words(rows: Mapping[str, tuple[int, ...]]) -> Numbers:
    """A hash table of the small-lettered words whose rows do not follow from their spelling."""
    table = np.zeros((_SLOTS, 4), np.int64)
    for word, row in rows.items():
        slot = key = sum(ord(it) * _BASE**at for at, it in enumerate(reversed(word))) & _KEY
        while table[slot % _SLOTS, 0]:
            slot += 1
        table[slot % _SLOTS] = key, *row
    return table


@compiled
def scan(text: Codes, known: Numbers) -> tuple[Codes, Numbers]:
    """The rows, and for each stretch that was left: the row that it precedes, its start and end."""
    rows, left = np.empty((len(text) + 1, 3), np.uint32), np.empty((len(text), 3), np.int64)
    count = stretches = end = int(np.int64(0))  # A literal would have its callees compiled twice.
    while end < len(text):
        start, is_plain = end, True
        while end < len(text):
            kind = _KINDS[min(text[end], 128)]
            if kind == _SPACE:
                break
            is_initial = kind == _CAPITAL and end > start and text[end - 1] == _DOT
            is_plain = is_plain and kind != _OTHER and not is_initial
            end += 1
        if not is_plain:
            if not stretches or left[stretches - 1, 0] != count:
                left[stretches, 0], left[stretches, 1] = count, start
                stretches += 1
            left[stretches - 1, 2] = end
        elif end > start:
            count = _scan_chunk(text[start:end], known, rows, count)
        end += 1
    return rows[:count], left[:stretches]


@compiled
def _scan_chunk(chunk: Codes, known: Numbers, rows: Codes, count: int) -> int:
    size, end = len(chunk), 0
    while end < size:
        start, is_figure = end, False
        while end < size and _KINDS[chunk[end]] == _DIGIT:
            end += 1
            is_joined = end + 1 < size and _KINDS[chunk[end + 1]] == _DIGIT
            if is_joined and (chunk[end] == _DOT or chunk[end] == _COMMA or chunk[end] == _SLASH):
                end, is_figure = end + 1, True
        while not is_figure and end < size and _KINDS[chunk[end]] >= _DIGIT:
            end += 1
        if end == start:
            end += 1
        else:
            rows[count, 0], rows[count, 1], rows[count, 2] = _row(chunk[start:end], known)
            count += 1

    ending = BREAK if size == 1 and chunk[0] == 0 else 0
    for at in range(size - 1, max(size - 5, -1), -1):
        if _KINDS[chunk[at]] >= _DIGIT or chunk[at] == _UNDERSCORE:
            break
        if _KINDS[chunk[at]] == _END:
            ending = STOP
    rows[count, 0], rows[count, 1], rows[count, 2] = 0, 0, ending
    return count + (ending != 0)


@compiled
def _row(word: Codes, known: Numbers) -> tuple[int, int, int]:
    size = len(word)
    stem_size = min(size - (size > 3 and _LOWER[word[size - 1]] == _S), STEM_LETTERS)
    key, crc, stem_crc = 0, _ONES, _ONES
    for at in range(size):
        code = _LOWER[word[at]]
        if code != _COMMA:
            key, crc = (key * _BASE + code) & _KEY, _CRC[(crc ^ code) & 0xFF] ^ crc >> 8
        if at < stem_size:
            stem_crc = crc
    hashed = (crc ^ _ONES) * _SIGNED_SPREAD >> 32 & _ONES
    if _KINDS[word[0]] == _DIGIT:
        return hashed, hashed, FIGURE
    capital, slot = CAPITAL * (_KINDS[word[0]] == _CAPITAL), key % _SLOTS
    while known[slot, 0]:
        if known[slot, 0] == key:
            return known[slot, 1], known[slot, 2], known[slot, 3] | capital
        slot = (slot + 1) % _SLOTS
    return hashed, (stem_crc ^ _ONES) * _SIGNED_SPREAD >> 32 & _ONES, capital | SHORT * (size < 4)
