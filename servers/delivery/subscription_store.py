"""Where durable subscriptions are stored."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from lstc.data.value import Value
from trevi.protocol.delivery import Filter
from trevi.servers.checksums import DamagedRowError, seal, unseal
from trevi.servers.delivery.dead_letters import DeadLetters
from trevi.servers.delivery.subscriptions import DurableSubscription, Selection

_SELECTION = "filter, query, number, listed_after"
_IN_LOG = "seq BETWEEN 0 AND (SELECT coalesce(max(seq), 0) FROM events)"
_COLUMNS = f"name, owner, token, seq, start, {_IN_LOG}, {_SELECTION}"
_SIZE = "length(name) + length(filter) + coalesce(length(query), 0)"
_NO_FILTER_SEALED = seal(_NO_FILTER := Filter())  # The usual one, and a start reads them all.


class StoredQuery(Value, frozen=True):
    text: str


class SubscriptionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self.dead_letters = DeadLetters(database)

    def get(self, name: str) -> DurableSubscription | None:
        row = self._db.execute(
            f"SELECT {_COLUMNS} FROM subscriptions WHERE name = ?", (name,)
        ).fetchone()
        return _subscription(*row) if row else None

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM subscriptions").fetchone()[0])

    def some(self, after: str | None, limit: int, max_bytes: int) -> list[DurableSubscription]:
        """The next few by name or, with no name, those that are furthest behind."""
        clause = "ORDER BY seq" if after is None else "WHERE name > :after ORDER BY name"
        rows = self._db.execute(
            f"SELECT {_SIZE}, {_COLUMNS} FROM subscriptions {clause}", {"after": after}
        )
        found = []
        with contextlib.closing(rows):
            for row in rows:
                found.append(_subscription(*row[1:]))
                max_bytes -= row[0]
                if len(found) == limit or max_bytes < 0:
                    break
        return found

    def put(self, it: DurableSubscription) -> DurableSubscription:
        """Return it as it is stored: a new selection is given its number."""
        with self._db:
            if not it.selection.number:
                self._retire(it.name)
                ((number,),) = self._db.execute(
                    "UPDATE log SET selections = selections + 1 RETURNING selections"
                )
                it = replace(it, selection=replace(it.selection, number=number))
            wanted = it.selection
            query = None if wanted.query is None else seal(StoredQuery(text=wanted.query))
            selection = seal(wanted.filter), query, wanted.number, wanted.listed_after
            self._db.execute(
                f"REPLACE INTO subscriptions (name, owner, token, seq, start, {_SELECTION}) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (it.name, it.owner, it.token, it.seq, it.start, *selection),
            )
        return it

    def move(self, name: str, seq: int) -> None:
        with self._db:
            self._db.execute("UPDATE subscriptions SET seq = ? WHERE name = ?", (seq, name))

    def remove(self, name: str) -> None:
        self.dead_letters.clear(name)
        with self._db:
            self._db.execute("DELETE FROM former_selections WHERE name = ?", (name,))
            self._db.execute("DELETE FROM subscriptions WHERE name = ?", (name,))

    def former(self, name: str, story: int, seq: int) -> Iterator[tuple[Selection, int]]:
        """Each selection under which it read a version of the story, with the last such version."""
        rows = self._db.execute(
            "SELECT (SELECT max(seq) FROM events WHERE story = ? AND status = 'usable' "
            f"AND seq > start AND seq <= until) AS version, {_SELECTION} FROM former_selections "
            "WHERE name = ? AND until < ? AND version IS NOT NULL",
            (story, name, seq),
        )
        for version, *stored in rows.fetchall():
            yield read_selection(*stored) or Selection(), version

    def _retire(self, name: str) -> None:
        """Remember what it has read with so far, and forget what retention has passed."""
        self._db.execute(
            "DELETE FROM former_selections WHERE name = ? AND until < (SELECT horizon FROM log)",
            (name,),
        )
        self._db.execute(
            f"INSERT INTO former_selections SELECT name, start, seq, {_SELECTION} "
            "FROM subscriptions WHERE name = ? AND seq > start",
            (name,),
        )


def read_selection(
    wanted: object, query: object, number: int = 0, after: int = 0
) -> Selection | None:
    """None if it is damaged."""
    try:
        text = None if query is None else unseal(StoredQuery, query).text
        options = _NO_FILTER if wanted == _NO_FILTER_SEALED else unseal(Filter, wanted)
        return Selection(options, text, number, after)
    except DamagedRowError:
        return None


def _subscription(
    name: str, owner: str, token: str, seq: int, start: int, in_log: bool, *stored: int
) -> DurableSubscription:
    """One whose place is lost starts again from the oldest story, so that it misses none."""
    selection = read_selection(*stored)
    is_damaged = selection is None or not in_log
    return DurableSubscription(
        name, owner, token, selection or Selection(), seq if in_log else 0, start, is_damaged
    )
