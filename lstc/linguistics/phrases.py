"""Find the lexicon's phrases among a story's tokens, however the pipeline cut them."""

import functools
import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from lstc.analysis import Analysis

T = TypeVar("T")

# Hyphens are no pieces, so that "Rolls-Royce" is "Rolls Royce".
_PIECE = re.compile(r"\w+|[^\w\s-]")


def pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


@functools.lru_cache(maxsize=50_000)
def _folded(word: str) -> str:
    return "".join(f"{piece} " for piece in pieces(word.casefold()))


class Phrases(Generic[T]):
    """Phrases, each with its meanings, matched in any letter case."""

    def __init__(self) -> None:
        # Every beginning of a phrase is a key too, so a search stops at the first wrong word.
        self._meanings: dict[str, tuple[T, ...]] = {}

    def add(self, phrase: str, meaning: T) -> None:
        key = ""
        for piece in pieces(phrase.casefold()):
            key += f"{piece} "
            self._meanings.setdefault(key, ())
        if key:
            self._meanings[key] = (meaning, *self._meanings[key])

    def find(self, analysis: Analysis, inflected: bool = False) -> Iterator[tuple[int, int, T]]:
        """Every (start, end, meaning) within a passage. With `inflected`, lemmas match too."""
        if not self._meanings:
            return
        words = [_folded(word) for word in analysis.words]
        lemmas = [_folded(lemma) for lemma in analysis.lemmas] if inflected else words
        for passage in analysis.passages():
            for start in passage:
                if not (words[start] in self._meanings or lemmas[start] in self._meanings):
                    continue
                beginnings = [""]
                for at in range(start, passage.stop):
                    if analysis.words[at] == "-" and not analysis.spaces[at]:
                        continue
                    forms = [form for form in dict.fromkeys((words[at], lemmas[at])) if form]
                    longer = (beginning + form for beginning in beginnings for form in forms)
                    beginnings = [key for key in longer if key in self._meanings]
                    if not beginnings:
                        break
                    for key in beginnings:
                        yield from ((start, at + 1, meaning) for meaning in self._meanings[key])
