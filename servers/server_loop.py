"""The socket loop of the three servers that bind."""

import logging
import sqlite3
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from trevi.protocol.backup import BackedUp, BackUp
from trevi.protocol.errors import RefusedError
from trevi.protocol.listener import Call, Listener, Peer, refusal_for
from trevi.protocol.message import LongPoll, Reply, Request, Role, Value
from trevi.servers.backup import Copier

_log = logging.getLogger(__name__)
_TICK_S = 0.25


@dataclass(frozen=True, slots=True)
class Caller:
    peer: Peer
    roles: frozenset[Role] = frozenset()
    can_wait: bool = False
    """Whether the method may return None, to be asked again later."""


class Server:
    """An object whose methods are its messages: `method(request, caller)` returns the reply."""

    def __init__(self, database: Path) -> None:
        self._copier = Copier(database)

    def answer(self, request: Request[Reply], caller: Caller) -> Reply | None:
        reply: Reply | None = getattr(self, request.method)(request, caller)
        return reply

    def call(self, request: Request[Reply]) -> Reply:
        """Answer the process that holds this server, as a proxy would."""
        reply = self.answer(request, Caller(Peer(b"", ""), frozenset(request.roles)))
        assert reply is not None
        return reply

    def back_up(self, request: BackUp, caller: Caller) -> BackedUp | None:
        done = self._copier.has_copied(Path(request.folder))
        return None if caller.can_wait and not done else BackedUp(done=done)

    def news(self) -> object:
        """While this stays equal, a waiting call is not tried again before its wait ends."""
        return object()

    def tick(self) -> None:
        """Do what has fallen due."""

    def watched(self) -> Collection[Peer]:
        """The peers whose departure matters."""
        return ()

    def departed(self, peer: Peer) -> None:
        """A watched peer's connection has closed."""


class Loop:
    def __init__(self, server: Server, listener: Listener) -> None:
        self._server = server
        self._listener = listener
        # Oldest first, so that idle workers take turns.
        self._waiting: dict[Peer, tuple[Call, float]] = {}
        self._news: object = None
        self._last_trouble = ""

    def run(self, stopping: Callable[[], bool]) -> None:
        _log.info("Listening on %s.", self._listener.address)
        next_tick = 0.0
        while not stopping():
            if call := self._listener.receive(next_tick - time.monotonic()):
                self._take(call)
            if time.monotonic() >= next_tick:
                self._tick()
                next_tick = time.monotonic() + _TICK_S

    def _take(self, call: Call) -> None:
        wait = call.request.wait if isinstance(call.request, LongPoll) else 0
        if earlier := self._waiting.pop(call.peer, None):
            self._attempt(earlier[0], can_wait=False)
        is_answered = self._attempt(call, can_wait=wait > 0)
        self._wake()  # Even one that waits may have made work for others.
        if not is_answered:
            self._waiting[call.peer] = call, time.monotonic() + wait

    def _tick(self) -> None:
        for peer in list(self._server.watched()):
            if not self._listener.probe(peer):
                self._waiting.pop(peer, None)
                self._server.departed(peer)
        try:
            self._server.tick()
        except sqlite3.Error as error:
            self._storage_failed(error)
        now = time.monotonic()
        self._try_again([peer for peer, (_, due) in self._waiting.items() if due <= now])
        self._wake()

    def _wake(self) -> None:
        """Only on news: to try every waiting call after every request would be quadratic."""
        if (news := self._server.news()) != self._news:
            self._news = news
            self._try_again(list(self._waiting))

    def _try_again(self, peers: list[Peer]) -> None:
        for peer in peers:
            call, due = self._waiting[peer]
            if self._attempt(call, can_wait=time.monotonic() < due):
                del self._waiting[peer]

    def _attempt(self, call: Call, can_wait: bool) -> bool:
        """Reply to the call and return True, unless the server has nothing to say yet."""
        reply: Value | RefusedError | None
        try:
            reply = self._server.answer(call.request, Caller(call.peer, call.roles, can_wait))
            if reply is None:
                return False
            self._listener.authorise(call.peer, call.request)  # It may have waited.
        except sqlite3.OperationalError as error:
            reply = self._storage_failed(error)
        except Exception as error:
            reply = refusal_for(error)
        if not self._listener.reply(call.peer, call.number, reply):
            self._server.departed(call.peer)
        return True

    def _storage_failed(self, error: sqlite3.Error) -> RefusedError:
        message = f"The server cannot use its database ({error}); check its disk for free space."
        if message != self._last_trouble:
            _log.error("%s", message)
        self._last_trouble = message
        return RefusedError("unavailable", message)
