"""The sources and outputs of a deployment's settings, each as a supervised process."""

import contextlib
import logging
import os
from collections.abc import Iterator, Mapping
from typing import TypeVar

from trevi.admin.processes import delivery_server
from trevi.client.client import Client
from trevi.client.subscription import Subscription
from trevi.connectors.outputs import runner
from trevi.connectors.outputs.errors import ReceiverGoneError
from trevi.connectors.sources import feeder
from trevi.deploy.connections import Output, Source
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings
from trevi.deploy.supervisor import Supervisor
from trevi.protocol.delivery import Subscribe
from trevi.protocol.errors import TreviError
from trevi.protocol.files import read_document
from trevi.protocol.keys import ClientKey
from trevi.protocol.listener import Peer
from trevi.protocol.queries import query_tree
from trevi.servers.server_loop import Caller

T = TypeVar("T")

_log = logging.getLogger(__name__)


def get_ready(home: Home, settings: Settings) -> None:
    """Before anything runs: find mistakes, and subscribe, so that no output misses a story."""
    for name, source in settings.sources.items():
        with _blamed(home, "source", name):
            feeder.prepare(_source_in(home, source))
    for name, output in settings.outputs.items():
        with _blamed(home, "output", name), delivery_server(home) as delivery:
            query_tree(output.filter, output.query)
            runner.prepare(_output_in(home, output), home)
            owner = read_document(ClientKey, home.key_file("subscribe")).public_key
            caller = Caller(Peer(b"", owner))
            delivery.answer(Subscribe(name=name, from_start=output.from_start), caller)
            delivery.answer(_subscribing(name, output), caller)


def run_source(home: Home, name: str) -> None:
    source = _source_in(home, _named(home.settings().sources, "source", name))
    with Client(home.folder) as client:
        feeder.run(source, client)


def run_output(home: Home, name: str) -> None:
    output = _output_in(home, _named(home.settings().outputs, "output", name))
    output = runner.prepare(output, home)
    (note := home.stop_note(f"output-{name}")).unlink(missing_ok=True)
    try:
        with Subscription(home, _subscribing(name, output), count=None, idle=None) as results:
            runner.run(output, results)
    except ReceiverGoneError as error:
        note.write_text(
            f"{error} Go on with `trevi ctl start output-{name}`, "
            f"or change the address in {home.settings_file} and restart."
        )
        _log.warning("Stopping: %s", note.read_text())
        Supervisor(home).stop_caller()
        raise


def _subscribing(name: str, output: Output) -> Subscribe:
    return Subscribe(name=name, filter=output.filter, query=output.query, replace=True)


def _named(listed: Mapping[str, T], kind: str, name: str) -> T:
    if name not in listed:
        raise TreviError(f"The settings have no {kind} {name!r}; add it, or give another --name.")
    return listed[name]


def _source_in(home: Home, source: Source) -> Source:
    return source.model_copy(update={"watch": _path_in(home, source.watch)})


def _output_in(home: Home, output: Output) -> Output:
    return output.model_copy(update={"to_dir": _path_in(home, output.to_dir)})


def _path_in(home: Home, path: str | None) -> str | None:
    return str(home.folder / os.path.expanduser(path)) if path else None  # noqa: PTH111


@contextlib.contextmanager
def _blamed(home: Home, kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except (TreviError, OSError) as error:
        raise TreviError(f"The {kind} {name!r} in {home.settings_file}: {error}") from error
