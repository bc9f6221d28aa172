"""The method `svm`, once trained: SVMs, profiles and perhaps an encoder's view, blended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.classifiers.decision import lead
from lstc.classifiers.evidence import Scores, largest_named, weights_at
from lstc.classifiers.svm.embeddings import EmbeddingModel, EmbeddingScores
from lstc.classifiers.svm.relevance import RelevanceMachines
from lstc.classifiers.svm.stacking import Blend
from lstc.classifiers.svm.vectorizer import Vectorizer, features_in
from lstc.data.analysis import Analysis
from lstc.data.config import SvmConfig
from lstc.data.result import Evidence
from lstc.util.arrays import Flags, Floats, Integers, Sparse, sparse_from_parts, sparse_to_parts

_MEANING = "meaning:the sense of its opening"


@dataclass(frozen=True)
class Views:
    """Stories by topics: the SVMs' scores, the profiles', and the encoder's two."""

    machines: Floats
    profiles: Floats
    meant: EmbeddingScores | None = None

    def scores(self) -> list[Floats]:
        return [self.machines, self.profiles, *(self.meant[:2] if self.meant else ())]

    def familiarity(self, telling: Flags) -> Floats:
        """Stories by the ways in which one can be like the training stories."""
        nearest = [self.meant.nearest] if self.meant else []
        return np.column_stack([self.profiles[:, telling].max(axis=1), *nearest])


@dataclass(frozen=True)
class Decision:
    threshold: float | None
    """Of log-odds. None where every training story has one topic: then the top score wins."""
    least_familiar: Floats
    telling: Flags
    """The topics that some training story lacks. Any story at all is like the others' root."""
    always: bool = False

    def margins(self, log_odds: Floats, views: Views) -> Floats:
        """A story unlike those of training keeps a topic only if that is far likelier than not."""
        margins = lead(log_odds) if self.threshold is None else log_odds - self.threshold
        familiarity = views.familiarity(self.telling)
        is_unsure = log_odds[:, self.telling].max(axis=1) < 1
        is_strange = (familiarity <= self.least_familiar).all(axis=1) & is_unsure
        if self.always:
            first = np.where(
                np.arange(len(self.telling)) == log_odds.argmax(axis=1)[:, None], 1e-9, -np.inf
            )
            margins, is_strange = np.maximum(margins, first), np.False_
        return np.where((is_strange | ~familiarity.any(axis=1))[:, None], -np.inf, margins)


@dataclass(frozen=True)
class Blended(Scores):
    lengths: Floats
    meant: EmbeddingScores | None


@dataclass(frozen=True)
class SvmClassifier:
    config: SvmConfig
    spaces: Vectorizer
    machines: RelevanceMachines
    profiles: Sparse
    meaning: EmbeddingModel | None
    blend: Blend
    decision: Decision

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        vectors = self.spaces.vectors(list(map(features_in, analyses)))
        lengths = self.machines.lengths(vectors)
        meant = self.meaning.views(self.meaning.embed(analyses)) if self.meaning else None
        machines = self.machines.decisions(vectors, lengths)
        views = Views(machines, (vectors @ self.profiles).toarray(), meant)
        log_odds = self.blend.log_odds(views.scores())
        margins = self.decision.margins(log_odds, views)
        return Blended(margins, expit(log_odds), vectors, lengths, meant)

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        return self.explain(scores, np.array([story]), np.array([topic]))[0]

    def explain(self, scores: Scores, stories: Integers, topics: Integers) -> list[list[Evidence]]:
        """The evidence for each pair of a story and a topic: exact terms of the log-odds."""
        assert isinstance(scores, Blended)
        terms, features = self._terms(scores, stories, topics), self.spaces.vocabulary.features

        def evidence(story: int, topic: int, row: slice) -> list[Evidence]:
            columns, values = terms.indices[row], terms.data[row]
            if self.meaning and (meant := scores.meant):
                linear = meant.linear[story, topic] - self.meaning.intercepts[topic]
                sense = np.dot(self.blend.gains(topic)[2:], (linear, meant.votes[story, topic]))
                values = np.append(values, sense)
            return largest_named(
                lambda at: features[columns[at]] if at < len(columns) else _MEANING, values
            )

        rows = starmap(slice, pairwise(terms.indptr.tolist()))
        return list(map(evidence, stories.tolist(), topics.tolist(), rows))

    def _terms(self, scores: Blended, stories: Integers, topics: Integers) -> Sparse:
        """Pairs by features. A word's spaces are added up."""
        vectors = scores.vectors[stories]
        pairs, columns = (
            np.repeat(np.arange(len(stories)), np.diff(vectors.indptr)),
            vectors.indices,
        )
        gains = self.blend.slopes[:, topics] + self.blend.lead_slopes[:, None]
        weights = gains[0, pairs] * weights_at(self.machines.weights, columns, topics[pairs])
        weights /= scores.lengths[stories, topics][pairs]
        weights += gains[1, pairs] * weights_at(self.profiles, columns, topics[pairs])
        rows = pairs * vectors.shape[1]
        shown_at = (rows + columns).searchsorted(rows + self.spaces.owners[columns])
        terms = np.bincount(shown_at, vectors.data * weights, len(columns))
        return Sparse((terms, columns, vectors.indptr), vectors.shape)

    def to_parts(self) -> dict[str, Any]:
        return {
            **self.spaces.to_parts(),
            **self.machines.to_parts(),
            **sparse_to_parts("profiles", self.profiles),
            **(self.meaning.to_parts() if self.meaning else {}),
            **self.blend.to_parts(),
            "threshold": self.decision.threshold,
            "least_familiar": self.decision.least_familiar,
            "telling": self.decision.telling,
        }

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], parts: Mapping[str, Any]) -> "SvmClassifier":
        config, machines = SvmConfig.model_validate(settings), RelevanceMachines.from_parts(parts)
        return cls(
            config,
            Vectorizer.from_parts(parts),
            machines,
            sparse_from_parts("profiles", parts, len(machines.intercepts)).astype(float),
            EmbeddingModel.from_parts(config.encoder or "", parts)
            if "meaning/weights" in parts
            else None,
            Blend.from_parts(parts),
            Decision(parts["threshold"], parts["least_familiar"], parts["telling"], config.always),
        )
