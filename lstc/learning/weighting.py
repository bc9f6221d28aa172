"""From feature counts to story vectors and topic profiles (section 3.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from lstc.learning.arrays import Flags, Floats, Sparse

BETA, GAMMA = 16, 4


@dataclass(frozen=True)
class Profiles:
    feature_weights: Floats
    matrix: Sparse
    """ω_t^i: features by topics."""

    def vectors(self, counts: Sparse) -> Sparse:
        return _story_vectors(counts, self.feature_weights)

    def similarities(self, counts: Sparse) -> Floats:
        """s_hi: stories by topics."""
        scores: Floats = (self.vectors(counts) @ self.matrix).toarray()
        return scores


def rocchio(counts: Sparse, labels: Flags) -> Profiles:
    """Section 3.2.2: a topic's mean story, less a share of the mean of all the others."""
    idf = _log_ratio(counts.shape[0], (counts > 0).sum(axis=0))
    vectors = _story_vectors(counts, idf)
    members = labels.sum(axis=0)
    others = len(labels) - members
    # A feature that no member has would come out negative, so the sums stay sparse.
    inside = (vectors.T @ Sparse(labels.astype(float))).tocoo()
    feature, topic = inside.coords
    outside = vectors.sum(axis=0)[feature] - inside.data
    weights = BETA * inside.data / members[topic] - GAMMA * outside / np.maximum(others[topic], 1)
    matrix = Sparse((np.maximum(0, weights), (feature, topic)), shape=inside.shape)
    matrix.eliminate_zeros()
    return Profiles(idf, matrix)


def _story_vectors(counts: Sparse, feature_weights: Floats) -> Sparse:
    vectors = counts.copy()
    vectors.data = (np.log(vectors.data) + 1) * feature_weights[vectors.indices]
    return _unit_rows(vectors)


def _unit_rows(matrix: Sparse) -> Sparse:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return Sparse(diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix)


def _log_ratio(total: float, occurrences: Floats) -> Floats:
    """log(total / occurrences), and 0 for a feature that training never saw."""
    return np.log(np.where(occurrences > 0, total / np.maximum(occurrences, 1), 1))
