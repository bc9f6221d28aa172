"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Generic, TypeVar

from lstc.data.analysis import Analysis
from lstc.linguistics.lookup.plurals import singulars
from lstc.util.memo import Memo

K = TypeVar("K")
T = TypeVar("T")
Forms = tuple[str, ...]
"""The keys that one token may stand for."""

# Hyphens are no pieces, so that "joint-venture" is "joint venture".
_PIECE = re.compile(r"\w+|[^\w\s-]")
_CACHED_WORDS = 100_000


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


@functools.cache
def _written(cut: Callable[[str], list[str]]) -> Memo[str, Forms]:
    def forms(word: str) -> Forms:
        return (" ".join(found) + " ",) if (found := cut(word.casefold())) else ()

    return Memo(forms, _CACHED_WORDS)


@functools.cache
def _uninflected(cut: Callable[[str], list[str]], language: str) -> Memo[tuple[str, str], Forms]:
    def forms(token: tuple[str, str]) -> Forms:
        word, lemma = token
        spellings = word, lemma, *singulars(word.lower(), language)
        return tuple(dict.fromkeys(key for it in spellings for key in _written(cut)[it]))

    return Memo(forms, _CACHED_WORDS)


class Phrases(Generic[T]):
    """A case-insensitive matcher of phrases, each with its values. `cut` splits a phrase."""

    def __init__(self, cut: Callable[[str], list[str]] = pieces) -> None:
        self._cut = cut
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._values: dict[str, tuple[T, ...]] = {}
        # No bound method: that cycle would keep a replaced catalogue until a full collection.
        self._begins = Memo(functools.partial(_may_begin, self._values, cut), _CACHED_WORDS)

    def __bool__(self) -> bool:
        return bool(self._values)

    def __contains__(self, phrase: str) -> bool:
        return any(map(self._values.get, _written(self._cut)[phrase]))

    def add(self, phrase: str, value: T) -> None:
        self._begins.clear()
        key = ""
        for piece in self._cut(phrase.casefold()):
            key += f"{piece} "
            self._values.setdefault(key, ())
        if key:
            self._values[key] = (value, *self._values[key])

    def find(self, analysis: Analysis) -> Iterator[tuple[int, int, T]]:
        """Yield (start, end, value) for every match. No match crosses a passage's end."""
        words, forms, values = analysis.words if self else [], _written(self._cut), self._values

        def goes_on(at: int) -> bool:
            """Whether a phrase may start here. A look at the next word rules out most cheaply."""
            first = forms[words[at]][0]
            following = forms[words[at + 1]] if at + 1 < len(words) else ()
            return not following or first + following[0] in values or bool(values[first])

        starts = itertools.compress(itertools.count(), map(self._begins.__getitem__, words))
        return self._find(analysis, filter(goes_on, starts), words, forms)

    def find_inflected(self, analysis: Analysis, language: str) -> Iterator[tuple[int, int, T]]:
        """Like `find`, but a token also matches by its lemma and its singular."""
        tokens = list(zip(analysis.words, analysis.lemmas, strict=True)) if self else []
        forms, begins_none = _uninflected(self._cut, language), self._values.keys().isdisjoint
        starts = (at for at, token in enumerate(tokens) if not begins_none(forms[token]))
        return self._find(analysis, starts, tokens, forms)

    def _find(
        self, analysis: Analysis, starts: Iterable[int], tokens: list[K], forms_of: Memo[K, Forms]
    ) -> Iterator[tuple[int, int, T]]:
        values, stops = self._values, [*analysis.breaks, len(tokens)]
        for start in starts:
            beginnings = [""]
            for at in range(start, stops[bisect.bisect(stops, start)]):
                if not (forms := forms_of[tokens[at]]) and not _is_dash(analysis, at):
                    continue
                longer = []
                for beginning in beginnings:
                    for form in forms:
                        if (key := beginning + form) in values and key not in longer:
                            longer.append(key)
                            for value in values[key]:
                                yield start, at + 1, value
                if not (beginnings := longer):
                    break


def _may_begin(keys: Container[str], cut: Callable[[str], list[str]], word: str) -> bool:
    return any(form in keys for form in _written(cut)[word])


def _is_dash(analysis: Analysis, at: int) -> bool:
    """Whether the token is a dash. A hyphen is not: a phrase may have one anywhere."""
    word = analysis.words[at]
    return word.startswith("-") and (word != "-" or analysis.spaces[at])
