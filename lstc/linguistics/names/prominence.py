"""Which of a story's names it is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lstc.data.analysis import Analysis
from lstc.data.spelling import without_legal_form
from lstc.linguistics.names.evidence import NATIONALITY, PERSON, PLACE, family
from lstc.linguistics.names.spans import Found
from lstc.linguistics.names.spellings import Words, words_in

MAX_MAIN = 5
# Rounded from a logistic regression. docs/names.md gives the method.
_SHARE, _IN_HEADLINE, _LATENESS, _THRESHOLD = 2, 1.25, 0.4, 0.3
_HANDICAPS = {PLACE: 0.9, NATIONALITY: 3}
_MANY_MENTIONS = 3
"""So that the commonest name of a short story is not main for that alone."""


@dataclass(slots=True)
class Named:
    """One person, place or thing that a story names."""

    variants: list[Words]
    mentions: list[Found]
    type: str


def main_names(names: Sequence[Named], analysis: Analysis) -> list[int]:
    """The indexes of the main names."""
    body = analysis.headline_length
    words = words_in(analysis.text(0, body))
    headline, headline_words = f" {' '.join(words)} ", set(words)
    places = [[it.start - body for it in name.mentions if it.start >= body] for name in names]
    most = max([_MANY_MENTIONS, *map(len, places)])
    scores = {}
    for at, name in enumerate(names):
        in_body, kind, is_headlined = places[at], family(name.type), False
        for variant in name.variants:
            if not (is_headlined or headline_words.isdisjoint(variant)):
                is_headlined = _is_in(headline, variant, kind)
        score = (
            _SHARE * len(in_body) / most
            + math.log1p(len(in_body))
            + _IN_HEADLINE * is_headlined
            - _LATENESS * math.log1p(min(in_body) if in_body else 0)
            - _HANDICAPS.get(kind, 0)
        )
        if score >= _THRESHOLD:
            scores[at] = -score
    return sorted(scores, key=scores.__getitem__)[:MAX_MAIN]


def _is_in(headline: str, words: Words, kind: str) -> bool:
    """A headline shortens names, and the pipeline misses most of them there."""
    bare = without_legal_form(words)
    if f" {' '.join(bare)} " in headline:
        return True
    if kind == PERSON:
        return f" {words[-1]} " in headline
    return len(bare) < len(words) and f" {bare[0]} " in headline
