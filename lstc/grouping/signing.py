"""Make a story's signature, from that story alone."""

import math
import struct
from itertools import islice

import numpy as np

from lstc.data.signature import ANCHORS, HEADLINE_NAME, TERMS, WEIGHT, Signature
from lstc.data.story import Story
from lstc.grouping.copies import SKETCH_BITS, Wording
from lstc.grouping.tokens import Hashes, Tokens, tokenise
from lstc.grouping.word_flags import CAPITAL, FIGURE, FUNCTION, SHORT, SYMBOL

_READ_CHARACTERS = 50_000
_NAME_OR_FIGURE_WEIGHT, _SHORT_WEIGHT = 1.8, 0.6
_OPENING_BONUS, _BONUS_HALVED_AT = 0.5, 40
_NOTICE_FIGURES = 0.15
"""A body with a greater share of figures is a notice, such as a table of results."""
_LEAD_WORDS = 30
_HEADLINE_WORDS, _SUBJECTS, _VOCABULARY, _FIGURES = 16, 10, 64, 48


def sign(story: Story) -> Signature:
    """It needs no analysis, so stories compare across models, levels and languages."""
    body = story.body[:_READ_CHARACTERS]
    tokens = tokenise(story.title[:_READ_CHARACTERS], body)
    if not len(tokens.words):
        return Signature()
    # A copy may have any headline, so that is compared only if there is nothing else.
    start = tokens.headline if tokens.headline < len(tokens.words) else 0
    words = tokens.words[start:][tokens.flags[start:] < SYMBOL]
    pairs = _joined(words if len(words) else tokens.words[start:])
    runs = _mixed(pairs[:-2] * 31 + pairs[2:]) if len(pairs) > 2 else pairs
    wording = Wording(
        len(words),
        len(story.body) - len(body),
        tokens.doubtful,
        _sketch(pairs),
        _figures(tokens),
        *_names(tokens),
    )
    return Signature(terms=_terms(tokens), anchors=_anchors(runs), wording=wording.pack())


def _terms(tokens: Tokens) -> bytes:
    """Weigh each stem by its count, its kind and its first place."""
    at = (tokens.flags & FUNCTION == 0).nonzero()[0]
    if not len(at):
        return b""
    stems = tokens.stems[at] >> 10
    order = stems.argsort(kind="stable")
    at, stems = at[order], stems[order]
    is_edge = np.ones(len(stems) + 1, bool)
    is_edge[1:-1] = stems[1:] != stems[:-1]
    edges = is_edge.nonzero()[0]
    starts, ends = edges[:-1], edges[1:]
    first, flags = at[starts], np.bitwise_and.reduceat(tokens.flags[at], starts)
    # A name always has a capital, but capitals mean nothing where nearly every word has one.
    is_name = flags & CAPITAL != 0
    marked = FIGURE | CAPITAL if np.count_nonzero(is_name) < 0.7 * len(starts) else FIGURE
    weights = np.where(flags & (SHORT | CAPITAL) == SHORT, _SHORT_WEIGHT, 1.0)
    weights[flags & marked != 0] = _NAME_OR_FIGURE_WEIGHT
    weights *= 1 + np.log(ends - starts)
    weights *= 1 + _OPENING_BONUS * _BONUS_HALVED_AT / (_BONUS_HALVED_AT + first)
    # Whole numbers rank and add up alike on every processor.
    weights = np.rint(weights * 1000)
    best = (-weights).argsort(kind="stable")[:TERMS]
    weights = weights[best]

    # Headlines may be all capitals, so the body must confirm a name. A notice's may lack it.
    is_name &= first < tokens.headline
    body = tokens.flags[tokens.headline :]
    if np.count_nonzero(body & FIGURE) <= _NOTICE_FIGURES * len(body):
        is_name &= at[ends - 1] >= tokens.headline
    terms = (stems[starts] << 8 | is_name * HEADLINE_NAME)[best]
    scaled = np.rint(weights * (WEIGHT / math.sqrt(weights @ weights)))
    return np.asarray(terms + scaled, "<u4").tobytes()


def _names(tokens: Tokens) -> tuple[bytes, bytes, bytes]:
    """A wording's headline, subjects and vocabulary."""
    hashes, lead_end = tokens.words >> 16, tokens.headline + _LEAD_WORDS
    names = hashes[tokens.flags & (CAPITAL | FUNCTION) == CAPITAL].tolist()
    opening = list(zip(hashes[:lead_end].tolist(), tokens.flags[:lead_end].tolist(), strict=True))
    headline = [word for word, flags in opening[: tokens.headline] if not flags & FUNCTION]
    lead = opening[tokens.headline :]

    subjects, place = [], 0
    for word, flags in reversed(lead):
        if not flags & CAPITAL:
            place = word
        # A name that occurs once may be a misprint, unless the story starts with it.
        elif not flags & FUNCTION and (names.count(word) > 1 or word == lead[0][0]):
            subjects.append(place << 16 | word)
    in_lead = [word for word, flags in lead if not flags & FUNCTION]
    vocabulary = dict.fromkeys(headline[:_HEADLINE_WORDS] + names + in_lead)
    return (
        _packed(headline[:_HEADLINE_WORDS], "H"),
        _packed(subjects[-_SUBJECTS:], "I"),
        _packed(list(islice(vocabulary, _VOCABULARY)), "H"),
    )


def _figures(tokens: Tokens) -> bytes:
    at = (tokens.flags & FIGURE).nonzero()[0]
    if not len(at):
        return b""
    around = np.zeros(len(tokens.words) + 3, np.uint32)
    around[2:-1] = tokens.words
    around[2:][at] = 1
    places = _mixed(around[:-3] * 961 + around[1:-2] * 31 + around[3:])
    return (places & 0xFFFF0000 | tokens.words >> 16)[at[:_FIGURES]].astype("<u4").tobytes()


def _anchors(runs: Hashes) -> bytes:
    # Mixed again, since the lowest hashes all begin alike.
    lowest = list(islice(dict.fromkeys(np.sort(runs)[: 4 * ANCHORS].tolist()), ANCHORS))
    return _mixed(np.array(lowest, np.uint32)).astype("<u4").tobytes()


def _sketch(pairs: Hashes) -> bytes:
    bits = np.zeros(SKETCH_BITS, bool)
    bits[pairs % SKETCH_BITS] = True
    return np.packbits(bits).tobytes()


def _joined(hashes: Hashes) -> Hashes:
    """A hash for each two neighbours. One alone stands for itself."""
    return _mixed(hashes[:-1] * 31 + hashes[1:]) if len(hashes) > 1 else hashes


def _mixed(hashes: Hashes) -> Hashes:
    spread = hashes * np.uint32(0x9E3779B1)
    spread ^= spread >> 15
    return spread


def _packed(numbers: list[int], kind: str) -> bytes:
    return struct.pack(f"<{len(numbers)}{kind}", *numbers)
