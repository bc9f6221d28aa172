"""Novelty detection: a story that is unlike all the training stories gets no topic."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lstc.classifiers.svm.stacking import BaseScores
from lstc.util.arrays import Flags, Floats

# As shares of a typical held-out story's best profile, and of its cosine with the nearest example.
_UNFAMILIAR = (1 / 3, 1 / 2)


@dataclass(frozen=True)
class NoveltyDetector:
    least_familiar: Floats
    telling: Flags
    """The topics that some training story lacks. A root that all of them have tells nothing."""

    @classmethod
    def fit(cls, held_out: BaseScores, labels: Flags) -> "NoveltyDetector":
        telling = np.ravel(~labels.all(axis=0))
        typical = np.median(_familiarity(held_out, telling), axis=0)
        return cls(typical * _UNFAMILIAR[: len(typical)], telling)

    def rejects(self, scores: BaseScores, log_odds: Floats, sure: float) -> Flags:
        """Flag stories with no known feature, and novel ones with all log-odds below `sure`."""
        familiarity = _familiarity(scores, self.telling)
        is_unsure = log_odds[:, self.telling].max(axis=1) < sure
        is_novel = (familiarity <= self.least_familiar).all(axis=1)
        return np.asarray((is_novel & is_unsure) | ~familiarity.any(axis=1))

    def to_parts(self) -> dict[str, Any]:
        return {"least_familiar": self.least_familiar, "telling": self.telling}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "NoveltyDetector":
        return cls(parts["least_familiar"], parts["telling"])


def _familiarity(scores: BaseScores, telling: Flags) -> Floats:
    """For each story: its best profile's score and, with embeddings, its nearest example's."""
    nearest = [scores.embeddings.nearest] if scores.embeddings else []
    return np.column_stack([scores.profiles[:, telling].max(axis=1), *nearest])
