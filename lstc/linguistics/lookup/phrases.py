"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import bisect
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import numpy as np

from lstc.data.analysis import Analysis
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.plurals import singulars
from lstc.util.memo import Memo

T = TypeVar("T")
Match = tuple[int, int, T]
"""The start, the end and the value of a phrase in a story."""
Cut = Callable[[str], list[str]]

# Hyphens are no pieces, so that "joint-venture" is "joint venture".
_PIECE = re.compile(r"\w+|[^\w\s-]")
_CACHED_WORDS = 20_000

# A set of pieces is a mask, in which many pieces share a bit. Every token has the lowest one.
_BITS = 31
_ANY, _ALL = 1, (1 << _BITS) - 1


def pieces(text: str) -> list[str]:
    return [text] if text.isalnum() else _PIECE.findall(text.replace("’", "'"))


class Phrases(Generic[T]):
    """A case-insensitive matcher of phrases, each with its values. Add them all before a search.

    `cut` splits a phrase. Given a language, a token also matches by its lemma and its singular.
    """

    def __init__(self, cut: Cut = pieces, inflected_in: str | None = None) -> None:
        self._cut = cut
        # No bound method: that cycle would keep a replaced catalogue until a full collection.
        self._keys_of = functools.partial(_keys_of, cut, inflected_in)
        self._keys = Memo(self._keys_of, _CACHED_WORDS)
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._values: dict[str, tuple[T, ...]] = {}
        self._followers: dict[str, int] = {}
        """The mask of the pieces that come next, by each key that is only a beginning."""
        self._bits: dict[str, int] = {}

    def __bool__(self) -> bool:
        return bool(self._values)

    def __contains__(self, phrase: str) -> bool:
        return any(map(self._values.get, self._keys[phrase, phrase]))

    def add(self, phrase: str, value: T) -> None:
        key = ""
        for piece in self._cut(phrase.casefold()):
            if key:
                bit = self._bits.setdefault(piece, 2 << len(self._bits) % (_BITS - 1))
                self._followers[key] = self._followers.get(key, 0) | bit
            key += f"{piece} "
            self._values.setdefault(key, ())
        if key:
            self._values[key] = (value, *self._values[key])

    def find(self, batch: Batch) -> dict[int, list[Match[T]]]:
        """All the matches, by story, in those that have any. No match crosses a passage's end."""
        if not self:
            return {}
        # Nearly every token is ruled out here, by the masks of two neighbours.
        masks = batch.look_up(self, self._masks)
        starts = (masks >> _BITS) & np.append(masks[1:], _ANY)
        found = defaultdict(list)
        for story, start in batch.flagged(starts):
            for match in self._matches_from(batch[story], start):
                found[story].append(match)
        return dict(found)

    def _masks(self, word: str, lemma: str, _: str) -> int:
        """What may follow the token if a phrase starts with it; and below that, its first piece."""
        keys = self._keys_of((word, lemma))
        followers, own = 0, _ANY if keys else _ALL
        for key in keys:
            own |= self._bits.get(key.partition(" ")[0], 0)
            if key in self._values:
                followers |= _ANY if self._values[key] else self._followers[key]
        return followers << _BITS | own

    def _matches_from(self, analysis: Analysis, start: int) -> Iterator[Match[T]]:
        words, lemmas, breaks = analysis.words, analysis.lemmas, analysis.breaks
        passage, values, beginnings = bisect.bisect(breaks, start), self._values, [""]
        for at in range(start, breaks[passage] if passage < len(breaks) else len(words)):
            if not (keys := self._keys[words[at], lemmas[at]]) and not _is_dash(analysis, at):
                continue
            longer = []
            for beginning in beginnings:
                for own in keys:
                    if (key := beginning + own) in values and key not in longer:
                        longer.append(key)
                        for value in values[key]:
                            yield start, at + 1, value
            if not (beginnings := longer):
                break


def _keys_of(cut: Cut, language: str | None, token: tuple[str, str]) -> list[str]:
    """The keys that a word, with its lemma, may stand for."""
    word, lemma = token
    spellings = (word, lemma, *singulars(word.lower(), language)) if language else (word,)
    keys = []
    for spelling in spellings:
        if (found := cut(spelling.casefold())) and (key := " ".join(found) + " ") not in keys:
            keys.append(key)
    return keys


def _is_dash(analysis: Analysis, at: int) -> bool:
    """Whether the token is a dash. A hyphen is not: a phrase may have one anywhere."""
    word = analysis.words[at]
    return word.startswith("-") and (word != "-" or analysis.spaces[at])
