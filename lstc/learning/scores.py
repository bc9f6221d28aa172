"""What every method's classifier gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lstc.analysis import Analysis
from lstc.learning.arrays import Floats, Sparse
from lstc.learning.features import Vocabulary
from lstc.result import Evidence

_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class Scores:
    """A classifier's verdict on some stories; the arrays are stories by topics."""

    margins: Floats
    """A topic is assigned where its margin is above zero."""
    probabilities: Floats
    vectors: Sparse

    def evidence(
        self, story: int, topic: int, weights: Sparse, vocabulary: Vocabulary
    ) -> list[Evidence]:
        """The largest terms of the story's product with the topic's weights.

        Each is given as its share of the terms that speak for the topic.
        """
        row = slice(*self.vectors.indptr[story : story + 2])
        if not len(columns := self.vectors.indices[row]):
            return []
        terms = self.vectors.data[row] * weights[columns, np.full_like(columns, topic)]
        support = terms[terms > 0]
        evidence = []
        for at in np.argsort(-terms, kind="stable")[: min(_EVIDENCE_SHOWN, len(support))]:
            kind, _, text = vocabulary.features[columns[at]].partition(":")
            share = round(terms[at] / support.sum(), 4)
            evidence.append(Evidence(kind=kind, text=text, weight=share))
        return evidence


class Classifier(Protocol):
    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores: ...

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]: ...

    def to_parts(self) -> dict[str, Any]: ...
