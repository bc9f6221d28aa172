"""Put a server or a worker together from a home, and run it in this process."""

import contextlib
import importlib
import logging
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Literal

from trevi.deploy import mirror
from trevi.deploy.home import Home
from trevi.protocol import delivery, dispatch, lexical, parser, subscriptions
from trevi.protocol.errors import TreviError
from trevi.protocol.keys import Authorizer
from trevi.protocol.listener import Listener
from trevi.protocol.message import Request, ServerName
from trevi.servers.server_loop import Loop, Server
from trevi.servers.storage.database import Store
from trevi.servers.storage.sqlite_store import SqliteStore
from trevi.servers.worker_loop import Worker

_log = logging.getLogger(__name__)
_HOSTS_READ_EVERY_S = 0.5
STARTER_LANGUAGE = "en"
WorkerRole = Literal["parser-worker", "identifier"]


def store_of(home: Home, name: ServerName) -> Store:
    if not (shared := home.shared()):
        return file_of(home, name)
    from trevi.servers.storage.postgres_store import PostgresStore

    return PostgresStore(name, shared.url, shared.host)


def file_of(home: Home, name: ServerName) -> SqliteStore:
    return SqliteStore(
        name, home.database(name), home.store_record(name), home.new_store_marker(name)
    )


# Each role imports its own code only when it runs: the others' libraries would cost it memory.


def parser_server(
    home: Home, store: Store | None = None
) -> contextlib.AbstractContextManager[Server]:
    from trevi.servers.parser.opening import open_parser

    settings = home.settings()
    return open_parser(
        store or store_of(home, "parser"),
        home.proxy("worker"),
        deadline_s=settings.deadline_s,
        default_language=settings.language or STARTER_LANGUAGE,
        max_backlog=settings.max_backlog,
        min_free_mb=settings.min_free_mb,
    )


def lexical_server(
    home: Home, store: Store | None = None
) -> contextlib.AbstractContextManager[Server]:
    from trevi.servers.lexical.opening import open_lexical

    return open_lexical(store or store_of(home, "lexical"), home.settings().names)


def delivery_server(
    home: Home, store: Store | None = None
) -> contextlib.AbstractContextManager[Server]:
    from trevi.servers.delivery.grouper import WindowSize
    from trevi.servers.delivery.opening import open_delivery
    from trevi.servers.delivery.retention import Retention

    settings = home.settings()
    retention = Retention(
        seconds=settings.retention_days * 86_400 or math.inf,
        size=settings.retention_mb * 10**6 or math.inf,
    )
    store, servers = store or store_of(home, "delivery"), home.proxy("worker")
    window = WindowSize(settings.storyline_days, settings.storyline_max_stories)
    return open_delivery(
        store, servers, retention, window, lambda: home.settings().sending_policy()
    )


def _worker(role: WorkerRole, home: Home) -> Worker:
    if role == "parser-worker":
        from trevi.servers.parser_worker.worker import ParserWorker

        return ParserWorker(home.proxy("worker"))
    from trevi.servers.identifier.worker import Identifier

    return Identifier(home.proxy("worker"))


_Opener = Callable[[Home, Store], contextlib.AbstractContextManager[Server]]
_SERVERS: dict[ServerName, tuple[_Opener, Iterable[type[Request[Any]]]]] = {
    "parser": (parser_server, parser.REQUESTS),
    "lexical": (lexical_server, lexical.REQUESTS),
    "delivery": (
        delivery_server,
        (*delivery.REQUESTS, *subscriptions.REQUESTS, *dispatch.REQUESTS),
    ),
}


def serve(role: ServerName | WorkerRole, home: Home, stopping: Callable[[], bool]) -> None:
    if role == "parser-worker" or role == "identifier":
        _worker(role, home).run(stopping)
        return
    home.check_has_servers()
    open_server, requests = _SERVERS[role]
    importlib.import_module(f"trevi.servers.{role}.opening")  # So that a takeover is quick.
    if role == "delivery":  # Nor may it fall silent while it compiles, or a standby would evict it.
        importlib.import_module("lstc.grouping.window").warm_up()
    if not (store := store_of(home, role)).stand_by(stopping):
        return
    mirror.sync(home)
    address, authorizer = home.settings().bind_address(role), Authorizer(home.allow_list)
    with (
        open_server(home, store) as server,
        Listener(address, home.server_key(), authorizer, requests) as listener,
    ):
        is_handed_over, hosts_due = store.watch(), 0.0

        def should_stop() -> bool:
            nonlocal hosts_due
            if time.monotonic() >= hosts_due:
                hosts_due = time.monotonic() + _HOSTS_READ_EVERY_S
                _announce_hosts(home, listener)
            return is_handed_over() or stopping()

        Loop(server, listener).run(should_stop)


def _announce_hosts(home: Home, listener: Listener) -> None:
    with contextlib.suppress(TreviError):  # Until a bad file is mended, the last list holds.
        if shared := home.shared():
            listener.hosts = sorted({shared.host, *home.hosts()}, key=shared.host.__ne__)


def while_active(home: Home, role: str, stopping: Callable[[], bool]) -> Callable[[], bool]:
    """Stand by while another host has the role. Return the check of when to stop."""
    if not (shared := home.shared()):
        return stopping
    from trevi.servers.storage.active_lock import ActiveLock, LostLockError

    (lock := ActiveLock(shared.url, role, shared.host)).stand_by(stopping)

    def should_stop() -> bool:
        try:
            return stopping() or lock.check_unexpired()
        except LostLockError as error:
            _log.error("%s", error)
            os._exit(1)  # At once: its successor is sending the same.

    return should_stop


def stop_on_signals() -> Callable[[], bool]:
    """Let SIGTERM and SIGINT end the process once the work in hand is done."""
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: received.append(number))
    return lambda: bool(received)


def die_with_supervisor() -> None:
    """A killed supervisord leaves its children running, but their standard input closes."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os._exit(1)  # Nothing that was acknowledged needs a clean exit.

    threading.Thread(target=watch, daemon=True).start()
