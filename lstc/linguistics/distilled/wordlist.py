"""Text to arrays of integers: the id of each token's word, its tag, and the id of its form."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstc.linguistics.batch import Forms
from lstc.linguistics.distilled.model import DistilledModel
from lstc.linguistics.distilled.runs import RunTable
from lstc.linguistics.distilled.tagger import GAP
from lstc.linguistics.distilled.tokenizer import Tokenizer
from lstc.linguistics.passages import MAX_RUN, lowered, paragraphs, tidied
from lstc.util.arrays import Flags, Integers
from lstc.util.numbering import Numbering, with_room

MAX_WORDS = 100_000


class Tokens(NamedTuple):
    """The tokens of several texts in a row. The ids are those of one `WordList`."""

    words: Integers
    spaces: Flags
    tags: Integers
    forms: Integers
    passages: Integers
    """The first token of each passage, and the end of the last."""
    texts: Integers
    """The first passage of each text, and the end of the last."""


class WordList:
    """A cache of each word's id, tag scores and forms. Its contents never change a result.

    It only grows, so whoever keeps it replaces it when it `is_full`, or has failed.
    Word 0 is the gap.
    """

    def __init__(self, tokenizer: Tokenizer, distilled: DistilledModel) -> None:
        self._tokenizer, self._distilled = tokenizer, distilled
        self.words = Numbering([(GAP, GAP)])
        """Each as it is written, and as the tagger reads it."""
        self.forms = Forms()
        self._runs = RunTable()
        self._described = 0
        self._votes = distilled.tagger.votes([])
        self._form_ids = np.empty((0, len(distilled.tagger.tags)), np.int32)
        """By word and tag, or −1."""
        self._written = np.empty(0, object)
        self._lemmas = np.empty(0, object)
        self._tag_names = np.array(distilled.tagger.tags, object)

    def is_full(self) -> bool:
        return len(self.words) > MAX_WORDS or self.forms.is_full() or self._runs.is_full()

    def read(self, texts: Iterable[str]) -> Tokens:
        """Cut the texts into passages and tokens, and tag those."""
        by_text = list(map(paragraphs, texts))
        tokens, starts = self._runs.read(list(itertools.chain(*by_text)), self._cut)
        self._describe_new_words()
        words, spaces = tokens >> 1, (tokens & 1) == 1
        passages = starts[np.append(starts[:-1] < starts[1:], True)]  # Without the empty ones.
        firsts = passages.searchsorted(starts[np.cumsum([0, *map(len, by_text)])])
        tags = self._distilled.tagger.best(self._votes, words, passages)
        return Tokens(words, spaces, tags, self._forms_of(words, tags), passages, firsts)

    def spell(self, tokens: Tokens) -> list[NDArray[np.object_]]:
        """The tokens' words, lemmas and parts of speech, as strings."""
        return [
            self._written.take(tokens.words),
            self._lemmas.take(tokens.forms),
            self._tag_names.take(tokens.tags),
        ]

    def _cut(self, runs: list[str], capitals: list[int]) -> tuple[Integers, Integers]:
        """A token is twice its word's id, plus one if a space follows."""
        cuts, words, spaced, ends = self._tokenizer.cuts, [], [], []
        with self._tokenizer.in_use():
            for run, in_capitals in zip(runs, capitals, strict=True):
                is_tidy = len(run) <= MAX_RUN and run.isprintable()
                for part in (run,) if is_tidy else tidied(run).split():
                    seen = lowered(part) if in_capitals else part
                    if found := cuts(seen):
                        for at in found:
                            words.append((part[at], seen[at]))
                        spaced.append(len(words) - 1)
                ends.append(len(words))
        tokens = 2 * self.words.numbers(words)
        tokens[spaced] += 1
        return tokens, np.array(ends)

    def _describe_new_words(self) -> None:
        new = slice(self._described, len(self.words))
        if words := self.words.listed[new]:
            self._written = with_room(self._written, new.stop)
            self._votes = with_room(self._votes, new.stop)
            self._form_ids = with_room(self._form_ids, new.stop, -1)
            self._written[new], seen = zip(*words, strict=True)
            self._votes[new] = self._distilled.tagger.votes(seen)
            self._described = new.stop

    def _forms_of(self, words: Integers, tags: Integers) -> Integers:
        table, names = self._form_ids.reshape(-1), self._distilled.tagger.tags
        cells = words * len(names) + tags
        if new := list(set(cells[table.take(cells) < 0].tolist())):
            lemma, forms = self._distilled.lemmatiser.lemma, []
            for cell in new:
                word, tag = divmod(cell, len(names))
                written, seen = self.words.listed[word]
                forms.append((written, lemma(seen, names[tag]), names[tag]))
            ids = self.forms.ids.numbers(forms)
            self._lemmas = with_room(self._lemmas, len(self.forms.ids))
            self._lemmas[ids] = [form[1] for form in forms]
            table[new] = ids
        return table.take(cells).astype(np.int64)
