"""The view of a story that a sentence encoder gives: a linear model over its vector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lstc.analysis import Analysis
from lstc.learning.arrays import Flags, Floats
from lstc.linguistics.encoder import opening, shared_encoder

_RIDGE = 1.0


@dataclass(frozen=True)
class Meaning:
    encoder: str
    weights: Floats
    """Dimensions by topics."""
    intercepts: Floats

    @classmethod
    def fit(cls, encoder: str, embeddings: Floats, labels: Flags) -> "Meaning":
        """Each topic is scaled so that its examples score alike, however few they are."""
        from sklearn.linear_model import Ridge

        ridge = Ridge(alpha=_RIDGE).fit(embeddings, labels)
        weights = ridge.coef_.reshape(labels.shape[1], -1).T
        own = ((embeddings @ weights + ridge.intercept_) * labels).sum(axis=0) / np.maximum(
            labels.sum(axis=0), 1
        )
        scale = 1 / np.sqrt(np.maximum(own, 0.01))
        return cls(encoder, weights * scale, ridge.intercept_ * scale)

    def embed(self, analyses: Sequence[Analysis]) -> Floats:
        return shared_encoder(self.encoder).encode(list(map(opening, analyses)), len(self.weights))

    def scores(self, embeddings: Floats) -> Floats:
        # Row by row: a matrix product rounds differently for each size of batch.
        products = np.reshape(
            [row @ self.weights for row in embeddings], (-1, self.weights.shape[1])
        )
        return np.asarray(products + self.intercepts)

    def to_parts(self) -> dict[str, Any]:
        return {"meaning/weights": self.weights, "meaning/intercepts": self.intercepts}

    @classmethod
    def from_parts(cls, encoder: str, parts: Mapping[str, Any]) -> "Meaning":
        return cls(encoder, parts["meaning/weights"], parts["meaning/intercepts"])
