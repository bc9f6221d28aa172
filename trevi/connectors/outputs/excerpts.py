"""The passage of a story that shows why a query matches it."""

import itertools
from dataclasses import dataclass

from lstc.data.result import Part, Result

_EXCERPT, _BEFORE_A_MATCH = 300, 40  # Characters.


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    topics: tuple[int, ...]
    """The places, in the story's list, of those that it earned."""
    is_matched: bool = False


def excerpt(result: Result, part: Part) -> list[Run]:
    """For a list: the start of the title, or of the body from just before its first match."""
    text, places = getattr(result, part), matched_places(result, part)
    start = places[0][0] - _BEFORE_A_MATCH if places and part == "body" else 0
    start = max(start, text.find(" ", start, places[0][0]) + 1) if start > 0 else 0
    end = min(start + _EXCERPT, len(text))
    edges = [start, *(at for place in places for at in place if at < end), end]
    return [Run("…", ())] * (start > 0) + [
        Run(text[first:last], (), is_matched=number % 2 == 1)
        for number, (first, last) in enumerate(itertools.pairwise(edges))
    ]


def matched_places(result: Result, part: Part) -> list[tuple[int, int]]:
    """The starts and ends of its matches, in order, with those that overlap joined."""
    places: list[tuple[int, int]] = []
    for start, end in sorted((it.start, it.end) for it in result.matched or () if it.field == part):
        if places and start <= places[-1][1]:
            start, earlier_end = places.pop()
            end = max(end, earlier_end)
        places.append((start, end))
    return places
