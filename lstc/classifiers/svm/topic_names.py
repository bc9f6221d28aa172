"""A topic's own name as a signal: a story that says "palm oil" may be about `palm-oil`."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from lstc.classifiers.evidence import weights_at
from lstc.classifiers.topic_weights import TopicWeights
from lstc.data.taxonomy import Taxonomy, fold
from lstc.util.arrays import Flags, Floats, Integers, Sparse, sparse_from_parts, sparse_to_parts

_SHORTEST_STEM = 3


class Match(NamedTuple):
    """A lemma that is a word of a topic's name, or begins with one, or begins one."""

    column: int
    topic: int
    word: int
    is_exact: bool


@dataclass(frozen=True)
class TopicNames:
    weights: Sparse
    """Features by topics: the share of the topic's name that a lemma stands for."""

    @classmethod
    def fit(cls, matches: Sequence[Match], vectors: Sparse, labels: Flags) -> "TopicNames":
        """An inexact match must lean towards the topic: "soybean" is `soy`, "tiny" is not `tin`."""
        columns, topics, words, is_exact = np.array(matches, np.int64).reshape(-1, 4).T
        present = _present(Sparse(vectors[:, columns]))
        inside = weights_at(
            Sparse(present.T @ Sparse(labels, dtype=float)), np.arange(len(topics)), topics
        )
        kept = (is_exact > 0) | (inside > present.sum(axis=0) * labels.mean(axis=0)[topics])
        columns, topics, words = columns[kept], topics[kept], words[kept]
        word_counts = np.bincount(np.unique([topics, words], axis=1)[0])
        shape = vectors.shape[1], labels.shape[1]
        return cls(Sparse((1 / word_counts[topics], (columns, topics)), shape))

    def scores(self, vectors: Sparse) -> Floats:
        """How much of each name a story has. Half of a name, such as "oil", counts a quarter."""
        return np.minimum(self._by_topic.sums(vectors, np.ones(vectors.nnz)), 1) ** 2

    def shares(self, columns: Integers, topics: Integers, pairs: Integers) -> Floats:
        """Each feature's share of a score. `pairs` numbers the story and topic that it is for."""
        weights = self._by_topic.at(columns, topics)
        return np.asarray(weights / np.maximum(np.bincount(pairs, weights), 1e-9)[pairs])

    @cached_property
    def _by_topic(self) -> TopicWeights:
        return TopicWeights(self.weights)

    def to_parts(self) -> dict[str, Any]:
        return sparse_to_parts("topic_names", self.weights)

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], topics: int) -> "TopicNames":
        return cls(sparse_from_parts("topic_names", parts, topics))


def name_matches(topics: Sequence[str], taxonomy: Taxonomy, features: Sequence[str]) -> list[Match]:
    """The lemmas that resemble a word of each topic's label, or else of its code's last step."""
    lemmas = sorted(
        (_plain(feature.removeprefix("lemma:")), column)
        for column, feature in enumerate(features)
        if feature.startswith("lemma:")
    )
    matches = []
    for topic, code in enumerate(topics):
        step = code.rpartition(taxonomy.separator)[2] if taxonomy.separator else code
        words = dict.fromkeys(re.findall(r"[^\W_]+", _plain(taxonomy.label(code) or step)))
        for at, word in enumerate(words):
            matches += [Match(it, topic, at, lemma == word) for lemma, it in _like(word, lemmas)]
    return matches


def _like(word: str, lemmas: Sequence[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    stem = word[:_SHORTEST_STEM]
    for lemma, column in lemmas[
        bisect_left(lemmas, (stem,)) : bisect_left(lemmas, (stem + "\U0010ffff",))
    ]:
        is_akin = len(stem) == _SHORTEST_STEM and (lemma.startswith(word) or word.startswith(lemma))
        if is_akin or lemma == word:
            yield lemma, column


def _plain(text: str) -> str:
    """Without case or accents, which codes tend to lack."""
    return "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFD", fold(text))))


def _present(vectors: Sparse) -> Sparse:
    return Sparse((np.ones(vectors.nnz), vectors.indices, vectors.indptr), vectors.shape)
