"""Where durable subscriptions are stored."""

import sqlite3

from lstc.data.value import pack, unpack
from trevi.protocol.delivery import Filter
from trevi.servers.delivery.dead_letters import DeadLetters
from trevi.servers.delivery.subscriptions import DurableSubscription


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
            row = it.name, it.owner, it.token, pack(it.filter), it.seq
            self._db.execute("REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?)", row)

    def remove(self, name: str) -> None:
        self.dead_letters.clear(name)
        with self._db:
            self._db.execute("DELETE FROM subscriptions WHERE name = ?", (name,))

    def _select(self, clause: str, *values: str) -> list[DurableSubscription]:
        rows = self._db.execute(f"SELECT * FROM subscriptions {clause}", values)
        return [
            DurableSubscription(name, owner, token, unpack(Filter, wanted), seq)
            for name, owner, token, wanted, seq in rows
        ]
