"""The archive's damaged rows: finding them, and keeping them before the operator."""

import logging
from collections.abc import Iterable, Iterator
from typing import Literal

from lstc.data.correction import TopicEdits
from lstc.data.result import Result
from lstc.data.value import V, Value
from trevi.protocol.delivery import Refused
from trevi.servers.checksums import DamagedRowError, is_sound, unseal
from trevi.servers.delivery.erasure import delete_result
from trevi.servers.delivery.routing.subscription_store import damaged_subscriptions
from trevi.servers.delivery.routing.subscriptions import DAMAGED
from trevi.servers.storage.database import Database, execute_batch
from trevi.servers.storage.paging import rows_after
from trevi.servers.tags import Tags

_log = logging.getLogger(__name__)

RowKind = Literal["result", "tags", "held", "correction"]
_REASONS: dict[str, str] = {
    "result": "event {} is damaged in the archive; feed the story again",
    "tags": "the tags of event {} were damaged in the archive; its next version clears this",
    "held": "its embargoed copy is damaged in the archive; feed it again",
    "correction": "its correction is damaged in the archive; correct it again",
}
# They are listed with the dead letters, after them.
_FIRST_STAMP = 2**62
_A_PAGE = 1_000


class DamageReports:
    """It commits nothing: a report belongs to the transaction that met the row."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def read(self, type_: type[V], stored: object, kind: RowKind, key: int, story: int) -> V | None:
        """The row's value, or None once its damage is reported."""
        try:
            return unseal(type_, stored)
        except DamagedRowError:
            self.report(kind, key, story)
            return None

    def report(self, kind: RowKind, key: int, story: int) -> None:
        query = "INSERT INTO damage (kind, key, story) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        if not self._db.execute(query, (kind, key, story)).rowcount:
            return
        _log.error("A story is parked: %s. See `trevi parked list`.", _REASONS[kind].format(key))
        if kind in ("result", "held"):
            self._db.execute(
                "DELETE FROM digests WHERE digest = (SELECT digest FROM stories WHERE story = ?)",
                (story,),
            )

    def superseded(self, stories: Iterable[int]) -> None:
        """They have new versions, so their damaged ones can go."""
        query = (
            "DELETE FROM damage WHERE story IN ({rows}) AND kind != 'correction' "
            "RETURNING kind, key"
        )
        for kind, seq in execute_batch(self._db, query, zip(stories)):
            if kind == "result":
                delete_result(self._db, seq)

    def corrected(self, story: int) -> None:
        self._db.execute("DELETE FROM damage WHERE story = ? AND kind = 'correction'", (story,))

    def listed(self, after: int = 0, limit: int = _A_PAGE) -> list[Refused]:
        rows = self._db.execute(
            "SELECT number + ?1, source, id, kind, key FROM damage JOIN stories USING (story) "
            "WHERE number > ?2 - ?1 ORDER BY number LIMIT ?3",
            (_FIRST_STAMP, after, limit),
        )
        return [
            Refused(
                stamp=at, subscription="all", source=src, id=it, reason=_REASONS[kind].format(n)
            )
            for at, src, it, kind, n in rows
        ]

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM damage").fetchone()[0])


def damaged_rows(database: Database) -> Iterator[str]:
    """Read every row, and describe each that is damaged."""
    database.prepare_for_stories()
    tables: list[tuple[RowKind, type[Value], str, str]] = [
        ("result", Result, "seq", "results JOIN events USING (seq)"),
        ("tags", Tags, "seq", "events"),
        ("held", Result, "story", "held"),
        ("correction", Result, "story", "corrections"),
    ]
    for kind, type_, order, table in tables:
        query = (
            f"SELECT {order}, id, {'tags' if kind == 'tags' else 'result'} FROM {table} "
            f"LEFT JOIN stories USING (story) WHERE {order} > ? ORDER BY {order}"
        )
        for key, story_id, stored in rows_after(database, query, 0):
            if not is_sound(type_, stored):
                yield describe(story_id, _REASONS[kind].format(key))
    query = "SELECT id, decision FROM corrections LEFT JOIN stories USING (story) ORDER BY story"
    for story_id, decision in database.execute(query):
        try:
            TopicEdits.model_validate_json(decision)
        except ValueError:
            yield describe(story_id, _REASONS["correction"])
    yield from map(DAMAGED.format, damaged_subscriptions(database))


def describe(story_id: str, reason: str) -> str:
    return f"The story {story_id!r:.100}: {reason}."
