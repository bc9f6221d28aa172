"""An index from hashes to the last few stories that had each, at a constant cost."""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint32]

_DEPTH = 8
_FIRST_BUCKETS, _MOST_BUCKETS = 1 << 18, 1 << 22
_SERIAL_BITS = 24
_SERIAL_MASK = (1 << _SERIAL_BITS) - 1

REACH = 1 << _SERIAL_BITS
"""How many serial numbers back a story can be found."""


class Postings:
    """A key's low bits choose a bucket. Each slot has its top byte, and a story's serial number.

    Nothing is deleted, and two keys may be confused, so the caller checks what it is given.
    """

    def __init__(self) -> None:
        self._slots = np.zeros((_FIRST_BUCKETS, _DEPTH), np.uint32)
        self._latest = 0

    def add(self, keys: Keys, serial: int) -> None:
        """Serial numbers rise from 1."""
        buckets = (keys & len(self._slots) - 1).astype(np.intp)
        rows = self._slots.take(buckets, axis=0)
        rows[:, 1:] = rows[:, :-1]
        rows[:, 0] = keys >> _SERIAL_BITS << _SERIAL_BITS | serial & _SERIAL_MASK
        self._slots[buckets] = rows
        self._latest = serial

    def find(self, keys: Keys) -> tuple[NDArray[np.intp], list[int]]:
        """For each posting: which of the keys it is under, and the story's serial number."""
        rows = self._slots.take(keys & len(self._slots) - 1, axis=0)
        found = ((rows ^ keys[:, None]) <= _SERIAL_MASK) & (rows != 0)
        ages = (self._latest - rows[found].astype(np.int64)) & _SERIAL_MASK
        return found.nonzero()[0], (self._latest - ages).tolist()

    def make_room(self, distinct_keys: int) -> None:
        if distinct_keys > 2 * len(self._slots) and len(self._slots) < _MOST_BUCKETS:
            # Each key's new bucket starts as a copy of its old one, so nothing is hashed again.
            self._slots = np.tile(self._slots, (4, 1))
