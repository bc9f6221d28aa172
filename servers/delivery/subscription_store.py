"""Where durable subscriptions are stored."""

import sqlite3

from trevi.protocol.delivery import Filter
from trevi.servers.delivery.dead_letters import DeadLetters
from trevi.servers.delivery.subscriptions import DurableSubscription
from trevi.servers.stored import DamagedRowError, seal, unseal


class SubscriptionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self.dead_letters = DeadLetters(database)

    def get(self, name: str) -> DurableSubscription | None:
        return next(iter(self._select("WHERE name = ?", name)), None)

    def all(self) -> list[DurableSubscription]:
        return self._select("ORDER BY name")

    def put(self, it: DurableSubscription) -> None:
        with self._db:
            row = it.name, it.owner, it.token, seal(it.filter), it.seq
            self._db.execute("REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?)", row)

    def move(self, name: str, seq: int) -> None:
        with self._db:
            self._db.execute("UPDATE subscriptions SET seq = ? WHERE name = ?", (seq, name))

    def remove(self, name: str) -> None:
        self.dead_letters.clear(name)
        with self._db:
            self._db.execute("DELETE FROM subscriptions WHERE name = ?", (name,))

    def _select(self, clause: str, *values: str) -> list[DurableSubscription]:
        in_log = "seq BETWEEN 0 AND (SELECT coalesce(max(seq), 0) FROM events)"
        rows = self._db.execute(f"SELECT *, {in_log} FROM subscriptions {clause}", values)
        return [_subscription(*row) for row in rows]


def _subscription(
    name: str, owner: str, token: str, stored: bytes, seq: int, in_log: bool
) -> DurableSubscription:
    """One whose place is lost starts again from the oldest story, so that it misses none."""
    try:
        wanted, is_damaged = unseal(Filter, stored), not in_log
    except DamagedRowError:
        wanted, is_damaged = Filter(), True
    return DurableSubscription(name, owner, token, wanted, seq if in_log else 0, is_damaged)
