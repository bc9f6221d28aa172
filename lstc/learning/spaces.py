"""What the SVM sees of a story: several spaces of features, each with its share of the whole."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from lstc.analysis import Analysis, tokens_of
from lstc.learning.arrays import Flags, Floats, Integers, Sparse
from lstc.learning.features import Bag, Vocabulary

LEAD_TOKENS = 25
# The length of each space's part of a vector, before the whole is made of unit length.
SHARES = {"lemma": 1.0, "pair": 0.8, "lead": 0.5, "headline": 0.4, "name": 0.3}
_NUMBERS = {kind: number for number, kind in enumerate(SHARES)} | {"term": 0}
_GRAMMAR = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ", "SPACE"}


def features_in(analysis: Analysis) -> Bag:
    """A pair is two content words in a row. Terms and names count beside their words."""
    skipped = tokens_of(analysis.functions)
    lemmas = [
        lemma.lower() if pos not in _GRAMMAR and at not in skipped and _is_word(lemma) else ""
        for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True))
    ]
    headline = analysis.headline_length
    found = [f"lemma:{lemma}" for lemma in lemmas if lemma]
    found += [f"lead:{lemma}" for lemma in lemmas[: max(headline, LEAD_TOKENS)] if lemma]
    found += [f"headline:{lemma}" for lemma in lemmas[:headline] if lemma]
    found += [f"pair:{one} {other}" for one, other in pairwise(lemmas) if one and other]
    found += [f"term:{term.text.lower()}" for term in analysis.terms]
    found += [f"name:{(name.name or name.text).lower()}" for name in analysis.names]
    return Counter(found)


@dataclass(frozen=True)
class Spaces:
    """Features that training never saw still count towards a vector's length.

    So a story unlike any in training has a short vector, and scores little for every topic.
    """

    vocabulary: Vocabulary
    idf: Floats
    """Each feature's, and last that of an unknown one."""

    @classmethod
    def learn(cls, bags: Iterable[Bag]) -> tuple["Spaces", Sparse]:
        seen, counts = Vocabulary.learn(bags)
        stories = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.append(stories, 0)))
        numbers = _space_numbers(seen)
        # Pairs that occur once are most of the features, and of next to no use.
        kept = np.flatnonzero((stories > 1) | (numbers != _NUMBERS["pair"]))
        spaces = cls(Vocabulary(seen.features[at] for at in kept), idf[np.append(kept, -1)])
        return spaces, Sparse(_weighed(counts, idf[:-1], numbers)[:, kept])

    def vectors(self, bags: Sequence[Bag]) -> Sparse:
        seen, counts = Vocabulary.learn(bags)
        columns = self.vocabulary.columns(seen.features)
        known = _weighed(counts, self.idf[columns], _space_numbers(seen))[:, columns >= 0]
        indices = columns[columns >= 0][known.indices]
        return Sparse((known.data, indices, known.indptr), (len(bags), len(self.idf) - 1))

    def is_single_word(self) -> Flags:
        return np.isin(_space_numbers(self.vocabulary), [_NUMBERS["lemma"], _NUMBERS["lead"]])

    def to_parts(self) -> dict[str, Any]:
        return {"features": self.vocabulary.features, "idf": self.idf}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Spaces":
        return cls(Vocabulary(parts["features"]), parts["idf"].reshape(len(parts["features"]) + 1))


def _is_word(lemma: str) -> bool:
    return lemma.isalpha() or any(map(str.isalpha, lemma))


def _space_numbers(vocabulary: Vocabulary) -> Integers:
    return np.array([_NUMBERS[it.partition(":")[0]] for it in vocabulary.features], np.int64)


def _weighed(counts: Sparse, idf: Floats, numbers: Integers) -> Sparse:
    """(1 + log tf) × IDF, with each space scaled to its share."""
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    stories, shares = counts.shape[0], np.array([*SHARES.values()])
    cells = np.repeat(np.arange(stories), np.diff(counts.indptr)) * len(shares)
    cells += numbers[counts.indices]
    lengths = np.sqrt(np.bincount(cells, weights**2, stories * len(shares))).reshape(
        -1, len(shares)
    )
    whole = np.linalg.norm(shares * (lengths > 0), axis=1, keepdims=True)
    scales = shares / np.where(lengths > 0, lengths * whole, 1)
    weights *= scales.ravel()[cells]
    return Sparse((weights, counts.indices, counts.indptr), counts.shape).sorted_indices()
