"""Rule out, at little cost, most of the stories that share an anchor with another by chance."""

import math

import numpy as np
from numpy.typing import NDArray

from lstc.grouping.copies import LEAST_KEPT, SKETCH_BITS
from lstc.grouping.postings import Found
from lstc.grouping.ring import new_ring, with_room
from lstc.util.compiled import compiled

_WORDS = SKETCH_BITS // 64
# Less than a copy must keep: the story that is found may itself be a copy, with text added.
_LEAST_SHARED = 0.8 * LEAST_KEPT
_Ring = NDArray[np.uint64]


class Sketches:
    """Those of the recent stories."""

    def __init__(self) -> None:
        self._ring = new_ring(np.dtype((np.uint64, _WORDS)))

    def add(self, serial: int, sketch: bytes, span: int) -> None:
        self._ring = with_room(self._ring, span)
        _put(self._ring, serial, sketch)

    def alike(self, sketch: bytes, postings: Found) -> list[int]:
        """The postings' serial numbers, where this sketch has a fair share of that story's."""
        serials: list[int] = _alike(self._ring, sketch, postings).tolist()
        return serials


@compiled
def _put(ring: _Ring, serial: int, sketch: bytes) -> None:
    for at, word in enumerate(np.frombuffer(sketch, np.uint64)):
        ring[serial & len(ring) - 1, at] = word


@compiled
def _alike(ring: _Ring, sketch: bytes, postings: Found) -> Found:
    ours, kept, count = np.frombuffer(sketch, np.uint64), np.empty(len(postings), np.int64), 0
    for serial in postings[:, 1]:
        own = other = either = 0
        for at, theirs in enumerate(ring[serial & len(ring) - 1]):
            own += _ones(ours[at])
            other += _ones(theirs)
            either += _ones(ours[at] | theirs)
        kept[count] = serial
        count += _items(own) + _items(other) - _items(either) >= _LEAST_SHARED * _items(other)
    return kept[:count]


@compiled
def _ones(word: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@compiled
def _items(ones: int) -> float:
    """In proportion to how many distinct items it takes to set so many bits at random."""
    return -math.log(1 - ones / (SKETCH_BITS + 1))
