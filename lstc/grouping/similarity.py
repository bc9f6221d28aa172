"""Weigh terms by their rarity, and measure how well a story fits a storyline."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstc.data.signature import HEADLINE_NAME, WEIGHT

CANDIDATES = 3
"""How many storylines are measured. Their number must fit in the two bits above a term."""
RECENT_STORIES = 32
"""How many of a storyline's stories make its centroid."""

_COUNTERS = 1 << 20
_TERM_MASK = (1 << 30) - 1
_WHOLE = 256
_IMAGINED_STORYLINES = 20
_COSINE_A_ROOT_TERM, _HIGHEST_COSINE = 0.063, 0.35
_SIZE_EXPONENT = 0.1
_NAMES_EXPECTED, _SLIGHT_NAMES = 0.5, 0.02


class Vector(NamedTuple):
    """A story's terms, weightiest first, with weights of length 1."""

    ids: NDArray[np.uint32]
    weights: NDArray[np.float64]
    names: NDArray[np.float64]
    """The squared weights of the headline's names, and 0 for other terms."""


class Frequencies:
    """About how many storylines use each term.

    A storyline's nth story counts 1/n, or the words of a big event would come to look common.
    """

    def __init__(self) -> None:
        self._counts = np.zeros(_COUNTERS, np.int32)
        self._total = 0

    def count(self, ids: NDArray[np.uint32], rank: int, sign: int = 1) -> None:
        """With a sign of -1, this undoes the same call."""
        share = sign * max(1, _WHOLE // rank)
        self._counts[(ids & _COUNTERS - 1).astype(np.intp)] += share
        self._total += share

    def rarity(self, ids: NDArray[np.uint32]) -> NDArray[np.float64]:
        """In an empty window, all terms are equally rare."""
        counts = self._counts.take(ids & _COUNTERS - 1) + _WHOLE / 2
        return np.log((self._total + _IMAGINED_STORYLINES * _WHOLE) / counts)

    def vector(self, terms: bytes) -> Vector:
        packed = np.frombuffer(terms, "<u4")
        ids = packed >> 8
        weights = (packed & WEIGHT) * self.rarity(ids)
        order = (-weights).argsort(kind="stable")
        weights = weights[order] / (math.sqrt(weights @ weights) or 1)
        return Vector(ids[order], weights, weights * weights * (packed[order] & HEADLINE_NAME != 0))


def term_ids(terms: bytes) -> NDArray[np.uint32]:
    ids: NDArray[np.uint32] = np.frombuffer(terms, "<u4") >> 8
    return ids


def fits(
    story: Vector, storylines: Sequence[Sequence[bytes]], frequencies: Frequencies
) -> list[float]:
    """For each storyline, given as its stories' terms: the cosine over the cosine that it needs."""
    joined = [b"".join(stories) for stories in storylines]
    sizes = [len(terms) // 4 for terms in joined]
    marks = np.arange(len(joined), dtype=np.uint32)
    # One sort brings together each storyline's uses of each term.
    packed = np.frombuffer(b"".join(joined), "<u4") & _TERM_MASK | (marks << 30).repeat(sizes)
    packed.sort()
    keys = packed >> 8
    edges = np.concatenate([[True], keys[1:] != keys[:-1], [True]]).nonzero()[0]
    starts = edges[:-1]
    keys = keys[starts]
    centroids = np.add.reduceat(packed & WEIGHT, starts) * frequencies.rarity(keys)
    lengths = np.sqrt(np.bincount(keys >> 22, centroids * centroids))

    wanted = (marks << 22)[:, None] | story.ids
    at = keys[:-1].searchsorted(wanted)
    is_shared = keys[at] == wanted
    cosines = (centroids[at] * is_shared) @ story.weights / np.maximum(lengths, 1e-9)
    # Notices from one template have much in common, but not the names in their headlines.
    named = (is_shared @ story.names + _SLIGHT_NAMES) / (story.names.sum() + _SLIGHT_NAMES)
    cosines *= np.minimum(1, named / _NAMES_EXPECTED)
    uses = ((edges[at + 1] - edges[at]) * is_shared).sum(axis=1)
    # One word in common with one story is chance.
    return [
        cosine / _needed(len(story.ids), size / len(stories), len(stories)) if used > 1 else 0.0
        for cosine, used, size, stories in zip(
            cosines.tolist(), uses.tolist(), sizes, storylines, strict=True
        )
    ]


def _needed(own_terms: float, their_terms: float, stories: int) -> float:
    """Short reports of one event share fewer of their words, and a big storyline is broader."""
    own, theirs = (
        min(_HIGHEST_COSINE, _COSINE_A_ROOT_TERM * math.sqrt(terms))
        for terms in (own_terms, their_terms)
    )
    return (own + theirs) / 2 / math.pow(stories, _SIZE_EXPONENT)
