"""Ridge regression and a nearest-neighbours vote on sentence embeddings."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from lstc.classifiers.svm.config import SvmConstants
from lstc.data.analysis import Analysis
from lstc.linguistics.encoder import shared_encoder
from lstc.util.arrays import Flags, Floats, Sparse, sparse_from_parts, sparse_to_parts

MAX_VOTERS = 20_000  # The last ones. This keeps training linear, and scoring quick.


class EmbeddingScores(NamedTuple):
    linear: Floats
    votes: Floats
    nearest: Floats
    """Each story's cosine with the example that is most like it."""


@dataclass(frozen=True)
class EmbeddingModel:
    encoder: str
    constants: SvmConstants
    weights: Floats
    """Dimensions by topics."""
    intercepts: Floats
    voters: NDArray[np.float16]
    ballots: Sparse
    """Voters by topics."""

    @classmethod
    def fit(
        cls, encoder: str, constants: SvmConstants, embeddings: Floats, labels: Flags
    ) -> "EmbeddingModel":
        from sklearn.linear_model import Ridge

        ridge = Ridge(alpha=1).fit(embeddings, labels)
        weights = ridge.coef_.reshape(labels.shape[1], -1).T
        own = ((embeddings @ weights + ridge.intercept_) * labels).sum(axis=0)
        # Least squares gives a rare topic's examples small scores; this makes up part of that.
        scale = 1 / np.sqrt(np.maximum(own / np.maximum(labels.sum(axis=0), 1), 0.01))
        voters, ballots = embeddings[-MAX_VOTERS:].astype(np.float16), Sparse(labels[-MAX_VOTERS:])
        return cls(encoder, constants, weights * scale, ridge.intercept_ * scale, voters, ballots)

    def embed(self, analyses: Sequence[Analysis]) -> Floats:
        encoder = shared_encoder(self.encoder, self.constants.encoder_tokens)
        return encoder.encode(list(map(encoder.opening, analyses)), len(self.weights))

    def scores(self, embeddings: Floats) -> EmbeddingScores:
        """Score one story at a time, as a matrix product's rounding depends on the batch size."""
        linear, votes = np.zeros((2, len(embeddings), len(self.intercepts)))
        nearest = np.zeros(len(embeddings))
        for story, embedding in enumerate(embeddings):
            cosines = self._voters @ embedding.astype(np.float32)
            linear[story] = embedding @ self.weights + self.intercepts
            votes[story] = self._tally @ softmax(self.constants.vote_sharpness * cosines)
            nearest[story] = cosines.max()
        return EmbeddingScores(linear, votes, nearest)

    @functools.cached_property
    def _voters(self) -> NDArray[np.float32]:
        return self.voters.astype(np.float32)

    @functools.cached_property
    def _tally(self) -> Sparse:
        return Sparse(self.ballots.T, dtype=float)

    def to_parts(self) -> dict[str, Any]:
        own = {f"embeddings/{name}": getattr(self, name) for name in _ARRAYS}
        return own | sparse_to_parts("embeddings/ballots", self.ballots)

    @classmethod
    def from_parts(
        cls, encoder: str, constants: SvmConstants, parts: Mapping[str, Any]
    ) -> "EmbeddingModel":
        weights, intercepts, voters = (parts[f"embeddings/{name}"] for name in _ARRAYS)
        ballots = sparse_from_parts("embeddings/ballots", parts, len(intercepts))
        return cls(encoder, constants, weights, intercepts, voters, ballots)


_ARRAYS = ("weights", "intercepts", "voters")
