"""Term selection (section 2): keep the features that say most about the topics."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from lstc.classifiers.profile.config import Selection
from lstc.util.arrays import Flags, Floats, Sparse


def select(counts: Sparse, labels: Flags, criterion: Selection, keep: int) -> Sparse:
    """The counts of the best features alone. The others' columns stay, empty."""
    best = np.argsort(-merits(counts, labels, criterion), kind="stable")[:keep]
    selected = counts.copy()
    selected.data *= np.isin(selected.indices, best)
    selected.eliminate_zeros()
    return selected


def merits(counts: Sparse, labels: Flags, criterion: Selection) -> Floats:
    present = counts.sign()
    if criterion == "df":
        return np.asarray(present.sum(axis=0), float)
    merit = np.zeros(counts.shape[1])
    for observed, expected in _contingency_tables(present, labels):
        expected = np.maximum(expected, 1e-300)  # Where it is 0, so is what was observed.
        if criterion == "chi2":  # Pearson's statistic, for the topic that the feature best tells.
            merit = np.maximum(merit, ((observed - expected) ** 2 / expected).sum(axis=(0, 1)))
        else:  # Mutual information in nats, summed, since a story may have several topics.
            merit += xlogy(observed, observed / expected).sum(axis=(0, 1)) / len(labels)
    return merit


def _contingency_tables(present: Sparse, labels: Flags) -> Iterator[tuple[Floats, Floats]]:
    """For each topic: stories in it or not, by with the feature or not, by feature."""
    stories, frequencies = len(labels), present.sum(axis=0)
    for members in labels.T:
        inside, size = present[members].sum(axis=0), members.sum()
        outside = frequencies - inside
        observed = np.array([[inside, size - inside], [outside, stories - size - outside]])
        yield observed, observed.sum(axis=1, keepdims=True) * observed.sum(axis=0) / stories
