"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from lstc.analysis import Analysis
from lstc.linguistics.plurals import singulars

T = TypeVar("T")

# Hyphens are no pieces, so that "joint-venture" is "joint venture".
_PIECE = re.compile(r"\w+|[^\w\s-]")


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


@functools.lru_cache(maxsize=20_000)
def _folded(word: str, cut: Callable[[str], list[str]]) -> str:
    return "".join(f"{piece} " for piece in cut(word.casefold()))


class Phrases(Generic[T]):
    """Phrases, each with its meanings, matched in any letter case by the pieces of `cut`."""

    def __init__(self, cut: Callable[[str], list[str]] = pieces) -> None:
        self._cut = cut
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._meanings: dict[str, tuple[T, ...]] = {}

    def __contains__(self, phrase: str) -> bool:
        return bool(self._meanings.get(_folded(phrase, self._cut)))

    def add(self, phrase: str, meaning: T) -> None:
        key = ""
        for piece in self._cut(phrase.casefold()):
            key += f"{piece} "
            self._meanings.setdefault(key, ())
        if key:
            self._meanings[key] = (meaning, *self._meanings[key])

    def find(
        self, analysis: Analysis, other_forms: Callable[[int], Iterable[str]] = lambda at: ()
    ) -> Iterator[tuple[int, int, T]]:
        """Every (start, end, meaning) within a passage. A token's `other_forms` match too."""
        if not self._meanings:
            return
        forms = [
            [key for it in (word, *other_forms(at)) if (key := _folded(it, self._cut))]
            for at, word in enumerate(analysis.words)
        ]
        for passage in analysis.passages():
            for start in passage:
                if any(form in self._meanings for form in forms[start]):
                    yield from self._starting(analysis, forms, range(start, passage.stop))

    def find_inflected(self, analysis: Analysis, language: str) -> Iterator[tuple[int, int, T]]:
        """A token's lemma and its singular match too."""

        def uninflected(at: int) -> list[str]:
            return [analysis.lemmas[at], *singulars(analysis.words[at].lower(), language)]

        return self.find(analysis, uninflected)

    def _starting(
        self, analysis: Analysis, forms: Sequence[list[str]], tokens: range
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
