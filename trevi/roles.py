"""Put a server or a worker together from a home, and run it in this process."""

import contextlib
import gc
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from deploy.home import Home
from protocol import delivery, lexical, parser
from protocol.keys import Doorkeeper
from protocol.listener import Listener
from protocol.message import Request, ServerName
from servers.database import open_database
from servers.serving import Loop, Server
from servers.working import Worker

STARTER_LANGUAGE = "en"
WorkerRole = Literal["parser-worker", "identifier"]

# Each role imports its own code only when it runs: the others' libraries would cost it memory.


@contextlib.contextmanager
def parser_server(home: Home) -> Iterator[Server]:
    from servers.parser.dispatch import Dispatcher
    from servers.parser.journal import MIGRATIONS, Journal
    from servers.parser.server import ParserServer
    from servers.parser.watching import CatalogueWatcher

    settings = home.settings()
    with open_database(home.database("parser"), MIGRATIONS) as database:
        watcher = CatalogueWatcher(home.proxy("worker"))
        yield ParserServer(
            Journal(database),
            Dispatcher(settings.deadline_s, time.monotonic),
            lambda: watcher.latest,
            default_language=settings.language or STARTER_LANGUAGE,
            max_backlog=settings.max_backlog,
            min_free_mb=settings.min_free_mb,
        )


@contextlib.contextmanager
def lexical_server(home: Home) -> Iterator[Server]:
    from servers.lexical.server import LexicalServer
    from servers.lexical.store import MIGRATIONS, Store

    with open_database(home.database("lexical"), MIGRATIONS) as database:
        yield LexicalServer(Store(database))


@contextlib.contextmanager
def delivery_server(home: Home) -> Iterator[Server]:
    from servers.delivery.archive import Archive
    from servers.delivery.clearance import Clearance
    from servers.delivery.register import Register
    from servers.delivery.retention import Retention
    from servers.delivery.schema import MIGRATIONS
    from servers.delivery.server import DeliveryServer

    settings = home.settings()
    retention = Retention(
        seconds=settings.retention_days * 86_400 or math.inf,
        size=settings.retention_mb * 10**6 or math.inf,
    )
    with open_database(home.database("delivery"), MIGRATIONS) as database:
        cleared = Clearance(home.proxy("worker")).cleared
        yield DeliveryServer(Archive(database), Register(database), time.time, retention, cleared)


def _worker(role: WorkerRole, home: Home) -> Worker:
    if role == "parser-worker":
        from servers.parser_worker.worker import ParserWorker

        return ParserWorker(home.proxy("worker"))
    from servers.identifier.worker import Identifier

    return Identifier(home.proxy("worker"))


_Opener = Callable[[Home], contextlib.AbstractContextManager[Server]]
_SERVERS: dict[ServerName, tuple[_Opener, Iterable[type[Request[Any]]]]] = {
    "parser": (parser_server, parser.REQUESTS),
    "lexical": (lexical_server, lexical.REQUESTS),
    "delivery": (delivery_server, delivery.REQUESTS),
}


def serve(role: ServerName | WorkerRole, home: Home, stopping: Callable[[], bool]) -> None:
    # A batch makes thousands of objects and no cycles; by default each would set off collections.
    gc.set_threshold(50_000)
    if role == "parser-worker" or role == "identifier":
        _worker(role, home).run(stopping)
        return
    home.check_has_servers()
    open_server, requests = _SERVERS[role]
    address, doorkeeper = home.settings().bind_address(role), Doorkeeper(home.allow_list)
    with (
        open_server(home) as server,
        Listener(address, home.server_key(), doorkeeper, requests) as listener,
    ):
        Loop(server, listener).run(stopping)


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
