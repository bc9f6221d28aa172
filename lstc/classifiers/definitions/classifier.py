"""The method `definitions`: every topic of a taxonomy, from its name and definition alone.

Each topic has a vector, its definition's, which every example of it pulls towards itself. A story
shares out one unit of belief among the topics by their likeness to it. A topic has its own share
and its descendants', and the story goes down the hierarchy while one child has enough.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.evidence import Scores, largest_shares
from lstc.data.analysis import Analysis
from lstc.data.config import DefinitionsConfig
from lstc.data.result import Evidence
from lstc.data.taxonomy import Concept, Taxonomy
from lstc.linguistics.encoder import opening, shared_encoder
from lstc.util.arrays import Flags, Floats, Sparse, sparse_from_parts, sparse_to_parts

_EXAMPLES_WORTH_A_DEFINITION = 2
_SHARPNESS = 30.0
_SHARPNESSES = np.geomspace(5, 100, 14)
_ENOUGH_TO_CALIBRATE = 50
_ENOUGH_FOR_A_CHILD = 0.3
_LEAST_LIKENESS = 0.15


def description(topic: str, taxonomy: Taxonomy) -> str:
    concept = taxonomy.concepts.get(topic, Concept())
    return ": ".join(filter(None, [concept.label or topic, concept.definition]))


@dataclass(frozen=True)
class Matched(Scores):
    beliefs: Floats
    """Each topic's own, without its descendants'."""


@dataclass(frozen=True)
class DefinitionsClassifier:
    config: DefinitionsConfig
    names: list[str]
    vectors: Floats
    """Topics by dimensions."""
    implied: Sparse
    """Topics by topics: 1 where the row is the column, or lies below it."""
    sharpness: float

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        encoder, topics = shared_encoder(self.config.encoder or ""), len(self.vectors)
        embeddings = encoder.encode(list(map(opening, analyses)), self.vectors.shape[1])
        likeness = np.reshape([self.vectors @ row for row in embeddings], (-1, topics))
        beliefs = softmax(self.sharpness * likeness, axis=1)
        probabilities = np.minimum(beliefs @ self.implied, 1)
        margins = probabilities - 1 - 1e-9
        for story in np.flatnonzero(likeness.max(axis=1) > _LEAST_LIKENESS):
            path = self._path(probabilities[story])
            margins[story, path] = probabilities[story, path]
        return Matched(margins, probabilities, Sparse((len(analyses), 0)), beliefs)

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        """The definitions that gave the topic its score."""
        assert isinstance(scores, Matched)
        terms = scores.beliefs[story] * self.implied[:, [topic]].toarray().ravel()
        return largest_shares([f"definition:{name}" for name in self.names], terms)

    def _path(self, probabilities: Floats) -> list[int]:
        """The likeliest top topic, and each likely enough topic below it."""
        top = int(np.argmax(np.where(np.diff(self.implied.indptr) == 1, probabilities, -1)))
        is_below = self.implied[:, [top]].toarray().ravel() > 0
        return [top, *np.flatnonzero(is_below & (probabilities >= _ENOUGH_FOR_A_CHILD))]

    def to_parts(self) -> dict[str, Any]:
        own = {"names": self.names, "vectors": self.vectors, "sharpness": np.array(self.sharpness)}
        return own | sparse_to_parts("implied", self.implied)

    @classmethod
    def from_parts(
        cls, settings: Mapping[str, Any], parts: Mapping[str, Any]
    ) -> "DefinitionsClassifier":
        names = list(map(str, parts["names"]))
        implied = sparse_from_parts("implied", parts, len(names))
        config = DefinitionsConfig.model_validate(settings)
        return cls(config, names, parts["vectors"], implied, float(parts["sharpness"]))


def fit_definitions(
    topics: list[str],
    taxonomy: Taxonomy,
    embeddings: Floats,
    labels: Flags,
    config: DefinitionsConfig,
) -> DefinitionsClassifier:
    texts = [description(topic, taxonomy) for topic in topics]
    defined = np.array(list(shared_encoder(config.encoder or "").encode_corpus(texts)))
    embeddings = embeddings.reshape(len(labels), defined.shape[1])
    columns = {topic: column for column, topic in enumerate(topics)}
    implied = np.zeros((len(topics), len(topics)))
    for topic, row in columns.items():
        implied[row, [columns[it] for it in taxonomy.topics_for([topic])]] = 1
    # An example pulls only its narrowest topics; their ancestors gain through them.
    narrowest = labels & (labels @ implied == 1)

    def vectors(stories: Flags | slice) -> Floats:
        sums = _EXAMPLES_WORTH_A_DEFINITION * defined + narrowest[stories].T @ embeddings[stories]
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    sharpness = _SHARPNESS
    if narrowest.sum() >= _ENOUGH_TO_CALIBRATE:
        likeness = out_of_fold(labels, lambda rest, fold: embeddings[fold] @ vectors(rest).T)

        def surprise(sharpness: float) -> float:
            return float(
                -np.log((softmax(sharpness * likeness, axis=1) @ implied)[narrowest]).sum()
            )

        sharpness = min(_SHARPNESSES, key=surprise)
    names = [taxonomy.label(topic) or topic for topic in topics]
    return DefinitionsClassifier(config, names, vectors(slice(None)), Sparse(implied), sharpness)
