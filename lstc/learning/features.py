"""What LSTC sees of a story: <lemma, POS> couples (section 3.1)."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from lstc.analysis import Analysis
from lstc.learning.arrays import Sparse

_CONTENT_WORDS = {"NOUN", "VERB", "ADJ"}

Bag = Counter[str]


def bag_of(analysis: Analysis) -> Bag:
    """Count the nouns, verbs and adjectives that are no part of a name."""
    in_names = {at for name in analysis.names for at in range(name.start, name.end)}
    return Counter(
        f"{lemma.lower()}/{pos}"
        for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True))
        if pos in _CONTENT_WORDS and at not in in_names and any(map(str.isalpha, lemma))
    )


class Vocabulary:
    def __init__(self, features: Iterable[str]) -> None:
        self.features = list(features)
        self._columns = {feature: column for column, feature in enumerate(self.features)}

    @classmethod
    def of(cls, bags: Iterable[Bag]) -> "Vocabulary":
        return cls(sorted({feature for bag in bags for feature in bag}))

    def count(self, bags: Sequence[Bag]) -> Sparse:
        """f_t^h: how often each known feature occurs in each story."""
        columns: list[int] = []
        counts: list[int] = []
        row_starts = [0]
        for bag in bags:
            known = [feature for feature in bag if feature in self._columns]
            columns += [self._columns[feature] for feature in known]
            counts += [bag[feature] for feature in known]
            row_starts.append(len(columns))
        parts = np.array(counts, float), np.array(columns, np.int32), np.array(row_starts, np.int32)
        return Sparse(parts, shape=(len(bags), len(self.features)))
