"""Tell a site's boilerplate from news, by the flags of a body's words: one byte for each."""

import re

from lstc.grouping.word_flags import BOILERPLATE, BREAK, CAPITAL, FIGURE, FUNCTION, REPORTING, STOP

_SENTENCES_AT_AN_END, _LONGEST_SENTENCE = 5, 25


def _with(flags: int) -> bytes:
    return bytes(it for it in range(STOP) if it & flags)


_WITH = {it: _with(it) for it in (BOILERPLATE, FIGURE, FUNCTION | FIGURE, REPORTING)}
_STOP, _BREAK = bytes([STOP]), bytes([BREAK])
_MID_SENTENCE_BREAK = re.compile(
    b"%c(?:(?<=[%s]%c)|(?![%s]))"
    % (BREAK, re.escape(_with(FUNCTION)), BREAK, re.escape(_with(CAPITAL)))
)
"""One after a function word, or before no capital. Wires with lines of fixed width have many."""


def find_boilerplate(body: bytes) -> tuple[list[tuple[int, int]], int]:
    """The spans that surely are, and how many more words at the body's two ends may be."""
    spans = _sure_spans(_split(body)) if _count(body, BOILERPLATE) > 1 else []
    unwrapped, joints = _MID_SENTENCE_BREAK.subn(b"", body)
    sentences = list(filter(None, _split(unwrapped if joints > 2 else body)))
    is_english = _count(body, FUNCTION | FIGURE) > len(body) / 6
    return spans, _doubtful(sentences, is_english) + _doubtful(sentences[::-1], is_english)


def _split(body: bytes) -> list[bytes]:
    return body.replace(_BREAK, _STOP).split(_STOP)


def _sure_spans(sentences: list[bytes]) -> list[tuple[int, int]]:
    """None, if that would leave nothing."""
    spans, start, has_news = [], 0, False
    for words in sentences:
        if _is_sure(words):
            spans.append((start, start + len(words)))
        elif words:
            has_news = True
        start += len(words) + 1
    return spans if has_news else []


def _is_sure(words: bytes) -> bool:
    return _count(words, BOILERPLATE) >= max(2, len(words) / 5) and not _count(words, REPORTING)


def _doubtful(sentences: list[bytes], is_english: bool) -> int:
    """The words from one end to the last sign of boilerplate, with nothing like news between."""
    passed = doubtful = 0
    for words in sentences[:_SENTENCES_AT_AN_END]:
        is_typical = _count(words, BOILERPLATE) > 0
        if not (is_typical and _is_sure(words)):
            if _is_like_news(words):
                break
            passed += len(words)
        # With few function words or figures, it is a menu or a byline, or in another language.
        if is_typical or (is_english and _count(words, FUNCTION | FIGURE) < len(words) / 7):
            doubtful = passed
    return doubtful


def _is_like_news(words: bytes) -> bool:
    return (
        len(words) > _LONGEST_SENTENCE or _count(words, REPORTING) > 0 or _count(words, FIGURE) > 3
    )


def _count(words: bytes, flags: int) -> int:
    return len(words) - len(words.translate(None, _WITH[flags]))
