"""TF-IDF vectors for the SVM, in five feature spaces: lemma, pair, lead, headline and name."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from lstc.classifiers.svm.config import SvmConstants
from lstc.classifiers.vocabulary import Bag, Vocabulary
from lstc.data.analysis import Analysis, tokens_of
from lstc.util.arrays import Flags, Floats, Integers, Sparse

_SPACES = ("lemma", "pair", "lead", "headline", "name")
_NUMBERS = {kind: number for number, kind in enumerate(_SPACES)} | {"term": 0}


def features_in(analysis: Analysis, constants: SvmConstants) -> Bag:
    """Count a story's features. A pair is two content words in a row.

    Terms and names count in addition to their words.
    """
    stop_pos = set(constants.stop_pos)
    lemmas = [
        lemma.lower() if pos not in stop_pos and (lemma.isalpha() or _has_letter(lemma)) else ""
        for lemma, pos in zip(analysis.lemmas, analysis.pos, strict=True)
    ]
    for at in tokens_of(analysis.functions):
        lemmas[at] = ""
    headline = analysis.headline_length
    lead = max(headline, constants.lead_tokens)
    found = [f"lemma:{lemma}" for lemma in lemmas if lemma]
    found += [f"lead:{lemma}" for lemma in lemmas[:lead] if lemma]
    found += [f"headline:{lemma}" for lemma in lemmas[:headline] if lemma]
    found += [f"pair:{one} {other}" for one, other in pairwise(lemmas) if one and other]
    found += [f"term:{term.text.lower()}" for term in analysis.terms]
    found += [f"name:{(name.name or name.text).lower()}" for name in analysis.names]
    return Counter(found)


@dataclass(frozen=True)
class Vectorizer:
    """Turns feature counts into TF-IDF vectors. Unseen features count towards the length.

    So a story unlike any in training has a short vector, and scores little for every topic.
    """

    constants: SvmConstants
    vocabulary: Vocabulary
    idf: Floats
    """Each feature's, and last that of an unknown one."""

    @classmethod
    def learn(cls, bags: Iterable[Bag], constants: SvmConstants) -> tuple["Vectorizer", Sparse]:
        seen, counts = Vocabulary.learn(bags)
        stories = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.append(stories, 0)))
        numbers = _space_numbers(seen.features)
        # Pairs that occur once are most of the features, and of next to no use.
        kept = np.flatnonzero((stories > 1) | (numbers != _NUMBERS["pair"]))
        vocabulary = Vocabulary(seen.features[at] for at in kept)
        vectorizer = cls(constants, vocabulary, idf[np.append(kept, -1)])
        columns = counts.indices
        weights = vectorizer._weighed(counts.data, idf[columns], numbers[columns], counts.indptr)
        vectors = Sparse((weights, counts.indices, counts.indptr), counts.shape)
        return vectorizer, Sparse(vectors.sorted_indices()[:, kept])

    def vectors(self, bags: Sequence[Bag]) -> Sparse:
        features = list(chain.from_iterable(bags))
        counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), float)
        starts = np.cumsum([0, *map(len, bags)])
        columns = self.vocabulary.columns(features)
        known, unknown = np.flatnonzero(columns >= 0), np.flatnonzero(columns < 0)
        numbers = np.empty(len(features), np.int64)
        numbers[known] = self._numbers[columns[known]]
        numbers[unknown] = _space_numbers(map(features.__getitem__, unknown.tolist()))
        weights = self._weighed(counts, self.idf[columns], numbers, starts)
        parts = weights[known], columns[known], known.searchsorted(starts).astype(np.int32)
        vectors = Sparse(parts, (len(bags), len(self.idf) - 1))
        vectors.sort_indices()
        return vectors

    def _weighed(self, counts: Floats, idf: Floats, numbers: Integers, starts: Integers) -> Floats:
        """(1 + log tf) × IDF, with each space scaled to its share.

        The arrays are laid out as in a CSR matrix, whose row pointers are `starts`.
        """
        weights = (1 + np.log(counts)) * idf
        stories, shares = len(starts) - 1, np.array([self.constants.shares[it] for it in _SPACES])
        cells = np.repeat(np.arange(stories), np.diff(starts)) * len(shares) + numbers
        squares = np.bincount(cells, weights**2, stories * len(shares))
        lengths = np.sqrt(squares).reshape(-1, len(shares))
        whole = np.linalg.norm(shares * (lengths > 0), axis=1, keepdims=True)
        scales = shares / np.where(lengths > 0, lengths * whole, 1)
        return np.asarray(weights * scales.ravel()[cells])

    @cached_property
    def _numbers(self) -> Integers:
        return _space_numbers(self.vocabulary.features)

    @cached_property
    def owners(self) -> Integers:
        """The column under which evidence shows each feature: a word goes under its lemma."""
        owners = np.arange(len(self._numbers))
        again = np.flatnonzero(np.isin(self._numbers, [_NUMBERS["lead"], _NUMBERS["headline"]]))
        words = (self.vocabulary.features[at].partition(":")[2] for at in again)
        lemmas = self.vocabulary.columns(f"lemma:{word}" for word in words)
        owners[again] = np.where(lemmas < 0, again, lemmas)
        return owners

    def is_single_word(self) -> Flags:
        return np.isin(self._numbers, [_NUMBERS["lemma"], _NUMBERS["lead"]])

    def to_parts(self) -> dict[str, Any]:
        return {"features": self.vocabulary.features, "idf": self.idf}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], constants: SvmConstants) -> "Vectorizer":
        features = parts["features"]
        return cls(constants, Vocabulary(features), parts["idf"].reshape(len(features) + 1))


@lru_cache(maxsize=20_000)
def _has_letter(lemma: str) -> bool:
    return any(map(str.isalpha, lemma))


def _space_numbers(features: Iterable[str]) -> Integers:
    return np.array([_NUMBERS[it.partition(":")[0]] for it in features], np.int64)
