"""Run the matcher over a story's versions in the log, for a reader whom no list covers."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from lstc.data.result import Result
from lstc.query import Query, StoryDocument, reads_text
from lstc.query.cost import hits_in_steps, is_costly
from lstc.query.inspection import conditions, is_about_tags, places
from lstc.query.planning import condensed
from trevi.protocol.steps import Steps
from trevi.servers.checksums import DamagedRowError, seal, unseal
from trevi.servers.delivery.damage import DamageReports
from trevi.servers.storage.database import Database
from trevi.servers.tags import Tags

_LONG_STORIES_KEPT = 1_000
_LONG_STORY_VERSIONS = 4
_NEVER = 2**63
_NEXT_VERSION = (
    "SELECT seq, tags FROM events "
    "WHERE story = ? AND seq > ? AND seq <= ? AND status = 'usable' ORDER BY seq LIMIT 1"
)


class _Progress(NamedTuple):
    """Through one story's versions, each given by its seq."""

    tried: int = 0
    matched: int = _NEVER
    doubtful: int = _NEVER
    """The first that may have matched by its text, which is gone."""


class VersionSearch:
    """One query's. It remembers how far it has got through stories that have many versions."""

    def __init__(
        self,
        query: Query,
        database: Database,
        damage: DamageReports,
        is_removed: Callable[[int], bool],
    ) -> None:
        self._query, self._db, self._damage, self._is_removed = query, database, damage, is_removed
        self._progress: dict[int, _Progress] = {}
        self.is_costly = is_costly(query)
        self.reads_text = reads_text(query)
        self._reads_only_tags = all(map(is_about_tags, conditions(query)))

    def passes(self, story: int, seq: int, is_notice: bool) -> Steps[bool]:
        """Whether any version so far matches: who got a story gets its updates and its kill."""
        so_far, count = self._progress.get(story, _Progress()), 0
        while so_far.matched == _NEVER and (row := self._version(story, so_far.tried, seq)):
            version, tags = row
            is_match = yield from self._version_matches(story, version, tags)
            doubtful = min(so_far.doubtful, version if is_match is None else _NEVER)
            so_far = _Progress(version, version if is_match else _NEVER, doubtful)
            count += 1
            if count >= _LONG_STORY_VERSIONS or story in self._progress:
                self._progress.pop(story, None)
                self._progress[story] = so_far
                if len(self._progress) > _LONG_STORIES_KEPT:
                    del self._progress[next(iter(self._progress))]
            yield
        if is_notice and not self._version(story, 0, seq):
            return (yield from self._matches(StoryDocument(self._result(seq) or Result())))
        return so_far.matched <= seq or (is_notice and so_far.doubtful <= seq)

    def explained(self, event: Result) -> Steps[Result]:
        """With `matched`, if its own text matches."""
        if not self.reads_text or event.status != "usable" or event.event == "gap":
            return event
        hits = yield from hits_in_steps(self._query, document := StoryDocument(event))
        return event.model_copy(update={"matched": places(hits, document)}) if hits else event

    def _version_matches(self, story: int, seq: int, stored_tags: object) -> Steps[bool | None]:
        """None if that depends on text that is gone."""
        if not self._reads_only_tags and (result := self._result(seq)):
            return (yield from self._matches(StoryDocument(result)))
        if (tags := self._tags(story, seq, stored_tags)) is None:
            return True  # To send too much is better than to lose a story or its kill.
        if self._reads_only_tags and not tags.is_hashed:
            return self._condensed.matches(tags.document())
        if tags.source is None:
            query = "SELECT source FROM stories WHERE story = ?"
            (source,) = self._db.execute(query, (story,)).fetchone()
            tags = tags.model_copy(update={"source": source})
        if not tags.may_match(self._query):
            return False
        is_damaged = not self._is_removed(seq)
        return True if is_damaged or tags.must_match(self._query) else None

    def _matches(self, document: StoryDocument) -> Steps[bool]:
        if self.is_costly:
            return (yield from hits_in_steps(self._query, document)) is not None
        return self._condensed.matches(document)

    @cached_property
    def _condensed(self) -> Query:
        return condensed(self._query)

    def _version(self, story: int, after: int, last: int) -> tuple[int, object] | None:
        row = self._db.execute(_NEXT_VERSION, (story, after, last)).fetchone()
        return (row[0], row[1]) if row else None

    def _result(self, seq: int) -> Result | None:
        row = self._db.execute("SELECT result FROM results WHERE seq = ?", (seq,)).fetchone()
        try:
            return unseal(Result, row and row[0])
        except DamagedRowError:
            return None

    def _tags(self, story: int, seq: int, stored: object) -> Tags | None:
        """Damaged ones are made again from the text. None if that is lost too."""
        with self._db:
            if tags := self._damage.read(Tags, stored, "tags", seq, story):
                return tags
            if (result := self._result(seq)) is None:
                return None
            tags = Tags.of(result)
            self._db.execute("UPDATE events SET tags = ? WHERE seq = ?", (seal(tags), seq))
        return tags
