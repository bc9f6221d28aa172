"""The sources and outputs of a deployment's settings, and the processes that serve them."""

import contextlib
import logging
import os
import resource
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import filelock
from pydantic import ValidationError

from lstc.util.atomic import write_atomically
from trevi.admin.access import is_serving
from trevi.admin.processes import delivery_server, while_active
from trevi.client.client import Client
from trevi.connectors.outputs import foreground
from trevi.connectors.sources import feeder
from trevi.deploy.connections import Output, Source
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings
from trevi.protocol.errors import TreviError, first_fault
from trevi.protocol.proxy import Servers, SharedProxy
from trevi.protocol.retry import wait_until
from trevi.protocol.subscriptions import OutputRecord, PutOutputs

_log = logging.getLogger(__name__)
_TIMEOUT_S = 15


def get_ready(home: Home, settings: Settings) -> None:
    """Before anything runs: find mistakes, and subscribe, so that no output misses a story."""
    for name, source in settings.sources.items():
        with _blamed(home, "source", name):
            feeder.prepare(_source_in(home, source))
    # Where another host is active, its dispatcher has subscribed.
    if settings.outputs and not is_serving(home, "delivery"):
        with delivery_server(home) as delivery:
            _put_outputs(home, settings, delivery)


def run_source(home: Home, name: str) -> None:
    if (source := home.settings().sources.get(name)) is None:
        raise TreviError(f"The settings have no source {name!r}; add it, or give another --name.")
    note_trouble = partial(_note_trouble, home.trouble_note(name))
    try:
        with Client(home.folder) as client:
            # Several hosts may mount one watched folder.
            feeder.run(_source_in(home, source), client, note_trouble, bool(home.shared()))
    except (TreviError, OSError) as error:
        note_trouble(str(error))
        raise


def run_dispatcher(home: Home, stopping: Callable[[], bool]) -> None:
    """A second one waits for the first to end."""
    from trevi.connectors.outputs.dispatcher.channels import Channels
    from trevi.connectors.outputs.dispatcher.exchange import Exchange
    from trevi.connectors.outputs.dispatcher.scheduler import Dispatcher

    home.check_has_servers()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]  # Each connection is one.
    with contextlib.suppress(ValueError):  # macOS calls its limit infinite, and refuses that.
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    lock = filelock.FileLock(home.dispatcher_lock, timeout=0)

    def is_ours() -> bool:
        with contextlib.suppress(filelock.Timeout):
            lock.acquire()
        return lock.is_locked

    wait_until(lambda: stopping() or is_ours())
    if not (stopping := while_active(home, "dispatcher", stopping))():
        exchange = Exchange(SharedProxy(lambda: home.proxy("admin", _TIMEOUT_S)), stopping)
        try:
            _put_outputs(home, home.settings(), exchange)
        except TreviError as error:  # It was edited since `trevi up`. The others must go on.
            _log.error("%s", error)
        Dispatcher(exchange, Channels(home.settings)).run(stopping)


def _put_outputs(home: Home, settings: Settings, servers: Servers) -> None:
    records = []
    for name, output in settings.outputs.items():
        with _blamed(home, "output", name):
            records.append(_output_record(home, name, output))
    request = PutOutputs(outputs=records, owner=home.subscriber_key() or "")
    for refusal in servers.call(request).refusals:
        with _blamed(home, "output", records[refusal.index].name):
            raise TreviError(refusal.message)


def _output_record(home: Home, name: str, output: Output) -> OutputRecord:
    output = output.model_copy(update={"to_dir": _path_in(home, output.to_dir)})
    fields = dict(foreground.prepare(output, home))
    try:
        return OutputRecord(name=name, **fields | ({"secret": None} if output.to_dir else {}))
    except ValidationError as error:
        raise TreviError(f"{first_fault(error)}.") from None


def _note_trouble(note: Path, trouble: str | None) -> None:
    with contextlib.suppress(OSError):  # The trouble may be the disk.
        if trouble is None:
            note.unlink()
        else:
            write_atomically(note, trouble.encode())


def _source_in(home: Home, source: Source) -> Source:
    return source.model_copy(update={"watch": _path_in(home, source.watch)})


def _path_in(home: Home, path: str | None) -> str | None:
    return str(home.folder / os.path.expanduser(path)) if path else None  # noqa: PTH111


@contextlib.contextmanager
def _blamed(home: Home, kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except (TreviError, OSError) as error:
        raise TreviError(f"The {kind} {name!r} in {home.settings_file}: {error}") from error
