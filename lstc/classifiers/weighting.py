"""From feature counts to story vectors and topic profiles (LSTC, section 3.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from lstc.util.arrays import Flags, Floats, Sparse

BETA, GAMMA = 16, 4


@dataclass(frozen=True)
class Profiles:
    feature_weights: Floats
    matrix: Sparse
    """ω_t^i: features by topics."""
    damped: bool
    """Whether a count f is taken as 1 + log f."""

    def vectors(self, counts: Sparse) -> Sparse:
        return story_vectors(counts, self.feature_weights, self.damped)

    def similarities(self, counts: Sparse) -> Floats:
        """s_hi: stories by topics."""
        scores: Floats = (self.vectors(counts) @ self.matrix).toarray()
        return scores


def smart(counts: Sparse, labels: Flags) -> Profiles:
    """The classical tf × IDF, with profiles and cosines as for IWF (section 4.1)."""
    return _summed_profiles(counts, labels, idf(counts))


def iwf(counts: Sparse, labels: Flags) -> Profiles:
    """Section 3.2.1: tf × IWF², where IWF = log(N / F_t) counts words and not stories."""
    return _summed_profiles(counts, labels, _log_ratio(counts.sum(), counts.sum(axis=0)) ** 2)


def rocchio(counts: Sparse, labels: Flags) -> Profiles:
    """Section 3.2.2: a topic's mean story, less a share of the mean of all the others."""
    rarity = idf(counts)
    matrix = rocchio_matrix(story_vectors(counts, rarity, damped=True), labels)
    return Profiles(rarity, matrix, damped=True)


def rocchio_matrix(vectors: Sparse, labels: Flags) -> Sparse:
    members = labels.sum(axis=0)
    others = len(labels) - members
    # A feature that no member has would come out negative, so the sums stay sparse.
    inside = (vectors.T @ Sparse(labels.astype(float))).tocoo()
    feature, topic = inside.coords
    outside = vectors.sum(axis=0)[feature] - inside.data
    weights = BETA * inside.data / members[topic] - GAMMA * outside / np.maximum(others[topic], 1)
    matrix = Sparse((np.maximum(0, weights), (feature, topic)), shape=inside.shape)
    matrix.eliminate_zeros()
    return matrix


def _summed_profiles(counts: Sparse, labels: Flags, feature_weights: Floats) -> Profiles:
    """Both sides have unit length, so that their product is the cosine of equation 1."""
    sums = Sparse(labels.T.astype(float)) @ counts
    profiles = story_vectors(sums, feature_weights, damped=False)
    return Profiles(feature_weights, Sparse(profiles.T), damped=False)


def story_vectors(counts: Sparse, feature_weights: Floats, damped: bool) -> Sparse:
    vectors = counts.copy()
    frequencies = np.log(vectors.data) + 1 if damped else vectors.data
    vectors.data = frequencies * feature_weights[vectors.indices]
    return unit_rows(vectors)


def unit_rows(matrix: Sparse) -> Sparse:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return Sparse(diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix)


def idf(counts: Sparse) -> Floats:
    return _log_ratio(
        counts.shape[0], np.bincount(counts.indices, minlength=counts.shape[1]).astype(float)
    )


def _log_ratio(total: float, occurrences: Floats) -> Floats:
    """log(total / occurrences), and 0 for a feature that training never saw."""
    return np.log(np.where(occurrences > 0, total / np.maximum(occurrences, 1), 1))
