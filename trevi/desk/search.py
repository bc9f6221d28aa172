"""What a search asks for, and whether a story is one of its results. No I/O."""

import math
from dataclasses import dataclass

from lstc.data.result import Result
from lstc.query import EVERYTHING, Query, StoryDocument, matched
from trevi.protocol.delivery import Skip


@dataclass(frozen=True, slots=True)
class Search:
    """A story must meet all of these."""

    query: Query = EVERYTHING
    """Asked of its latest version."""
    filter: Query = EVERYTHING
    """Asked of each version's tags: as on the wire, a correction or a kill stays in the list."""
    words: str = ""
    """Words and "phrases" with any English ending, which the full-text tables alone look for."""
    since: float = -math.inf
    until: float = math.inf
    """In Unix time, and not included."""
    is_feed: bool = False
    """A feed also has the kills and corrections of what matched, as far as their tags can tell."""
    skip: Skip | None = None
    """Of each story's copies, or of each storyline, only the first that meets the rest."""
    is_current: bool = False
    """Whether a usable story must pass the filter as it stands now, as an editor expects."""

    @property
    def passes_all(self) -> bool:
        """But for duplicates, perhaps."""
        plain = Search(is_feed=self.is_feed, skip=self.skip, is_current=self.is_current)
        return self.skip != "storyline" and self == plain


def searchable(result: Result) -> StoryDocument:
    """A kill or a withhold may repeat the story's text, which no search should find."""
    if result.status != "usable":
        result = result.model_copy(update={"title": "", "body": ""})
    return StoryDocument(result)


def with_matched(result: Result, query: Query) -> Result:
    if query is EVERYTHING:
        return result
    return result.model_copy(update={"matched": matched(query, searchable(result)) or None})
