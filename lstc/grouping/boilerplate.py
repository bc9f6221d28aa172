"""Tell a site's boilerplate from news, by the flags of a body's words."""

import numpy as np
from numpy.typing import NDArray

from lstc.grouping.word_flags import BOILERPLATE, BREAK, CAPITAL, FIGURE, FUNCTION, REPORTING, STOP
from lstc.util.compiled import compiled

Numbers = NDArray[np.int64]

_SENTENCES_AT_AN_END, _LONGEST_SENTENCE = 5, 25
# A sentence is a row of these: where it starts, and how many words it has of each kind.
_START, _WORDS, _TYPICAL, _REPORTING, _FIGURES, _PLAIN = range(6)


@compiled
def find_boilerplate(body: Numbers, is_kept: NDArray[np.bool_]) -> int:
    """Clear `is_kept` for what surely is, and count the words at the two ends that may be."""
    sentences = _sentences(body, unwrap=False)
    plain = joints = sure = 0
    for sentence in sentences:
        plain += sentence[_PLAIN]
        sure += _is_sure(sentence)
    for sentence in sentences:
        if _is_sure(sentence) and sure < len(sentences):  # Something must be left.
            for at in range(sentence[_WORDS]):
                is_kept[sentence[_START] + at] = False

    for at in range(len(body)):
        joints += _is_joint(body, at)
    sentences, is_english = _sentences(body, unwrap=joints > 2), plain > len(body) / 6
    return _doubtful(sentences, is_english) + _doubtful(sentences[::-1], is_english)


@compiled
def _sentences(body: Numbers, unwrap: bool) -> Numbers:
    sentences, count = np.zeros((len(body) + 1, _PLAIN + 1), np.int64), 0
    for at, flags in enumerate(body):
        if not flags & (STOP | BREAK):
            if not sentences[count, _WORDS]:
                sentences[count, _START] = at
            sentences[count, _WORDS] += 1
            sentences[count, _TYPICAL] += flags & BOILERPLATE != 0
            sentences[count, _REPORTING] += flags & REPORTING != 0
            sentences[count, _FIGURES] += flags & FIGURE != 0
            sentences[count, _PLAIN] += flags & (FUNCTION | FIGURE) != 0
        elif sentences[count, _WORDS] and not (unwrap and _is_joint(body, at)):
            count += 1
    return sentences[: count + (sentences[count, _WORDS] > 0)]


@compiled
def _is_joint(body: Numbers, at: int) -> bool:
    """A line break after a function word, or before no capital, as on wires of fixed width."""
    before, after = body[at - 1] if at else 0, body[at + 1] if at + 1 < len(body) else 0
    return bool(body[at] == BREAK and (before & FUNCTION != 0 or after & CAPITAL == 0))


@compiled
def _is_sure(sentence: Numbers) -> bool:
    return bool(sentence[_TYPICAL] >= max(2, sentence[_WORDS] / 5) and not sentence[_REPORTING])


@compiled
def _doubtful(sentences: Numbers, is_english: bool) -> int:
    """The words from one end to the last sign of boilerplate, with nothing like news between."""
    passed = doubtful = 0
    for sentence in sentences[:_SENTENCES_AT_AN_END]:
        words = sentence[_WORDS]
        if not _is_sure(sentence):
            if words > _LONGEST_SENTENCE or sentence[_REPORTING] or sentence[_FIGURES] > 3:
                break
            passed += words
        # With few function words or figures, it is a menu or a byline, or in another language.
        if sentence[_TYPICAL] or (is_english and sentence[_PLAIN] < words / 7):
            doubtful = passed
    return doubtful
