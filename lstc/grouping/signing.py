"""Make a story's signature, from that story alone. Hashes have 32 bits, and are held in 64."""

import math

import numpy as np

from lstc.data.signature import ANCHORS, HEADLINE_NAME, TERMS, WEIGHT, Signature
from lstc.data.story import Story
from lstc.grouping.boilerplate import Numbers
from lstc.grouping.copies import SKETCH_BITS, Wording
from lstc.grouping.tokens import tokenise
from lstc.grouping.word_flags import CAPITAL, FIGURE, FUNCTION, SHORT, SYMBOL
from lstc.util.compiled import compiled

_READ_CHARACTERS = 50_000
_NAME_OR_FIGURE_WEIGHT, _SHORT_WEIGHT = 1.8, 0.6
_OPENING_BONUS, _BONUS_HALVED_AT = 0.5, 40
_NOTICE_FIGURES = 0.15
"""A body with a greater share of figures is a notice, such as a table of results."""
_LEAD_WORDS = 30
_HEADLINE_WORDS, _SUBJECTS, _VOCABULARY, _FIGURES = 16, 10, 64, 48
_HASH = 0xFFFFFFFF
# A distinct stem is a row of these. Its flags are those that it has in every place.
_STEM, _COUNT, _FIRST, _LAST, _FLAGS = range(5)


def sign(story: Story) -> Signature:
    """It needs no analysis, so stories compare across models, levels and languages."""
    body = story.body[:_READ_CHARACTERS]
    words, stems, flags, headline, doubtful = tokenise(story.title[:_READ_CHARACTERS], body)
    if not len(words):
        return Signature()
    # A copy may have any headline, so that is compared only if there is nothing else.
    start = headline if headline < len(words) else 0
    compared = words[start:][flags[start:] < SYMBOL]
    sketch, anchors = _shingles(compared if len(compared) else words[start:])
    in_headline, vocabulary = _vocabulary(words, flags, headline)
    wording = Wording(
        len(compared),
        len(story.body) - len(body),
        doubtful,
        sketch=_packed(sketch, "u1"),
        figures=_packed(_figures(words, flags), "<u4"),
        headline=_packed(in_headline, "<u2"),
        subjects=_packed(_subjects(words, flags, headline), "<u4"),
        vocabulary=_packed(vocabulary, "<u2"),
    )
    terms = _packed(_terms(_distinct(stems, flags), flags, headline), "<u4")
    return Signature(terms=terms, anchors=_packed(anchors, "<u4"), wording=wording.pack())


def _packed(numbers: Numbers, kind: str) -> bytes:
    return numbers.astype(kind).tobytes()


@compiled
def _distinct(stems: Numbers, flags: Numbers) -> Numbers:
    """A row for each stem that is no function word's."""
    rows, count = np.zeros((len(stems), _FLAGS + 1), np.int64), 0
    slots = np.zeros(2 * len(stems), np.int64)  # A hash table of rows, counted from 1.
    for at in range(len(stems)):
        if flags[at] & FUNCTION:
            continue
        stem = stems[at] >> 10
        slot = stem % len(slots)
        while slots[slot] and rows[slots[slot] - 1, _STEM] != stem:
            slot = (slot + 1) % len(slots)
        if not slots[slot]:
            rows[count, _STEM], rows[count, _FIRST], rows[count, _FLAGS] = stem, at, flags[at]
            slots[slot] = count = count + 1
        row = slots[slot] - 1
        rows[row, _COUNT] += 1
        rows[row, _LAST] = at
        rows[row, _FLAGS] &= flags[at]
    return rows[:count]


@compiled
def _terms(stems: Numbers, flags: Numbers, headline: int) -> Numbers:
    """Weigh each stem by its count, its kind and its first place."""
    names = figures = 0
    for stem in stems:
        names += stem[_FLAGS] & CAPITAL != 0
    for at in range(headline, len(flags)):
        figures += flags[at] & FIGURE != 0
    # A name always has a capital, but capitals mean nothing where nearly every word has one.
    marked = FIGURE | CAPITAL if names < 0.7 * len(stems) else FIGURE
    is_notice = figures > _NOTICE_FIGURES * (len(flags) - headline)

    ranked = np.zeros(len(stems), np.int64)
    for at, stem in enumerate(stems):
        weight = _SHORT_WEIGHT if stem[_FLAGS] & (SHORT | CAPITAL) == SHORT else 1.0
        weight = _NAME_OR_FIGURE_WEIGHT if stem[_FLAGS] & marked else weight
        weight *= 1 + math.log(stem[_COUNT])
        weight *= 1 + _OPENING_BONUS * _BONUS_HALVED_AT / (_BONUS_HALVED_AT + stem[_FIRST])
        # Headlines may be all capitals, so the body must confirm a name. A notice's may lack it.
        is_confirmed = is_notice or stem[_LAST] >= headline
        is_name = stem[_FLAGS] & CAPITAL != 0 and stem[_FIRST] < headline and is_confirmed
        # Whole numbers rank and add up alike on every processor.
        ranked[at] = -round(weight * 1000) << 32 | stem[_STEM] << 8 | is_name * HEADLINE_NAME

    terms, squares = _lowest(ranked, TERMS), 0
    for term in terms:
        squares += (term >> 32) * (term >> 32)
    for at, term in enumerate(terms):
        terms[at] = (term & _HASH) + round(-(term >> 32) * (WEIGHT / math.sqrt(squares)))
    return terms


