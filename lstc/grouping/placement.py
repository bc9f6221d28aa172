"""Where a story belongs among the recent ones, and how many of those there are by default."""

from typing import NamedTuple

DAYS, MAX_STORIES = 7, 1_000_000


class Placement(NamedTuple):
    storyline: int | None = None
    """None if the story starts one, whose id is then the story's own number."""
    original: int | None = None
    """The first of the story's family of copies that is still in the window."""


def after_new_version(earlier: Placement, found: Placement) -> Placement:
    """A story keeps its storyline. It may stop being a copy, but never becomes another's."""
    return earlier if found.original == earlier.original else Placement(earlier.storyline)
