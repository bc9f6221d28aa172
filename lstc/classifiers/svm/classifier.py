"""The trained classifier of the method `svm`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.classifiers.calibration import Calibration
from lstc.classifiers.decision import Decision
from lstc.classifiers.evidence import as_evidence, largest_shares
from lstc.classifiers.interface import Pairs, Scores
from lstc.classifiers.svm.config import SvmConfig, SvmConstants
from lstc.classifiers.svm.cooccurrence import Cooccurrence
from lstc.classifiers.svm.embeddings import EmbeddingModel, EmbeddingScores
from lstc.classifiers.svm.novelty import NoveltyDetector
from lstc.classifiers.svm.relevance import RelevanceMachines
from lstc.classifiers.svm.stacking import BaseScores, gains, signals
from lstc.classifiers.svm.topic_names import TopicNames
from lstc.classifiers.svm.vectorizer import Vectorizer
from lstc.classifiers.topic_weights import TopicWeights
from lstc.data.analysis import Analysis
from lstc.data.result import Evidence
from lstc.util.arrays import Floats, Integers, Sparse, entries, sparse_from_parts, sparse_to_parts

_EMBEDDING_FEATURE = "meaning:the sense of its opening"


@dataclass(frozen=True)
class SvmScores(Scores):
    lengths: Floats
    names: Floats
    embeddings: EmbeddingScores | None


@dataclass(frozen=True)
class Combiner:
    """Turns the base classifiers' scores into log-odds and margins."""

    cooccurrence: Cooccurrence
    calibration: Calibration
    """Its hints are the topics' names, and then their co-occurrence."""
    decision: Decision
    novelty: NoveltyDetector

    def combine(self, base: BaseScores, constants: SvmConstants) -> tuple[Floats, Floats]:
        own = signals(base.each())
        log_odds = self.calibration.log_odds([*own, base.names, self.cooccurrence.support(own)])
        return log_odds, self.margins(base, log_odds, constants)

    def margins(self, base: BaseScores, log_odds: Floats, constants: SvmConstants) -> Floats:
        sure = -np.inf if self.decision.always else constants.sure_log_odds
        is_rejected = self.novelty.rejects(base, log_odds, sure)
        return np.where(is_rejected[:, None], -np.inf, self.decision.margins(log_odds))

    def gains(self) -> Floats:
        """By topics: the SVM's, the profile's, the embeddings' if any, and last the name's."""
        return gains(self.calibration, hints=2)[:-1]

    def to_parts(self) -> dict[str, Any]:
        own = self.calibration.to_parts() | self.decision.to_parts() | self.novelty.to_parts()
        return own | self.cooccurrence.to_parts()

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], always: bool) -> "Combiner":
        return cls(
            Cooccurrence.from_parts(parts),
            Calibration.from_parts(parts),
            Decision.from_parts(parts, always),
            NoveltyDetector.from_parts(parts),
        )


@dataclass(frozen=True)
class SvmClassifier:
    config: SvmConfig
    constants: SvmConstants
    vectorizer: Vectorizer
    machines: RelevanceMachines
    profiles: Sparse
    names: TopicNames
    embeddings: EmbeddingModel | None
    combiner: Combiner

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        vectors = self.vectorizer.vectors(analyses)
        lengths = self.machines.lengths(vectors)
        base = BaseScores(
            self.machines.decisions(vectors, lengths),
            self._profiles.sums(vectors, vectors.data),
            self.names.scores(vectors),
            self.embeddings.scores(self.embeddings.embed(analyses)) if self.embeddings else None,
        )
        log_odds, margins = self.combiner.combine(base, self.constants)
        return SvmScores(margins, expit(log_odds), vectors, lengths, base.names, base.embeddings)

    def evidence(self, scores: Scores, pairs: Pairs) -> list[list[Evidence]]:
        """The features that add most to the log-odds, computed for all pairs at once for speed."""
        assert isinstance(scores, SvmScores)
        stories, topics = np.array(pairs, np.int64).reshape(-1, 2).T
        slopes, features = self._gains[:, topics], self.vectorizer.features
        owners, columns, terms = self._terms(scores, stories, topics, slopes)
        if self.embeddings and (embedded := scores.embeddings):
            linear = embedded.linear[stories, topics] - self.embeddings.intercepts[topics]
            meaning = slopes[2] * linear + slopes[3] * embedded.votes[stories, topics]
            ends = owners.searchsorted(each := np.arange(len(pairs)), "right")
            owners, columns = np.insert(owners, ends, each), np.insert(columns, ends, -1)
            terms = np.insert(terms, ends, meaning)
        return [
            as_evidence(lambda at: features[at] if at >= 0 else _EMBEDDING_FEATURE, shares)
            for shares in largest_shares(owners, columns, terms, len(pairs))
        ]

    def _terms(
        self, scores: SvmScores, stories: Integers, topics: Integers, slopes: Floats
    ) -> tuple[Integers, Integers, Floats]:
        """Each term's pair, column and size. A word's as lead and headline go to its lemma's."""
        vectors = scores.vectors
        pairs, places = entries(vectors.indptr, stories)
        columns, each_topic = vectors.indices[places], topics[pairs]
        weights = slopes[0][pairs] * self.machines.by_topic.at(columns, each_topic)
        weights /= scores.lengths[stories, topics][pairs]
        weights += slopes[1][pairs] * self._profiles.at(columns, each_topic)
        named = (slopes[-1] * scores.names[stories, topics])[pairs]
        named *= self.names.shares(columns, each_topic, pairs)
        rows, owners = pairs * vectors.shape[1], self.vectorizer.owners[columns]
        shown_at, (moved,) = np.arange(len(columns)), (owners != columns).nonzero()
        shown_at[moved] = (rows + columns).searchsorted(rows[moved] + owners[moved])
        terms = np.bincount(shown_at, vectors.data[places] * weights + named, len(columns))
        return pairs, columns, np.asarray(terms, float)

    @cached_property
    def _profiles(self) -> TopicWeights:
        return TopicWeights(self.profiles)

    @cached_property
    def _gains(self) -> Floats:
        return self.combiner.gains()

    def to_parts(self) -> dict[str, Any]:
        return {
            "constants": self.constants.to_record(),
            **self.vectorizer.to_parts(),
            **self.machines.to_parts(),
            **sparse_to_parts("profiles", self.profiles),
            **self.names.to_parts(),
            **(self.embeddings.to_parts() if self.embeddings else {}),
            **self.combiner.to_parts(),
        }

    @classmethod
    def from_parts(cls, config: SvmConfig, parts: Mapping[str, Any]) -> "SvmClassifier":
        constants = SvmConstants.model_validate(parts["constants"])
        machines = RelevanceMachines.from_parts(parts)
        return cls(
            config,
            constants,
            Vectorizer.from_parts(parts, constants),
            machines,
            sparse_from_parts("profiles", parts, len(machines.intercepts)),
            TopicNames.from_parts(parts, len(machines.intercepts)),
            EmbeddingModel.from_parts(config.encoder or "", constants, parts)
            if "embeddings/weights" in parts
            else None,
            Combiner.from_parts(parts, config.always),
        )
