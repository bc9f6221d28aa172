"""A row for each recent story, which compiled loops find by the story's serial number."""

import numpy as np

_FIRST_SIZE = 1 << 10


def new_ring(row: np.dtype) -> np.ndarray:
    """Its size is a power of two, and a story's row is `serial & len(ring) - 1`."""
    return np.zeros(_FIRST_SIZE, row)


def with_room(ring: np.ndarray, span: int) -> np.ndarray:
    """For so many serial numbers in a row. When it doubles, each is in both its possible places."""
    return ring if span <= len(ring) else np.concatenate([ring, ring])
