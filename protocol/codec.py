"""Messages as bytes: one msgpack map a frame."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import msgpack
from pydantic import ValidationError

from lstc.data.value import Int64, pack_record
from trevi.protocol.errors import RefusedError, first_fault
from trevi.protocol.hosts import HostName
from trevi.protocol.message import Packed, Reply, Request, Value, packed_up_to
from trevi.protocol.steps import Steps, run_to_end

VERSION = 1
MAX_FRAME_BYTES = 32 * 2**20
_DECODED_AT_ONCE_BYTES = 2**20
NO_ID = 0
"""On a reply to a request whose id could not be read, and on probes."""
PING: bytes = msgpack.packb({"v": VERSION, "id": NO_ID, "method": "ping"})
"""Any server answers it, with a probe."""


class Failure(Value, frozen=True):
    code: str
    message: str


class Envelope(Value, frozen=True):
    """A frame whose contents are not yet checked: a request, a result or an error."""

    v: int
    id: Int64
    method: str = ""
    params: dict[str, Any] = {}
    result: dict[str, Any] = {}
    error: Failure | None = None
    hosts: list[HostName] = []
    """Those of a deployment on PostgreSQL, with the one that answers first."""

    def request(self, methods: Mapping[str, type[Request[Any]]]) -> Request[Any]:
        self._check_version()
        if self.method not in methods:
            raise RefusedError(
                "unknown_method",
                f"This server has no method {self.method!r:.60}; it has {', '.join(methods)}.",
            )
        return _checked(methods[self.method], self.params)

    def reply(self, kind: type[Reply]) -> Reply:
        if self.error:
            raise RefusedError(self.error.code, self.error.message)
        self._check_version()
        return _checked(kind, self.result)

    def _check_version(self) -> None:
        if self.v != VERSION:
            raise RefusedError(
                "version",
                f"The message has protocol version {self.v}, and its receiver speaks {VERSION}; "
                "upgrade the older side.",
            )


def decode(frame: bytes) -> Envelope:
    return run_to_end(decoding(frame))


def decoding(frame: bytes) -> Steps[Envelope]:
    try:
        if len(frame) <= _DECODED_AT_ONCE_BYTES:
            content = msgpack.unpackb(frame)
        else:
            unpacker = msgpack.Unpacker(io.BytesIO(frame), max_buffer_size=len(frame))
            content = yield from _unpacking(unpacker, frame, depth=3)  # Envelope, params, a list.
            if unpacker.tell() != len(frame):
                raise ValueError("more follows it")
    except (ValueError, msgpack.UnpackException) as error:
        cause = str(error) or type(error).__name__
        raise RefusedError(
            "malformed", f"The frame is not one msgpack map with string keys ({cause:.100})."
        ) from None
    return _checked(Envelope, content)


def _unpacking(unpacker: msgpack.Unpacker, frame: bytes, depth: int) -> Steps[Any]:
    """The next value, with a step for each item of its outer maps and arrays."""
    yield
    marker = frame[unpacker.tell() : unpacker.tell() + 1]
    if depth and (b"\x90" <= marker <= b"\x9f" or marker in (b"\xdc", b"\xdd")):
        items = []
        for _ in range(unpacker.read_array_header()):
            items.append((yield from _unpacking(unpacker, frame, depth - 1)))
        return items
    if depth and (b"\x80" <= marker <= b"\x8f" or marker in (b"\xde", b"\xdf")):
        entries = {}
        for _ in range(unpacker.read_map_header()):
            if not isinstance(key := unpacker.unpack(), str | bytes):
                raise ValueError("a key is not text")
            entries[key] = yield from _unpacking(unpacker, frame, depth - 1)
        return entries
    return unpacker.unpack()


def check_size(size: int, limit: int = MAX_FRAME_BYTES) -> None:
    if size > limit:
        raise RefusedError(
            "too_large",
            f"The message is {size:,} bytes, over the limit of {limit:,}; send less at a time.",
        )


def encode_request(number: int, request: Request[Any]) -> bytes:
    return _frame(number, method=request.method, params=request.to_record())


def encode_reply(
    number: int, reply: Value | Packed | RefusedError, hosts: Sequence[str] = ()
) -> bytes:
    known = {"hosts": hosts} if hosts else {}
    if isinstance(reply, RefusedError):
        return _frame(number, error={"code": reply.code, "message": reply.message}, **known)
    if isinstance(reply, Packed):
        frame = packed_up_to("result", {"v": VERSION, "id": number, **known}) + reply.content
        check_size(len(frame))
        return frame
    return _frame(number, result=reply.to_record(), **known)


def _frame(number: int, **content: object) -> bytes:
    frame = pack_record({"v": VERSION, "id": number, **content})
    # ZeroMQ drops an oversized frame without a word, so a retry would never end.
    check_size(len(frame))
    return frame


def _checked(kind: type[Reply], content: object) -> Reply:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise RefusedError(
            "malformed", f"The message breaks docs/protocol.md: {first_fault(error)}."
        ) from None
