"""The SVM's features of a batch of stories, as integers: lemmas, pairs, terms and names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lstc.classifiers.svm.config import SvmConstants
from lstc.classifiers.vocabulary import Bag
from lstc.linguistics.batch import Batch
from lstc.util.arrays import Integers

KINDS = ("lemma", "pair", "lead", "headline", "name", "term")
LEMMA, PAIR, LEAD, HEADLINE, NAME, TERM = range(len(KINDS))

_NO_WORD, _NEW_WORD = 0, -1
_WORD_BITS = 30


class Features(NamedTuple):
    """Every occurrence of a feature in a batch."""

    stories: Integers
    kinds: Integers
    words: Integers
    """The number of its word. A pair has two numbers in one."""
    new_words: list[str]
    """Those that the finder does not know. They are numbered after its own, for this batch."""

    def codes(self, chosen: Integers | slice) -> Integers:
        """A number that only the same feature has."""
        return self.words[chosen] * len(KINDS) + self.kinds[chosen]


class FeatureFinder:
    """Finds the features in a batch, and their columns in a vocabulary of "kind:text"."""

    def __init__(self, constants: SvmConstants, vocabulary: Sequence[str] = ()) -> None:
        self._stop_pos, self._lead_tokens = set(constants.stop_pos), constants.lead_tokens
        self._words = {"": _NO_WORD}
        columns, kinds, words = np.array([*self._parsed(vocabulary)], np.int64).reshape(-1, 3).T
        self.kinds = np.zeros(len(vocabulary), np.int64)
        """Each column's."""
        self.kinds[columns] = kinds
        is_pair = kinds == PAIR
        self._singles = np.full((len(self._words) + 1, len(KINDS)), -1, np.int32)
        """Columns by word and kind. The last row is for every new word."""
        self._singles[words[~is_pair], kinds[~is_pair]] = columns[~is_pair]
        order = np.argsort(words[is_pair])
        self._pairs = np.append(words[is_pair][order], np.iinfo(np.int64).max)
        self._pair_columns = np.append(columns[is_pair][order], -1)

    def _parsed(self, vocabulary: Iterable[str]) -> Iterator[tuple[int, int, int]]:
        def number(word: str) -> int:
            return self._words.setdefault(word, len(self._words))

        for column, feature in enumerate(vocabulary):
            kind, _, text = feature.partition(":")
            if kind != "pair":
                yield column, KINDS.index(kind), number(text)
                continue
            at = 0
            while at := text.find(" ", at) + 1:  # A lemma may have a space of its own.
                yield column, PAIR, number(text[: at - 1]) << _WORD_BITS | number(text[at:])

    def find(self, batch: Batch) -> Features:
        """A pair is two content words in a row. Terms and names count beside their words."""
        known, new, starts = self._words, dict[str, int](), batch.starts

        def number(text: str) -> int:
            return known.get(text := text.lower()) or new.setdefault(text, len(known) + len(new))

        lemmas, units = batch.look_up(self, self._content_word), list[int]()
        for story, (start, analysis) in enumerate(zip(starts.tolist(), batch, strict=False)):
            for span in analysis.functions:
                lemmas[start + span.start : start + span.end] = _NO_WORD
            for term in analysis.terms:
                units += story, TERM, number(term.text)
            for name in analysis.names:
                units += story, NAME, number(name.name or name.text)
        is_new, forms = lemmas == _NEW_WORD, batch.forms.ids.listed
        lemmas[is_new] = [number(forms[it][1]) for it in batch.ids[is_new].tolist()]

        (places,) = lemmas.nonzero()
        words, lengths = lemmas[places], np.diff(places.searchsorted(starts))
        stories, places = (
            np.arange(len(batch)).repeat(lengths),
            places - starts[:-1].repeat(lengths),
        )
        in_headline = places < np.array([it.headline_length for it in batch]).repeat(lengths)
        (headline,), (lead,) = (
            in_headline.nonzero(),
            (in_headline | (places < self._lead_tokens)).nonzero(),
        )
        (pairs,) = ((places[1:] - places[:-1] == 1) & (stories[1:] == stories[:-1])).nonzero()
        found = [
            (stories, np.full(len(words), LEMMA), words),
            (stories[lead], np.full(len(lead), LEAD), words[lead]),
            (stories[headline], np.full(len(headline), HEADLINE), words[headline]),
            (
                stories[pairs],
                np.full(len(pairs), PAIR),
                words[pairs] << _WORD_BITS | words[pairs + 1],
            ),
            tuple(np.array(units, np.int64).reshape(-1, 3).T),
        ]
        stories, kinds, words = map(np.concatenate, zip(*found, strict=True))
        return Features(stories, kinds, words, list(new))

    def _content_word(self, _: str, lemma: str, pos: str) -> int:
        if pos in self._stop_pos or not (lemma.isalpha() or any(map(str.isalpha, lemma))):
            return _NO_WORD
        return self._words.get(lemma.lower(), _NEW_WORD)

    def columns(self, found: Features) -> Integers:
        """Each occurrence's column, or −1 if the vocabulary lacks it."""
        cells = np.minimum(found.words, len(self._words)) * len(KINDS) + found.kinds
        columns: Integers = self._singles.take(cells).astype(np.int64)
        (pairs,) = (found.kinds == PAIR).nonzero()
        at = self._pairs.searchsorted(words := found.words[pairs])
        columns[pairs] = np.where(self._pairs[at] == words, self._pair_columns[at], -1)
        return columns

    def lemma_columns(self) -> Integers:
        """For each column: that of its word as a lemma if it is a lead or headline, or its own."""
        columns = np.arange(len(self.kinds))
        for kind in LEAD, HEADLINE:
            own, lemmas = self._singles[:, kind], self._singles[:, LEMMA]
            has_both = (own >= 0) & (lemmas >= 0)
            columns[own[has_both]] = lemmas[has_both]
        return columns

    def bags(self, batch: Batch) -> list[Bag]:
        """Each story's features by name, counted, for a vocabulary to be learnt from."""
        found = self.find(batch)
        words = [*self._words, *found.new_words]

        def name(code: int) -> str:
            numbers, kind = divmod(code, len(KINDS))
            first, last = divmod(numbers, 1 << _WORD_BITS)
            return f"{KINDS[kind]}:{f'{words[first]} ' if kind == PAIR else ''}{words[last]}"

        order = np.argsort(found.stories, kind="stable")
        codes, which = np.unique(found.codes(order), return_inverse=True)
        names = np.array(list(map(name, codes.tolist())), object)[which]
        starts = found.stories[order].searchsorted(np.arange(len(batch) + 1))
        return [Counter(names[start:end].tolist()) for start, end in pairwise(starts)]
