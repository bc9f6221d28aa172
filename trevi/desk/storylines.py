"""Read storylines and copies from the desk's index. No killed or withheld story is in any."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from lstc.data.result import Result
from trevi.desk.index import NEWEST, IndexedStory, Listing, SearchIndex

_HEADLINES_TRIED = 5
_FAMILY_OF = "(SELECT family FROM grouped WHERE seq = ?)"


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """Empty for the stories that have none, which together count as one source."""
    stories: int
    first: datetime


@dataclass(frozen=True, slots=True)
class Storyline:
    id: str
    lead: IndexedStory
    """The story whose headline stands for it."""
    sources: list[Source]
    """In the order in which they took it up."""

    @property
    def stories(self) -> int:
        return sum(source.stories for source in self.sources)


@dataclass(frozen=True, slots=True)
class Relatives:
    original: IndexedStory | None
    """None too if it is withdrawn, or past retention."""
    copies: int
    related: list[IndexedStory]


def top(index: SearchIndex, since: float, limit: int) -> list[Storyline]:
    """By the sources of the stories first released since then; then by stories, then the newest."""
    ranked = index.rows(
        "SELECT storyline FROM grouped INDEXED BY by_release "
        "WHERE first_released >= ? AND storyline IS NOT NULL GROUP BY storyline "
        "ORDER BY count(DISTINCT source) DESC, count(*) DESC, max(seq) DESC LIMIT ?",
        *(since, limit),
    )
    return [it for (name,) in ranked if (it := storyline(index, name, since))]


def storyline(index: SearchIndex, name: str, since: float = -math.inf) -> Storyline | None:
    """As told by its stories that were first released since then."""
    its = "grouped INDEXED BY by_storyline WHERE storyline = ? AND first_released >= ?"
    rows = index.rows(
        f"SELECT source, count(*), min(first_released) FROM {its} "
        "GROUP BY source ORDER BY min(first_seq)",
        *(name, since),
    )
    if not rows:
        return None
    sources = [Source(it, count, datetime.fromtimestamp(at, UTC)) for it, count, at in rows]
    most_run = index.rows(
        f"SELECT family FROM {its} GROUP BY family "
        "ORDER BY count(DISTINCT source) DESC, min(first_seq) DESC LIMIT ?",
        *(name, since, _HEADLINES_TRIED),
    )
    return Storyline(name, _lead(index, [family for (family,) in most_run]), sources)


def timeline(index: SearchIndex, name: str, before: int | None, limit: int) -> Listing:
    """With copies folded."""
    return _listing(index, "storyline = ? AND NOT is_folded", (name,), before, limit)


def copies(index: SearchIndex, result: Result, before: int | None, limit: int) -> Listing:
    """The story, its original and all their copies."""
    return _listing(index, f"family = {_FAMILY_OF}", (result.seq,), before, limit, folds=False)


def relatives(index: SearchIndex, result: Result, limit: int) -> Relatives:
    """The related stories are the latest of its storyline, other than its own copies."""
    named = result.duplicate_of
    original = index.story(named.source or "", named.id) if named else None
    if original and original.result.status != "usable":
        original = None
    others = f"storyline = ? AND NOT is_folded AND family != {_FAMILY_OF}"
    related = _listing(index, others, (result.storyline, result.seq), None, limit, folds=False)
    return Relatives(original, index.other_copies(result.seq), related.entries)


def _lead(index: SearchIndex, families: list[int]) -> IndexedStory:
    """The first story with a title, among the first few of each family."""
    query = "SELECT seq FROM grouped WHERE family = ? ORDER BY is_copy, first_seq LIMIT ?"
    seqs = [seq for family in families for (seq,) in index.rows(query, family, _HEADLINES_TRIED)]
    titled = (it for it in map(index.entry, seqs) if it.result.title.strip())
    return next(titled, None) or index.entry(seqs[0])


def _listing(
    index: SearchIndex,
    where: str,
    values: tuple[object, ...],
    before: int | None,
    limit: int,
    folds: bool = True,
) -> Listing:
    """Newest first, each at its first release, so that a correction does not move it."""
    rows = index.rows(
        f"SELECT seq, first_seq, first_released FROM grouped WHERE {where} AND first_seq < ? "
        "ORDER BY first_seq DESC LIMIT ?",
        *(*values, before or NEWEST, limit + 1),
    )
    entries = [
        replace(
            index.entry(seq),
            released=datetime.fromtimestamp(at, UTC),
            copies=index.other_copies(seq) if folds else 0,
        )
        for seq, _, at in rows[:limit]
    ]
    return Listing(entries, rows[limit - 1][1] if len(rows) > limit else None)
