"""The calling side: a typed proxy of the servers."""

import itertools
import time
from collections.abc import Callable, Mapping
from typing import Protocol, Self

import zmq

from trevi.protocol import codec
from trevi.protocol.errors import UnreachableError
from trevi.protocol.keys import ClientKey
from trevi.protocol.message import LongPoll, Reply, Request, ServerName
from trevi.protocol.pool import Pool

CURVE_OVERHEAD = 64
DEFAULT_TIMEOUT_S = 5.0
_GLANCE_MS = 200


class Servers(Protocol):
    """Whatever answers requests."""

    def call(self, request: Request[Reply]) -> Reply: ...


class Proxy:
    """Sends each request to the server that has its method. For one thread at a time."""

    def __init__(
        self,
        addresses: Mapping[ServerName, str],
        key: ClientKey,
        timeout: float = DEFAULT_TIMEOUT_S,
    ) -> None:
        self._addresses = addresses
        self._key = key
        self._timeout = timeout
        self._sockets: dict[ServerName, zmq.Socket[bytes]] = {}
        self._numbers = itertools.count(codec.NO_ID + 1)

    def call(self, request: Request[Reply]) -> Reply:
        """Return the reply, or raise RefusedError or UnreachableError."""
        number = next(self._numbers)
        frame = codec.encode_request(number, request)
        socket = self._socket(request.server)
        try:
            socket.send(frame)
        except zmq.Again:
            raise self._give_up(request.server) from None
        wait = request.wait if isinstance(request, LongPoll) else 0
        due = time.monotonic() + wait + self._timeout
        while time.monotonic() < due:
            if not socket.poll(_GLANCE_MS):
                if socket.poll(0, zmq.POLLOUT):
                    continue
                break  # With IMMEDIATE, that means the connection is gone, and the reply with it.
            envelope = codec.decode(socket.recv())
            # Others are probes, or answer an interrupted call.
            if envelope.id == number or (envelope.id == codec.NO_ID and envelope.error):
                return envelope.reply(request.reply_type())
        raise self._give_up(request.server)

    def close(self) -> None:
        while self._sockets:
            self._sockets.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _socket(self, server: ServerName) -> zmq.Socket[bytes]:
        if server not in self._sockets:
            socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
            socket.linger = 0
            socket.immediate = True  # Or stale requests pile up while the server is away.
            socket.sndtimeo = round(1000 * self._timeout)
            socket.maxmsgsize = codec.MAX_FRAME_BYTES + CURVE_OVERHEAD
            socket.curve_serverkey = self._key.server_key.encode()
            socket.curve_publickey = self._key.public_key.encode()
            socket.curve_secretkey = self._key.secret_key.encode()
            socket.connect(self._addresses[server])
            self._sockets[server] = socket
        return self._sockets[server]

    def _give_up(self, server: ServerName) -> UnreachableError:
        # A socket whose key was once refused never tries again, so the next call makes a new one.
        self._sockets.pop(server).close()
        return UnreachableError(
            f"The {server} server at {self._addresses[server]} does not answer. Start it with "
            "`trevi up`. If it is running, keys are a likely cause: "
            "check with `trevi keys list` there that it allows your key."
        )


class SharedProxy:
    """For any number of threads. It has as many connections as calls were ever made at once."""

    def __init__(self, connect: Callable[[], Proxy]) -> None:
        self._pool = Pool[None, Proxy](lambda _: connect())

    def call(self, request: Request[Reply]) -> Reply:
        with self._pool.borrow(None) as proxy:
            return proxy.call(request)

    def close(self) -> None:
        self._pool.close()
