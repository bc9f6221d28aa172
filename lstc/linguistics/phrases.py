"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from lstc.analysis import Analysis
from lstc.linguistics.plurals import singulars

T = TypeVar("T")
Forms = tuple[str, ...]
"""The keys that one token may stand for."""

# Hyphens are no pieces, so that "joint-venture" is "joint venture".
_PIECE = re.compile(r"\w+|[^\w\s-]")


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


def _folded(word: str, cut: Callable[[str], list[str]]) -> str:
    return "".join(f"{piece} " for piece in cut(word.casefold()))


@functools.lru_cache(maxsize=20_000)
def _written(word: str, cut: Callable[[str], list[str]]) -> Forms:
    return (key,) if (key := _folded(word, cut)) else ()


@functools.lru_cache(maxsize=20_000)
def _uninflected(word: str, lemma: str, language: str, cut: Callable[[str], list[str]]) -> Forms:
    spellings = word, lemma, *singulars(word.lower(), language)
    return tuple(dict.fromkeys(key for it in spellings for key in _written(it, cut)))


class Phrases(Generic[T]):
    """Phrases, each with its meanings, matched in any letter case by the pieces of `cut`."""

    def __init__(self, cut: Callable[[str], list[str]] = pieces) -> None:
        self._cut = cut
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._meanings: dict[str, tuple[T, ...]] = {}

    def __contains__(self, phrase: str) -> bool:
        return any(map(self._meanings.get, _written(phrase, self._cut)))

    def add(self, phrase: str, meaning: T) -> None:
        key = ""
        for piece in self._cut(phrase.casefold()):
            key += f"{piece} "
            self._meanings.setdefault(key, ())
        if key:
            self._meanings[key] = (meaning, *self._meanings[key])

    def find(self, analysis: Analysis) -> Iterator[tuple[int, int, T]]:
        """Every (start, end, meaning) within a passage."""
        return self._find(analysis, (_written(word, self._cut) for word in analysis.words))

    def find_inflected(self, analysis: Analysis, language: str) -> Iterator[tuple[int, int, T]]:
        """A token's lemma and its singular match too."""
        tokens = zip(analysis.words, analysis.lemmas, strict=True)
        forms = (_uninflected(word, lemma, language, self._cut) for word, lemma in tokens)
        return self._find(analysis, forms)

    def _find(self, analysis: Analysis, tokens: Iterable[Forms]) -> Iterator[tuple[int, int, T]]:
        if not self._meanings:
            return
        forms, begins_none = list(tokens), self._meanings.keys().isdisjoint
        for passage in analysis.passages():
            for start in passage:
                if not begins_none(forms[start]):
                    yield from self._starting(analysis, forms, range(start, passage.stop))

    def _starting(
        self, analysis: Analysis, forms: Sequence[Forms], tokens: range
    ) -> Iterator[tuple[int, int, T]]:
        beginnings = [""]
        for at in tokens:
            word = analysis.words[at]
            is_dash = word.startswith("-") and (word != "-" or analysis.spaces[at])
            if not forms[at] and not is_dash:
                continue
            longer = (beginning + form for beginning in beginnings for form in forms[at])
            beginnings = [key for key in dict.fromkeys(longer) if key in self._meanings]
            if not beginnings:
                return
            for key in beginnings:
                yield from ((tokens.start, at + 1, meaning) for meaning in self._meanings[key])
