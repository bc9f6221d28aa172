"""What is noted of each word: its hash, and these flags."""

from zlib import crc32

from lstc.grouping.word_lists import (
    BOILERPLATE_WORDS,
    FUNCTION_WORDS,
    REPORTING_WORDS,
    SYMBOL_WORDS,
)

CAPITAL, FIGURE, FUNCTION, SHORT, BOILERPLATE, REPORTING = (1 << bit for bit in range(6))
STOP, BREAK = 0x40, 0x80
"""These two stand alone, in place of a word: for the end of a sentence, and of a line."""
SYMBOL = 0x100

STEM_LETTERS = 6
SPREAD = 0x9E3779B97F4A7C15
"""It spreads a checksum over all the bits of a hash."""

_LISTS = {
    FUNCTION: FUNCTION_WORDS,
    BOILERPLATE: BOILERPLATE_WORDS,
    REPORTING: REPORTING_WORDS,
    SYMBOL: SYMBOL_WORDS,
}
LISTED = {
    word: sum(flag for flag, words in _LISTS.items() if word in words)
    for word in frozenset().union(*_LISTS.values())
}


def word_hash(word: str) -> int:
    return crc32(word.encode()) * SPREAD >> 32 & 0xFFFFFFFF
