"""Integer ids for the words seen so far, so that tokens can be handled as arrays."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lstc.linguistics.distilled.model import DistilledModel
from lstc.linguistics.distilled.tagger import GAP, REACH
from lstc.linguistics.distilled.tokenizer import Tokenizer
from lstc.linguistics.passages import lowered
from lstc.util.memo import Memo

Numbers = NDArray[np.int32]

MAX_WORDS = 100_000
_MAX_RUNS = 200_000
_BETWEEN_PASSAGES = array("i", [0] * REACH).tobytes()


class WordList:
    """A cache of each word's id, tag scores and lemmas. Its contents never change a result.

    A token is twice its word's number, plus one if a space follows. Word 0 is the gap.
    """

    def __init__(self, tokenizer: Tokenizer, distilled: DistilledModel) -> None:
        self._tokenizer, self._distilled = tokenizer, distilled
        self._tag_names = np.array(distilled.tagger.tags, object)
        self._forget()

    def _forget(self) -> None:
        self._runs = Memo[str, bytes](lambda run: self._cut(run, run), _MAX_RUNS)
        self._runs_in_capitals = Memo[str, bytes](
            lambda run: self._cut(run, lowered(run)), _MAX_RUNS
        )
        self._numbers = {(GAP, GAP): 0}
        self._words = [(GAP, GAP)]
        """Each as it is written, and as the tagger reads it."""
        self._described = 0
        self._written = np.empty(0, object)
        self._votes = self._distilled.tagger.votes([])
        self._lemmas = np.empty((0, len(self._tag_names)), object)
        self._has_lemma = np.empty(self._lemmas.shape, bool)

    def read(self, passages: list[str]) -> tuple[list[int], tuple[list[Any], ...]]:
        """Tag the passages. Return their boundaries, and the words, spaces, lemmas and POS."""
        with self._tokenizer.in_use():
            if len(self._words) > MAX_WORDS:
                self._forget()
            encoded = list(map(self._encode, passages))
            tokens = np.frombuffer(_BETWEEN_PASSAGES.join([b"", *encoded, b""]), np.int32)
            self._describe_new_words()
            places = np.flatnonzero(tokens)
            tags = self._distilled.tagger.best(self._votes.take(tokens >> 1, axis=0), places)
            words, spaces = np.divmod(tokens[places], 2)
            lemmas = self._lemmas_of(words, tags)
            columns = self._written[words], spaces == 1, lemmas, self._tag_names[tags]
        starts = np.cumsum([0, *map(len, encoded)]) // tokens.itemsize
        return starts.tolist(), tuple(column.tolist() for column in columns)

    def _encode(self, passage: str) -> bytes:
        runs = self._runs_in_capitals if passage.isupper() else self._runs
        return b"".join(map(runs.__getitem__, passage.split(" ")))

    def _cut(self, run: str, seen: str) -> bytes:
        tokens = [2 * self._number((run[at], seen[at])) for at in self._tokenizer.cuts(seen)]
        if tokens:
            tokens[-1] += 1
        return array("i", tokens).tobytes()

    def _number(self, word: tuple[str, str]) -> int:
        if word not in self._numbers:
            self._numbers[word] = len(self._words)
            self._words.append(word)
        return self._numbers[word]

    def _describe_new_words(self) -> None:
        new = slice(self._described, len(self._words))
        if new.stop > len(self._written):
            tables = self._written, self._votes, self._lemmas, self._has_lemma
            grown = (_grown(table, new.stop * 3 // 2) for table in tables)
            self._written, self._votes, self._lemmas, self._has_lemma = grown
        if words := self._words[new]:
            self._written[new], seen = zip(*words, strict=True)
            self._votes[new] = self._distilled.tagger.votes(seen)
        self._described = new.stop

    def _lemmas_of(self, words: Numbers, tags: NDArray[np.intp]) -> NDArray[np.object_]:
        new = ~self._has_lemma[words, tags]
        for word, tag in set(zip(words[new].tolist(), tags[new].tolist(), strict=True)):
            lemma = self._distilled.lemmatiser.lemma(self._words[word][1], self._tag_names[tag])
            self._lemmas[word, tag], self._has_lemma[word, tag] = lemma, True
        return self._lemmas[words, tags]


def _grown(table: NDArray[Any], rows: int) -> NDArray[Any]:
    grown = np.zeros((rows, *table.shape[1:]), table.dtype)
    grown[: len(table)] = table
    return grown