@compiled
def _vocabulary(words: Numbers, flags: Numbers, headline: int) -> tuple[Numbers, Numbers]:
    """A wording's headline, and its vocabulary: those words, then names, then the lead's."""
    in_headline, length = np.zeros(_HEADLINE_WORDS, np.int64), 0
    vocabulary, size = np.zeros(_VOCABULARY, np.int64), 0
    for at in range(headline):
        if not flags[at] & FUNCTION and length < _HEADLINE_WORDS:
            in_headline[length] = words[at] >> 16
            length, size = length + 1, _add_once(vocabulary, size, words[at] >> 16)
    for at in range(len(words)):
        if flags[at] & (CAPITAL | FUNCTION) == CAPITAL:
            size = _add_once(vocabulary, size, words[at] >> 16)
    for at in range(headline, min(headline + _LEAD_WORDS, len(words))):
        if not flags[at] & FUNCTION:
            size = _add_once(vocabulary, size, words[at] >> 16)
    return in_headline[:length], vocabulary[:size]


@compiled
def _subjects(words: Numbers, flags: Numbers, headline: int) -> Numbers:
    subjects, count, place = np.zeros(_LEAD_WORDS, np.int64), 0, 0
    for at in range(min(headline + _LEAD_WORDS, len(words)) - 1, headline - 1, -1):
        word = words[at] >> 16
        if not flags[at] & CAPITAL:
            place = word
        elif not flags[at] & FUNCTION:
            uses = 0
            for other in range(len(words)):
                uses += (
                    words[other] >> 16 == word and flags[other] & (CAPITAL | FUNCTION) == CAPITAL
                )
            # A name that occurs once may be a misprint, unless the story starts with it.
            if uses > 1 or word == words[headline] >> 16:
                subjects[count] = place << 16 | word
                count += 1
    return subjects[max(count - _SUBJECTS, 0) : count]


@compiled
def _figures(words: Numbers, flags: Numbers) -> Numbers:
    around = np.zeros(len(words) + 3, np.int64)
    for at in range(len(words)):
        around[at + 2] = 1 if flags[at] & FIGURE else words[at]
    figures, count = np.zeros(_FIGURES, np.int64), 0
    for at in range(len(words)):
        if flags[at] & FIGURE and count < _FIGURES:
            place = _mixed(around[at] * 961 + around[at + 1] * 31 + around[at + 3])
            figures[count] = place & 0xFFFF0000 | words[at] >> 16
            count += 1
    return figures[:count]


@compiled
def _shingles(words: Numbers) -> tuple[Numbers, Numbers]:
    """The sketch's bytes, from pairs of words, and the anchors, from runs of four."""
    pairs, sketch = _joined(words, 1), np.zeros(SKETCH_BITS // 8, np.int64)
    for pair in pairs:
        sketch[pair % SKETCH_BITS // 8] |= 0x80 >> pair % 8
    anchors, count = np.zeros(ANCHORS, np.int64), 0
    for run in _lowest(_joined(pairs, 2), 4 * ANCHORS):
        count = _add_once(anchors, count, _mixed(run))  # The lowest hashes all begin alike.
    return sketch, anchors[:count]


@compiled
def _joined(hashes: Numbers, distance: int) -> Numbers:
    """A hash for each two that are so far apart. Too few for that stand for themselves."""
    if len(hashes) <= distance:
        return hashes
    joined = np.zeros(len(hashes) - distance, np.int64)
    for at in range(len(joined)):
        joined[at] = _mixed(hashes[at] * 31 + hashes[at + distance])
    return joined


@compiled
def _mixed(number: int) -> int:
    spread = (number & _HASH) * 0x9E3779B1 & _HASH
    return spread ^ spread >> 15


@compiled
def _lowest(numbers: Numbers, most: int) -> Numbers:
    """In order, by insertion: Numba takes seconds to compile its own sort."""
    lowest, count = np.zeros(most + 1, np.int64), 0
    for number in numbers:
        at = count
        while at and lowest[at - 1] > number:
            lowest[at] = lowest[at - 1]
            at -= 1
        lowest[at], count = number, min(count + 1, most)
    return lowest[:count]


@compiled
def _add_once(numbers: Numbers, count: int, number: int) -> int:
    """Add to the first `count` numbers, if it is new and there is room. Return their count."""
    if count == len(numbers):
        return count
    for at in range(count):
        if numbers[at] == number:
            return count
    numbers[count] = number
    return count + 1
