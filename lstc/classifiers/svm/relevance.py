"""Linear SVMs in which each topic weighs the features in its own way.

The idea is the tf.rf of Lan et al. (2007). The weight here is 1 + log of how much likelier a
feature is inside the topic than outside it, and never less than 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lstc.classifiers.one_vs_rest import for_each_topic
from lstc.classifiers.topic_weights import TopicWeights
from lstc.util.arrays import Flags, Floats, Sparse, sparse_from_parts, sparse_to_parts

_COST = 0.5
_NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class RelevanceMachines:
    """Features by topics. A story is made of unit length again under each topic's relevances r."""

    weights: Sparse
    """The SVMs' own, times r."""
    stretches: Sparse
    """r² − 1, which is zero for most."""
    intercepts: Floats

    @classmethod
    def fit(cls, vectors: Sparse, labels: Flags) -> "RelevanceMachines":
        nothing = Sparse((1, vectors.shape[1]))
        fitted = for_each_topic(_fit, vectors, labels, lambda side: (nothing, nothing, side))
        weights, stretches, intercepts = zip(*fitted, strict=True)
        return cls(_columns(weights), _columns(stretches), np.array(intercepts))

    def lengths(self, vectors: Sparse) -> Floats:
        return np.sqrt(1 + self._stretches.sums(vectors, vectors.data**2))

    def decisions(self, vectors: Sparse, lengths: Floats) -> Floats:
        return self.by_topic.sums(vectors, vectors.data) / lengths + self.intercepts

    @cached_property
    def by_topic(self) -> TopicWeights:
        return TopicWeights(self.weights)

    @cached_property
    def _stretches(self) -> TopicWeights:
        return TopicWeights(self.stretches)

    def to_parts(self) -> dict[str, Any]:
        matrices = sparse_to_parts("weights", self.weights) | sparse_to_parts(
            "stretches", self.stretches
        )
        return {"intercepts": self.intercepts, **matrices}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "RelevanceMachines":
        topics = len(parts["intercepts"])
        weights, stretches = (
            sparse_from_parts(it, parts, topics) for it in ("weights", "stretches")
        )
        if (stretches.data < 0).any():
            raise ValueError("a relevance is below one")
        return cls(weights, stretches, parts["intercepts"])


def relevances(vectors: Sparse, members: Flags) -> Floats:
    """Each feature's relevance to a topic, smoothed with half a story inside the topic."""
    inside, outside = members.sum(), (~members).sum()
    everywhere = np.bincount(vectors.indices, minlength=vectors.shape[1])
    within = np.bincount(vectors[members].indices, minlength=vectors.shape[1])
    ratio = (
        (within + 0.5) / (inside + 1) * (outside + 1) / (everywhere - within + outside / inside / 2)
    )
    return np.where(within > 0, 1 + np.log(np.maximum(ratio, 1)), 1)


def _fit(vectors: Sparse, members: Flags) -> tuple[Sparse, Sparse, float]:
    from sklearn.svm import LinearSVC

    relevance = relevances(vectors, members)
    lengths = np.sqrt(1 + vectors.power(2) @ (relevance**2 - 1))
    weighed = vectors.copy()
    weighed.data *= relevance[vectors.indices] / np.repeat(lengths, np.diff(vectors.indptr))
    # Halfway to balanced: a rare topic's examples count for more, but not for as much as the rest.
    balance = {True: np.sqrt((~members).sum() / members.sum()), False: 1}
    machine = LinearSVC(C=_COST, dual=True, tol=0.1, class_weight=balance, random_state=0)
    weights = machine.fit(weighed, members).coef_ * relevance
    weights[np.abs(weights) < _NEGLIGIBLE] = 0
    stretches = relevance[None] ** 2 - 1
    return (
        Sparse(weights, dtype=np.float32),
        Sparse(stretches, dtype=np.float32),
        machine.intercept_[0],
    )


def _columns(rows: tuple[Sparse, ...]) -> Sparse:
    return Sparse(sparse.vstack(rows, dtype=np.float32).T)
