"""What is noted of each word."""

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
"""The only one beyond the first byte, which is all that the search for boilerplate reads."""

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
