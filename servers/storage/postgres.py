"""A PostgreSQL session that behaves as the stores expect. See database.py."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import StrDumperUnknown

from trevi.protocol.postgres import Connection
from trevi.servers.storage.database import MAX_KEY_BYTES, STATEMENTS_KEPT, Cursor, Parameters

_PLACEHOLDER = re.compile(r"'[^']*'|\?(\d*)|:([a-z_]+)")
_WRITE = re.compile(r"\b(INSERT|UPDATE|DELETE)\b")
_SQLITE_HINT = re.compile(r" INDEXED BY \w+")


class _Statement(NamedTuple):
    sql: bytes
    names: list[str]
    """Of its parameters, in the order of their numbers, if they have names."""
    writes: bool

    def values(self, parameters: Parameters) -> Any:
        if isinstance(parameters, Mapping):
            return [parameters[name] for name in self.names]
        return parameters


@functools.lru_cache(maxsize=STATEMENTS_KEPT)
def _translate(sql: str) -> _Statement:
    numbers, names = itertools.count(1), dict[str, int]()

    def numbered(found: re.Match[str]) -> str:
        if name := found[2]:
            return f"${names.setdefault(name, len(names) + 1)}"
        return found[0] if found[1] is None else f"${found[1] or next(numbers)}"

    translated = _PLACEHOLDER.sub(numbered, _SQLITE_HINT.sub("", sql))
    return _Statement(translated.encode(), list(names), bool(_WRITE.search(sql)))


def _escaped(text: str) -> bytes:
    """PostgreSQL's text cannot hold a NUL, so it is escaped, in a way that keeps the order."""
    return text.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextDumper(StrDumperUnknown):
    def dump(self, text: str) -> bytes:
        return _escaped(text)


class _TextLoader(Loader):
    format = psycopg.pq.Format.BINARY

    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace("\1\1", "\0").replace("\1\2", "\1")


class PostgresDatabase:
    file: Path | None = None
    errors: tuple[type[Exception], ...] = (psycopg.Error,)

    def __init__(self, connection: Connection, name: str, fence: str = "") -> None:
        """`fence` is a statement that opens every write transaction, and may fail it."""
        self.connection, self.name = connection, name
        connection.prepared_max = STATEMENTS_KEPT
        self._begin = f"BEGIN; {fence}".encode()
        self._is_writing = False

    def execute(self, sql: str, parameters: Parameters = (), /) -> Cursor:
        statement = _translate(sql)
        return self._cursor(statement).execute(statement.sql, statement.values(parameters))

    def executemany(self, sql: str, rows: Iterable[Parameters], /) -> None:
        statement = _translate(sql)
        if values := [statement.values(row) for row in rows]:
            self._cursor(statement).executemany(statement.sql, values)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        was_writing, self._is_writing = self._is_writing, False
        if not was_writing:
            return
        if kind:
            if not self.connection.closed:
                self.connection.rollback()
        # After any error, PostgreSQL answers a commit by rolling back, and raises nothing.
        elif self.connection.execute(b"COMMIT", prepare=False).statusmessage != "COMMIT":
            raise psycopg.OperationalError("the transaction was rolled back")

    def can_index(self, *texts: str) -> bool:
        return len(_escaped("".join(texts))) <= MAX_KEY_BYTES

    def shared_time(self) -> float:
        return float(self.execute("SELECT extract(epoch FROM clock_timestamp())").fetchone()[0])

    def prepare_for_stories(self) -> None:
        pass

    def shrink(self) -> bool:
        return False

    def empty_wal(self) -> bool:
        return True

    def scrub(self) -> None:
        pass

    def _cursor(self, statement: _Statement) -> psycopg.Cursor[Any]:
        if statement.writes and not self._is_writing:
            self._is_writing = True
            self.connection.execute(self._begin, prepare=False)
        return self.connection.cursor(binary=True)


def adapt_text(connection: Connection) -> None:
    connection.adapters.register_dumper(str, _TextDumper)
    connection.adapters.register_loader("text", _TextLoader)
