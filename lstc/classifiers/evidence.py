"""What every method's classifier gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lstc.classifiers.vocabulary import Vocabulary
from lstc.data.analysis import Analysis
from lstc.data.result import Evidence
from lstc.util.arrays import Floats, Integers, Sparse

_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class Scores:
    """A classifier's verdict on some stories; the arrays are stories by topics."""

    margins: Floats
    """A topic is assigned where its margin is above zero."""
    probabilities: Floats
    vectors: Sparse

    def row(self, story: int) -> tuple[Integers, Floats]:
        """The columns and values of the story's vector."""
        row = slice(*self.vectors.indptr[story : story + 2])
        return self.vectors.indices[row], self.vectors.data[row]

    def evidence(
        self, story: int, topic: int, weights: Sparse, vocabulary: Vocabulary
    ) -> list[Evidence]:
        """The largest terms of the story's product with the topic's weights."""
        columns, values = self.row(story)
        terms = values * weights_at(weights, columns, np.full_like(columns, topic))
        return largest_named(lambda at: vocabulary.features[columns[at]], terms)


def weights_at(weights: Sparse, columns: Integers, topics: Integers) -> Floats:
    return np.asarray(weights[columns, topics] if len(columns) else [], float)


def largest_shares(features: Sequence[str], terms: Floats) -> list[Evidence]:
    """Each as its share of the terms that speak for the topic. Features are "kind:text"."""
    return largest_named(features.__getitem__, terms)


def largest_named(feature: Callable[[int], str], terms: Floats) -> list[Evidence]:
    """The same, asking for the features of only the few terms that are shown."""
    (places,) = (terms > 0).nonzero()
    support, evidence = terms[places], []
    total, largest = float(support.sum()), (-support).argsort(kind="stable")[:_EVIDENCE_SHOWN]
    for at, term in zip(places[largest].tolist(), support[largest].tolist(), strict=True):
        kind, _, text = feature(at).partition(":")
        evidence.append(Evidence(kind=kind, text=text, weight=round(term / total, 4)))
    return evidence


class Classifier(Protocol):
    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores: ...

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]: ...

    def to_parts(self) -> dict[str, Any]: ...
