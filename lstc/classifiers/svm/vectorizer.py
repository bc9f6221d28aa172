"""TF-IDF vectors for the SVM, in five feature spaces: lemma, pair, lead, headline and name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lstc.classifiers.svm.config import SvmConstants
from lstc.classifiers.svm.features import KINDS, LEAD, LEMMA, PAIR, TERM, FeatureFinder
from lstc.classifiers.vocabulary import Bag, Vocabulary
from lstc.data.analysis import Analysis
from lstc.linguistics.batch import Batch
from lstc.util.arrays import Flags, Floats, Integers, Sparse

_SPACES = KINDS[:TERM]
_SPACE_OF_KIND = np.array([*range(len(_SPACES)), LEMMA])  # A term is in the space of lemmas.


@dataclass(frozen=True)
class Vectorizer:
    """Turns feature counts into TF-IDF vectors. Unseen features count towards the length.

    So a story unlike any in training has a short vector, and scores little for every topic.
    """

    constants: SvmConstants
    features: list[str]
    idf: Floats
    """Each feature's, and last that of an unknown one."""

    @classmethod
    def learn(cls, bags: Iterable[Bag], constants: SvmConstants) -> tuple["Vectorizer", Sparse]:
        seen, counts = Vocabulary.learn(bags)
        stories = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.append(stories, 0)))
        kinds = np.array([KINDS.index(it.partition(":")[0]) for it in seen.features], np.int64)
        # Pairs that occur once are most of the features, and of next to no use.
        kept = np.flatnonzero((stories > 1) | (kinds != PAIR))
        vectorizer = cls(constants, [seen.features[at] for at in kept], idf[np.append(kept, -1)])
        rows, columns = counts.tocoo().coords
        weights = vectorizer._weighed(counts.data, idf[columns], kinds[columns], rows)
        vectors = Sparse((weights, counts.indices, counts.indptr), counts.shape)
        return vectorizer, Sparse(vectors.sorted_indices()[:, kept])

    def vectors(self, analyses: Sequence[Analysis]) -> Sparse:
        found, size = self._finder.find(Batch.of(analyses)), len(self.features)
        columns = self._finder.columns(found)
        # Each unknown feature gets a column beyond the vocabulary, for as long as it is counted.
        (new,) = (columns < 0).nonzero()
        codes, beyond = np.unique(found.codes(new), return_inverse=True)
        columns[new], bits = size + beyond, (size + len(codes)).bit_length()
        cells, counts = np.unique(found.stories << bits | columns, return_counts=True)
        stories, columns = cells >> bits, cells & ((1 << bits) - 1)
        (known,), (unknown,) = (columns < size).nonzero(), (columns >= size).nonzero()
        # Their own order depends on the batch, and so would the rounding of a length.
        unknown = unknown[counts[unknown].argsort()]
        kinds = self._finder.kinds[columns[known]], codes[columns[unknown] - size] % len(KINDS)
        order = np.concatenate([known, unknown])
        idf = self.idf.take(columns[order], mode="clip")
        weights = self._weighed(counts[order], idf, np.concatenate(kinds), stories[order])
        starts = stories[known].searchsorted(np.arange(len(analyses) + 1))
        parts = weights[: len(known)], columns[known], starts
        return Sparse(parts, (len(analyses), size))

    def _weighed(self, counts: Integers, idf: Floats, kinds: Integers, stories: Integers) -> Floats:
        """(1 + log tf) × IDF, with each space of each story scaled to its share."""
        weights = (1 + np.log(counts)) * idf
        shares = np.array([self.constants.shares[it] for it in _SPACES])
        cells = stories * len(shares) + _SPACE_OF_KIND[kinds]
        squares = np.bincount(cells, weights**2, (stories.max(initial=0) + 1) * len(shares))
        lengths = np.sqrt(squares).reshape(-1, len(shares))
        whole = np.linalg.norm(shares * (lengths > 0), axis=1, keepdims=True)
        scales = shares / np.where(lengths > 0, lengths * whole, 1)
        return np.asarray(weights * scales.take(cells))

    @cached_property
    def _finder(self) -> FeatureFinder:
        return FeatureFinder(self.constants, self.features)

    @cached_property
    def owners(self) -> Integers:
        """The column under which evidence shows each feature: a word goes under its lemma."""
        return self._finder.lemma_columns()

    def is_single_word(self) -> Flags:
        return np.isin(self._finder.kinds, [LEMMA, TERM, LEAD])

    def to_parts(self) -> dict[str, Any]:
        return {"features": self.features, "idf": self.idf}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], constants: SvmConstants) -> "Vectorizer":
        features = list(parts["features"])
        return cls(constants, features, parts["idf"].reshape(len(features) + 1))
