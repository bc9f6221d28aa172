"""What tells a name's type: its own words, those around it, and the story's other names."""

import numpy as np

from lstc.linguistics.distilled.names.linear import Column
from lstc.linguistics.distilled.names.tokens import Tokens
from lstc.linguistics.distilled.names.traits import OPENS_PLACE, PREPOSITION
from lstc.util.arrays import Integers
from lstc.util.groups import among
from lstc.util.numbering import Numbering


class Spans:
    """The names in a batch, each from one of `starts` up to one of `ends`."""

    def __init__(self, tokens: Tokens, starts: Integers, ends: Integers) -> None:
        self._tokens, self.starts, self.ends = tokens, starts, ends
        self._is_alone = ends - starts == 1
        stories = tokens.stories[starts]
        offsets = tokens.batch.starts[stories]
        self.in_stories: list[list[int]] = [(starts - offsets).tolist(), (ends - offsets).tolist()]
        """The starts and the ends, as each story counts its own tokens."""
        analyses = map(tokens.batch.__getitem__, stories.tolist())
        self.texts = [
            it.words[start] if end - start == 1 else it.text(start, end)
            for it, start, end in zip(analyses, *self.in_stories, strict=True)
        ]

    def groups(self) -> Integers:
        """One number for a story's mentions that differ only in case. They get one type."""
        stories = self._tokens.stories[self.starts].tolist()
        keys = zip(stories, map(str.casefold, self.texts), strict=True)
        return Numbering[tuple[int, str]]().numbers(keys)

    def columns(self) -> list[Column]:
        tokens, starts, lasts = self._tokens, self.starts, self.ends - 1
        alone, length = Column.of(self._is_alone), Column.counting(lasts - starts, 3)
        first, last, head = map(tokens.traits, (starts, lasts, self._heads()))
        steps = (starts, -2), (starts, -1), (lasts, 1), (lasts, 2)
        around = [tokens.traits(tokens.beside(at, step)) for at, step in steps]
        place, kinship = self._places(first.place), self._kinship()
        return [
            *(trait * alone for trait in first),
            *(trait * alone for trait in (last.use, last.cue, last.place, last.end)),
            *(head.word, head.use, head.cue),
            *(it for word in around for it in (word.word, word.case, word.use, word.cue)),
            place * length,
            place * alone * kinship,
            length * kinship,
            first.kind * last.kind * length,
            last.kind * alone * kinship,
        ]

    def _heads(self) -> Integers:
        """The noun that says what each is: "Bank", in "Reserve Bank of India"."""
        links = np.append(np.flatnonzero(self._tokens.are(PREPOSITION)), len(self._tokens.stories))
        heads = np.minimum(links[links.searchsorted(self.starts, "right")], self.ends) - 1
        return np.where(self._is_alone, -1, heads)

    def _places(self, of_first_word: Column) -> Column:
        """What the gazetteer takes each whole name for."""
        number = self._tokens.describer.place_number
        places = np.where(self._is_alone, of_first_word.values, number(""))
        asked = np.flatnonzero(self._tokens.are(OPENS_PLACE)[self.starts] & ~self._is_alone)
        places[asked] = [number(self.texts[at]) for at in asked.tolist()]
        return Column(places, of_first_word.size)

    def _kinship(self) -> Column:
        """Whether a name of one word ends or begins a longer one. People go by their last word."""
        is_alone, keys = self._is_alone, self._tokens.keys
        firsts, lasts = keys[self.starts], keys[self.ends - 1]
        by_last = np.where(is_alone, among(lasts, lasts[~is_alone]), among(lasts, lasts[is_alone]))
        by_first = np.where(
            is_alone, among(firsts, firsts[~is_alone]), among(firsts, firsts[is_alone])
        )
        return Column.of(by_last) * Column.of(by_first)
