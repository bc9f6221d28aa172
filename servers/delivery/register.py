"""Where durable subscriptions are stored."""

import sqlite3

from lstc.value import pack, unpack
from protocol.delivery import Filter
from servers.delivery.siding import Siding
from servers.delivery.subscriptions import Subscription


class Register:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self.siding = Siding(database)

    def get(self, name: str) -> Subscription | None:
        return next(iter(self._select("WHERE name = ?", name)), None)

    def all(self) -> list[Subscription]:
        return self._select("ORDER BY name")

    def put(self, it: Subscription) -> None:
        with self._db:
            row = it.name, it.owner, it.token, pack(it.filter), it.seq
            self._db.execute("REPLACE INTO subscriptions VALUES (?, ?, ?, ?, ?)", row)

    def remove(self, name: str) -> None:
        self.siding.clear(name)
        with self._db:
            self._db.execute("DELETE FROM subscriptions WHERE name = ?", (name,))

    def _select(self, clause: str, *values: str) -> list[Subscription]:
        rows = self._db.execute(f"SELECT * FROM subscriptions {clause}", values)
        return [
            Subscription(name, owner, token, unpack(Filter, wanted), seq)
            for name, owner, token, wanted, seq in rows
        ]
