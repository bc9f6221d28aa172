"""The recent stories' signatures, and where a new story belongs among them."""

from typing import NamedTuple

import numpy as np

from lstc.data.signature import Signature


class Placement(NamedTuple):
    storyline: int | None = None
    """None if the story starts one, whose id is then the story's own number."""
    original: int | None = None


class Window:
    def __init__(self, days: float = 7, max_stories: int = 1_000_000) -> None:
        self._seconds, self._max_stories = days * 86_400, max_stories
        self._stories: dict[int, tuple[float, int, set[int], set[int]]] = {}

    def __len__(self) -> int:
        return len(self._stories)

    def place(self, signature: Signature, now: float, exclude: int | None = None) -> Placement:
        """`now` is in seconds. `exclude` is the story's own number, if this is a new version."""
        terms, shingles = _set(signature.terms), _set(signature.shingles)
        best, nearest = 0.2, None
        for number, (time, storyline, their_terms, theirs) in self._stories.items():
            if number != exclude and time > now - self._seconds:
                if len(shingles & theirs) > 0.7 * len(shingles):
                    return Placement(storyline, number)
                if (share := len(terms & their_terms) / (len(terms | their_terms) or 1)) > best:
                    best, nearest = share, storyline
        return Placement(nearest)

    def add(self, number: int, signature: Signature, now: float, placement: Placement) -> None:
        storyline = number if placement.storyline is None else placement.storyline
        self._stories[number] = now, storyline, _set(signature.terms), _set(signature.shingles)
        if len(self._stories) > self._max_stories:
            self.remove(next(iter(self._stories)))

    def remove(self, number: int) -> None:
        self._stories.pop(number, None)


def _set(hashes: bytes) -> set[int]:
    return set(np.frombuffer(hashes, "<u4").tolist())
