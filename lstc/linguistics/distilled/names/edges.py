"""Where names begin and end.

Only a few tokens can be an edge, so only those are labelled. A name takes in what lies between
its edges, as "Bank of Japan" does "of".
"""

import numpy as np

from lstc.linguistics.distilled.names.linear import Column
from lstc.linguistics.distilled.names.tokens import Tokens
from lstc.linguistics.distilled.names.traits import (
    BEFORE_A_SENTENCE,
    CAPITAL,
    HYPHEN,
    PARTICLE,
    PROSE,
)
from lstc.util.arrays import Flags, Integers
from lstc.util.groups import among

OUTSIDE, BEGINS, GOES_ON = LABELS = range(3)
_FURTHEST = 4  # From one candidate to the next within a name, in tokens.


class Candidates:
    """Words with capitals, and those in lower case in "al-Assad", "de Gaulle" and "Ki-moon"."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        capital, is_spaced = tokens.are(CAPITAL), tokens.spaces
        hyphen = tokens.are(HYPHEN) & ~is_spaced & ~_earlier(is_spaced)
        leads = capital | (hyphen & _later(capital))
        prefix = tokens.are(PARTICLE) & _later(leads)
        prefix[:-1] &= tokens.passages[:-1] == tokens.passages[1:]
        suffix = _earlier(hyphen & _earlier(capital)) & ~capital & ~prefix
        self.at = at = np.flatnonzero(capital | prefix | suffix)
        self._capital, self._is_prefix, self._is_suffix = capital, prefix[at], suffix[at]
        last = np.concatenate([[-1], at])[:-1]
        self._is_near = (at - last <= _FURTHEST) & (tokens.passages[last] == tokens.passages[at])
        self._last = np.where(self._is_near, last, -1)

    def columns(self) -> list[Column]:
        tokens, at = self._tokens, self.at
        places = [tokens.beside(at, step) for step in (-2, -1, 1, 2)]
        earlier, before, after, later = map(tokens.traits, places)
        this, last = tokens.traits(at), tokens.traits(self._last)
        distance = Column.counting((at - self._last) * self._is_near, _FURTHEST)
        spacing = Column.of(tokens.spaces[places[1]]) * Column.of(tokens.spaces[at])
        in_prose, use_in_story = self._capitals(places[1])
        return [
            *this,
            *(it for word in (before, after) for it in (word.word, word.use, word.cue, word.place)),
            *(it for word in (earlier, later) for it in (word.word, word.kind)),
            before.kind * this.kind * in_prose,
            this.kind * after.kind * in_prose,
            before.case * this.case * after.case * spacing,
            last.kind * distance * before.kind,
            last.kind * distance * this.kind,
            before.kind * this.kind * after.case,
            this.case * after.kind * later.case,
            this.kind * in_prose * use_in_story,
        ]

    def _capitals(self, before: Integers) -> tuple[Column, Column]:
        """What a capital tells: nothing in most headlines, and more if the story always has it."""
        tokens, at = self._tokens, self.at
        has_prose = np.zeros(tokens.passages[-1] + 1, bool)
        has_prose[tokens.passages[tokens.are(PROSE)]] = True
        in_prose, opens = has_prose[tokens.passages[at]], tokens.are(BEFORE_A_SENTENCE)[before]
        keys = tokens.keys[at]
        is_common = among(keys, tokens.keys[~self._capital])
        is_proper = among(keys, keys[self._capital[at] & in_prose & ~opens])
        return Column.of(in_prose), Column.of(opens) * Column.of(is_common) * Column.of(is_proper)

    def labels(self, starts: Integers, ends: Integers) -> Integers:
        """The labels that mark these names."""
        labels = np.full(len(self.at), OUTSIDE)
        for first, end in zip(
            self.at.searchsorted(starts), self.at.searchsorted(ends), strict=True
        ):
            labels[first:end] = GOES_ON
            labels[first : min(first + 1, end)] = BEGINS
        return labels

    def spans(self, labels: Integers) -> tuple[Integers, Integers]:
        """The starts and ends of the names that the labels mark."""
        is_led = _earlier(self._is_prefix & (labels != OUTSIDE))
        inside = (labels != OUTSIDE) | is_led
        # Alone, the end of a hyphenated word is no name, and links none.
        inside &= ~self._is_suffix | ((labels == GOES_ON) & _earlier(inside))
        goes_on = ((labels == GOES_ON) | is_led) & inside & _earlier(inside) & self._is_near
        return self.at[inside & ~goes_on], self.at[inside & ~_later(goes_on)] + 1


def _earlier(flags: Flags) -> Flags:
    """For each, the flag before it."""
    return np.concatenate([[False], flags])[:-1]


def _later(flags: Flags) -> Flags:
    return np.concatenate([flags, [False]])[1:]
