"""Evidence for a topic: the features that add most to its score."""

from collections.abc import Callable

import numpy as np

from lstc.classifiers.interface import Pairs
from lstc.classifiers.vocabulary import Vocabulary
from lstc.data.result import Evidence
from lstc.util.arrays import Floats, Integers, Sparse, entries

_EVIDENCE_SHOWN = 5

Shares = list[tuple[int, float]]
"""The columns of the largest terms, best first, each with its share of the positive terms."""


def linear_evidence(
    vectors: Sparse, weights: Sparse, vocabulary: Vocabulary, pairs: Pairs
) -> list[list[Evidence]]:
    """The largest terms of each story's dot product with its topic's weights."""
    feature = vocabulary.features.__getitem__
    return [as_evidence(feature, it) for it in largest_products(vectors, weights, pairs)]


def largest_products(vectors: Sparse, weights: Sparse, pairs: Pairs) -> list[Shares]:
    stories, topics = np.array(pairs, np.int64).reshape(-1, 2).T
    owners, places = entries(vectors.indptr, stories)
    columns = vectors.indices[places]
    terms = vectors.data[places] * weights_at(weights, columns, topics[owners])
    return largest_shares(owners, columns, terms, len(pairs))


def largest_terms(feature: Callable[[int], str], terms: Floats) -> list[Evidence]:
    """Evidence from the terms of one sum."""
    owners, columns = np.zeros(len(terms), np.int64), np.arange(len(terms))
    return as_evidence(feature, largest_shares(owners, columns, terms, 1)[0])


def largest_shares(owners: Integers, columns: Integers, terms: Floats, sums: int) -> list[Shares]:
    """Of several sums at once. `owners` numbers each term's sum, in rising order."""
    found: list[Shares] = [[] for _ in range(sums)]
    (positive,) = (terms > 0).nonzero()
    if not len(positive):
        return found
    owners, columns, terms = owners[positive], columns[positive], terms[positive].astype(float)
    lengths, left, rounds = np.bincount(owners), terms.copy(), []
    lengths = lengths[lengths > 0]
    starts = lengths.cumsum() - lengths
    # Each round takes every sum's largest term, or the first of a tie. Sorting would be slower.
    for rank in range(_EVIDENCE_SHOWN):
        (tops,) = (left == np.maximum.reduceat(left, starts).repeat(lengths)).nonzero()
        rounds.append(tops[tops.searchsorted(starts[lengths > rank])])
        left[rounds[-1]] = 0
    shown = np.concatenate(rounds)
    shares = (terms[shown] / np.bincount(owners, terms)[owners[shown]]).round(4)
    rows = owners[shown].tolist(), columns[shown].tolist(), shares.tolist()
    for owner, column, share in zip(*rows, strict=True):
        found[owner].append((column, share))
    return found


def as_evidence(feature: Callable[[int], str], shares: Shares) -> list[Evidence]:
    """`feature` gives the name of a column, as "kind:text"."""
    evidence = []
    for column, share in shares:
        kind, _, text = feature(column).partition(":")
        evidence.append(Evidence(kind=kind, text=text, weight=share))
    return evidence


def weights_at(weights: Sparse, columns: Integers, topics: Integers) -> Floats:
    return np.asarray(weights[columns, topics] if len(columns) else [], float)
