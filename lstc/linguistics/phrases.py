"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import bisect
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from lstc.analysis import Analysis
from lstc.linguistics.plurals import singulars
from lstc.memo import Memo

T = TypeVar("T")
Forms = tuple[str, ...]
"""The keys that one token may stand for."""

# Hyphens are no pieces, so that "joint-venture" is "joint venture".
_PIECE = re.compile(r"\w+|[^\w\s-]")
_CACHED_WORDS = 30_000


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


class Phrases(Generic[T]):
    """Phrases, each with its meanings, matched in any letter case by the pieces of `cut`."""

    def __init__(self, cut: Callable[[str], list[str]] = pieces) -> None:
        self._cut = cut
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._meanings: dict[str, tuple[T, ...]] = {}
        self._written = Memo(self._forms_as_written, _CACHED_WORDS)
        self._uninflected = Memo(self._forms_uninflected, _CACHED_WORDS)

    def __bool__(self) -> bool:
        return bool(self._meanings)

    def __contains__(self, phrase: str) -> bool:
        return any(map(self._meanings.get, self._written[phrase]))

    def add(self, phrase: str, meaning: T) -> None:
        key = ""
        for piece in self._cut(phrase.casefold()):
            key += f"{piece} "
            self._meanings.setdefault(key, ())
        if key:
            self._meanings[key] = (meaning, *self._meanings[key])

    def find(self, analysis: Analysis) -> Iterator[tuple[int, int, T]]:
        """Every (start, end, meaning) within a passage."""
        return self._find(analysis, map(self._written.__getitem__, analysis.words))

    def find_inflected(self, analysis: Analysis, language: str) -> Iterator[tuple[int, int, T]]:
        """A token's lemma and its singular match too."""
        tokens = zip(analysis.words, analysis.lemmas, itertools.repeat(language))
        return self._find(analysis, map(self._uninflected.__getitem__, tokens))

    def _find(self, analysis: Analysis, tokens: Iterable[Forms]) -> Iterator[tuple[int, int, T]]:
        if not self:
            return
        forms, meanings = list(tokens), self._meanings
        stops = [*analysis.breaks, len(forms)]
        begins = map(operator.not_, map(meanings.keys().isdisjoint, forms))
        for start in itertools.compress(itertools.count(), begins):
            beginnings = [""]
            for at in range(start, stops[bisect.bisect(stops, start)]):
                if not forms[at] and not _is_dash(analysis, at):
                    continue
                longer = []
                for beginning in beginnings:
                    for form in forms[at]:
                        if (key := beginning + form) in meanings and key not in longer:
                            longer.append(key)
                            for meaning in meanings[key]:
                                yield start, at + 1, meaning
                if not (beginnings := longer):
                    break

    def _forms_as_written(self, word: str) -> Forms:
        key = "".join(f"{piece} " for piece in self._cut(word.casefold()))
        return (key,) if key else ()

    def _forms_uninflected(self, token: tuple[str, str, str]) -> Forms:
        word, lemma, language = token
        spellings = word, lemma, *singulars(word.lower(), language)
        return tuple(dict.fromkeys(key for it in spellings for key in self._written[it]))


def _is_dash(analysis: Analysis, at: int) -> bool:
    """As opposed to a hyphen, which a phrase may have anywhere."""
    word = analysis.words[at]
    return word.startswith("-") and (word != "-" or analysis.spaces[at])
