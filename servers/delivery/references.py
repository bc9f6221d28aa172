"""Find the story that a notice means when it names only a document's id, as NITF's idref does."""

import itertools
import logging
from collections.abc import Iterator, Sequence

from lstc.data.result import Result
from lstc.data.story import UNNAMED_NITF_SOURCE, Story, identity, rules_of
from trevi.protocol.delivery import Arrival
from trevi.servers.packing import packed, unpacked
from trevi.servers.storage.database import Database, execute_batch

_log = logging.getLogger(__name__)
# Another provider may use the same id one day, so a notice with no source does not wait for ever.
_WAITS_US = 24 * 3600 * 10**6


class References:
    def __init__(self, database: Database) -> None:
        self._db = database

    def resolved(self, arrivals: Sequence[Arrival]) -> Iterator[list[Arrival]]:
        """What to file for them, in order. Each run must be filed before the next is drawn.

        A notice may come before its story, and then waits.
        """
        for is_reference, run in itertools.groupby(arrivals, _is_reference):
            if is_reference:
                yield from ([self._address(notice)] for notice in run)
            else:
                yield list(self._after_their_notices(list(run)))

    def _after_their_notices(self, arrivals: list[Arrival]) -> Iterator[Arrival]:
        ids = {it for arrival in arrivals for it in (arrival.result.id, arrival.result.shared_id)}
        query = "SELECT id FROM awaited WHERE id IN ({rows})"
        awaited = {it for (it,) in execute_batch(self._db, query, zip(ids - {None}))}
        for arrival in arrivals:
            if arrival.result.id in awaited or arrival.result.shared_id in awaited:
                yield from self._awaiting(arrival)
            yield arrival

    def _address(self, arrival: Arrival) -> Arrival:
        result = arrival.result
        stories = self._meant(result)
        if len(stories) == 1:
            return _addressed(arrival, *stories[0])
        if stories:
            sources = ", ".join(source for source, _ in stories)
            _log.warning(
                "The notice for %r has no source, and %s each have such a story; "
                "feed it again with its regsrc.",
                *(result.id, sources),
            )
        else:
            row = result.id, result.source, result.status, arrival.stamp
            self._db.execute("INSERT INTO awaited VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", row)
        return arrival

    def _meant(self, notice: Story) -> list[tuple[str, str]]:
        """Those of its own source, or else of any where one of the two names none."""
        found: list[tuple[str, str]] = self._db.execute(
            "SELECT source, id FROM stories AS it WHERE story IN ("
            "SELECT story FROM stories WHERE id IN (?1, ?2) "
            "UNION SELECT story FROM version_ids WHERE id = ?1"
            # A notice that found nothing leaves a row too, which is no story.
            ") AND (status = 'usable' OR (source, id) != (?3, ?2) OR EXISTS ("
            "SELECT 1 FROM events WHERE story = it.story AND status = 'usable')) "
            "ORDER BY id = ?2 DESC, story",
            (notice.id, identity(notice)[1], notice.source),
        ).fetchall()
        own = [it for it in found if it[0] == notice.source]
        return own[:1] or [it for it in found if UNNAMED_NITF_SOURCE in (it[0], notice.source)]

    def _awaiting(self, arrival: Arrival) -> list[Arrival]:
        story = arrival.result
        rows = self._db.execute(
            "DELETE FROM awaited WHERE id IN (?1, ?2) "
            "AND (source = ?3 OR (?4 IN (source, ?3) AND stamp > ?5)) "
            "RETURNING id, source, status, stamp",
            (
                story.id,
                story.shared_id,
                story.source,
                UNNAMED_NITF_SOURCE,
                arrival.stamp - _WAITS_US,
            ),
        ).fetchall()
        notices = (
            Arrival(stamp=stamp, result=packed(Result(id=named, status=status)))
            for named, _, status, stamp in sorted(rows)
        )
        return [_addressed(notice, *identity(story)) for notice in notices]


def _is_reference(arrival: Arrival) -> bool:
    return arrival.result.status != "usable" and bool(rules_of(arrival.result).by_reference)


def _addressed(notice: Arrival, source: str, shared_id: str) -> Arrival:
    shared = None if shared_id == notice.result.id else shared_id
    address = {"source": source or None, "shared_id": shared}
    result = packed(unpacked(notice.result).model_copy(update=address))
    return notice.model_copy(update={"result": result})
