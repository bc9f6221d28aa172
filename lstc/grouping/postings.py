"""An index from hashes to the last few stories that had each, at a constant cost."""

import numpy as np
from numpy.typing import NDArray

from lstc.util.compiled import compiled

Found = NDArray[np.int64]
_Slots = NDArray[np.uint32]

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

    def add(self, keys: bytes, serial: int) -> None:
        """Keys are 32 bits each. Serial numbers rise from 1."""
        _add(self._slots, keys, serial)
        self._latest = serial

    def find(self, keys: bytes) -> Found:
        """A row for each posting: which of the keys it is under, and the story's serial number."""
        return _find(self._slots, keys, self._latest)

    def make_room(self, distinct_keys: int) -> None:
        if distinct_keys > 2 * len(self._slots) and len(self._slots) < _MOST_BUCKETS:
            # Each key's new bucket starts as a copy of its old one, so nothing is hashed again.
            self._slots = np.tile(self._slots, (4, 1))


@compiled
def _add(slots: _Slots, keys: bytes, serial: int) -> None:
    for key in np.frombuffer(keys, np.uint32):
        bucket = key & len(slots) - 1
        for at in range(_DEPTH - 1, 0, -1):
            slots[bucket, at] = slots[bucket, at - 1]
        slots[bucket, 0] = key & ~_SERIAL_MASK | serial & _SERIAL_MASK


@compiled
def _find(slots: _Slots, keys: bytes, latest: int) -> Found:
    found, count = np.empty((len(keys) // 4 * _DEPTH, 2), np.int64), 0
    for which, key in enumerate(np.frombuffer(keys, np.uint32)):
        for at in range(_DEPTH):
            slot = slots[key & len(slots) - 1, at]
            found[count, 0], found[count, 1] = which, latest - (latest - slot & _SERIAL_MASK)
            # With no branch, the buckets are fetched from memory side by side.
            count += (slot != 0) & (slot ^ key <= _SERIAL_MASK)
    return found[:count]
