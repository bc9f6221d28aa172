"""What LSTC sees of a story: <lemma, POS> couples (section 3.1)."""

from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lstc.data.analysis import Analysis, claim, tokens_of
from lstc.data.config import ProfileConfig
from lstc.util.arrays import Sparse

_CONTENT_WORDS = {"NOUN", "VERB", "ADJ"}

Bag = Counter[str]


def bag_of(analysis: Analysis, config: ProfileConfig, known: Container[str] | None = None) -> Bag:
    """Count the nouns, verbs and adjectives. A feature is written "kind:text".

    A term is one feature in the place of its words, unless it is not among the `known` features:
    a term that a model has never seen must not hide the terms and words that it has.
    """

    def feature(kind: str, lemma: str, pos: str) -> str:
        return f"{kind}:{lemma.lower()}/{pos}" if config.pos else f"{kind}:{lemma.lower()}"

    bag: Bag = Counter()
    skipped = tokens_of([*analysis.names, *analysis.functions])
    terms = [
        term
        for term in [*analysis.terms, *analysis.hidden_terms]
        if term.pos in _CONTENT_WORDS
        and (known is None or feature("term", term.text, term.pos) in known)
    ]
    bag.update(feature("term", term.text, term.pos) for term in claim(terms, skipped))
    for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True)):
        if at not in skipped and any(map(str.isalpha, lemma)):
            if pos in _CONTENT_WORDS:
                bag[feature("lemma", lemma, pos)] += 1
            elif pos == "PROPN" and config.names:
                bag[f"name:{lemma.lower()}"] += 1
    if config.names:
        bag.update(f"name:{(name.name or name.text).lower()}" for name in analysis.names)
    return bag


class Vocabulary:
    def __init__(self, features: Iterable[str]) -> None:
        self.features = list(features)
        self._columns = {feature: column for column, feature in enumerate(self.features)}

    def __contains__(self, feature: object) -> bool:
        return feature in self._columns

    @classmethod
    def learn(cls, bags: Iterable[Mapping[str, float]]) -> tuple["Vocabulary", Sparse]:
        """The bags' features in sorted order, and their counts, in one pass."""
        columns: dict[str, int] = {}
        data, indices, starts = _rows(bags, lambda it: columns.setdefault(it, len(columns)))
        vocabulary = cls(sorted(columns))
        moved = np.array([vocabulary._columns[feature] for feature in columns], np.int32)
        return vocabulary, Sparse((data, moved[indices], starts), (len(starts) - 1, len(columns)))

    def columns(self, features: Iterable[str]) -> NDArray[np.int32]:
        """−1 for an unknown one."""
        return np.fromiter(map(self._columns.get, features, repeat(-1)), np.int32)

    def count(self, bags: Sequence[Mapping[str, float]]) -> Sparse:
        """f_t^h: how often each known feature occurs in each story."""
        return Sparse(_rows(bags, self._columns.get), (len(bags), len(self.features)))


def _rows(
    bags: Iterable[Mapping[str, float]], column_of: Callable[[str], int | None]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    counts, columns, starts = array("d"), array("i"), array("i", [0])
    for bag in bags:
        for feature, count in bag.items():
            if (column := column_of(feature)) is not None:
                columns.append(column)
                counts.append(count)
        starts.append(len(columns))
    return np.array(counts), np.array(columns), np.array(starts)
