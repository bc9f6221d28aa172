"""The method `svm`, once trained: SVMs, profiles and perhaps an encoder's view, blended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.analysis import Analysis
from lstc.learning.arrays import Flags, Floats, Sparse, sparse_from_parts, sparse_to_parts
from lstc.learning.blend import Blend
from lstc.learning.meaning import Meaning
from lstc.learning.relevance import RelevanceMachines
from lstc.learning.scores import Scores, largest_shares, weights_of
from lstc.learning.spaces import Spaces, features_in
from lstc.learning.verdict import lead
from lstc.recipe import SvmRecipe
from lstc.result import Evidence

PROFILES = 1  # The views are the SVMs', the profiles' and the encoder's.


@dataclass(frozen=True)
class Decision:
    threshold: float | None
    """Of log-odds. None where every training story has one topic: then the top score wins."""
    least_familiar: float
    """A story whose best profile scores less than this is unlike the training stories."""

    def margins(self, log_odds: Floats, profiles: Floats) -> Floats:
        margins = lead(log_odds) if self.threshold is None else log_odds - self.threshold
        return np.where(self.is_strange(log_odds, profiles)[:, None], -np.inf, margins)

    def is_strange(self, log_odds: Floats, profiles: Floats) -> Flags:
        """An unfamiliar story keeps a topic only if that is far likelier than not."""
        is_unsure = log_odds.max(axis=1) < 1
        return np.asarray((profiles.max(axis=1) <= self.least_familiar) & is_unsure)


@dataclass(frozen=True)
class Blended(Scores):
    lengths: Floats
    meant: Floats
    """What the encoder's vector adds to each topic's score in that view."""


@dataclass(frozen=True)
class LinearClassifier:
    recipe: SvmRecipe
    spaces: Spaces
    machines: RelevanceMachines
    profiles: Sparse
    meaning: Meaning | None
    blend: Blend
    decision: Decision

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        vectors = self.spaces.vectors(list(map(features_in, analyses)))
        lengths = self.machines.lengths(vectors)
        views = [self.machines.decisions(vectors, lengths), (vectors @ self.profiles).toarray()]
        meant = np.zeros_like(lengths)
        if self.meaning:
            views.append(self.meaning.scores(self.meaning.embed(analyses)))
            meant = views[-1] - self.meaning.intercepts
        log_odds = self.blend.log_odds(views)
        margins = self.decision.margins(log_odds, views[PROFILES])
        margins[(np.diff(vectors.indptr) == 0) & ~meant.any(axis=1)] = -np.inf  # Nothing was read.
        return Blended(margins, expit(log_odds), vectors, lengths, meant)

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        """Each feature's exact term in the topic's log-odds. A word's spaces are added up."""
        assert isinstance(scores, Blended)
        columns, values = scores.row(story)
        machines, profiles, *meaning = self.blend.gains(topic)
        weights = machines * weights_of(self.machines.weights, columns, topic)
        weights /= scores.lengths[story, topic]
        weights += profiles * weights_of(self.profiles, columns, topic)
        terms = {"meaning:the sense of the opening": sum(meaning) * scores.meant[story, topic]}
        for column, term in zip(columns.tolist(), (values * weights).tolist(), strict=True):
            kind, _, text = (feature := self.spaces.vocabulary.features[column]).partition(":")
            key = f"lemma:{text}" if kind in ("lead", "headline") else feature
            terms[key] = terms.get(key, 0) + term
        return largest_shares(list(terms), np.array([*terms.values()]))

    def to_parts(self) -> dict[str, Any]:
        return {
            **self.spaces.to_parts(),
            **self.machines.to_parts(),
            **sparse_to_parts("profiles", self.profiles),
            **(self.meaning.to_parts() if self.meaning else {}),
            **self.blend.to_parts(),
            "threshold": self.decision.threshold,
            "least_familiar": self.decision.least_familiar,
        }

    @classmethod
    def from_parts(
        cls, settings: Mapping[str, Any], parts: Mapping[str, Any]
    ) -> "LinearClassifier":
        recipe, machines = SvmRecipe.model_validate(settings), RelevanceMachines.from_parts(parts)
        return cls(
            recipe,
            Spaces.from_parts(parts),
            machines,
            sparse_from_parts("profiles", parts, len(machines.intercepts)),
            Meaning.from_parts(recipe.encoder or "", parts) if "meaning/weights" in parts else None,
            Blend.from_parts(parts),
            Decision(parts["threshold"], parts["least_familiar"]),
        )
