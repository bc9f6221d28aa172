"""Messages as bytes: one msgpack map a frame."""

from collections.abc import Mapping
from typing import Any

import msgpack
from pydantic import ValidationError

from lstc.data.value import Int64
from trevi.protocol.errors import RefusedError, first_fault
from trevi.protocol.message import Reply, Request, Value

VERSION = 1
MAX_FRAME_BYTES = 32 * 2**20
NO_ID = 0
"""On a reply to a request whose id could not be read, and on probes."""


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
    try:
        content = msgpack.unpackb(frame)
    except ValueError as error:
        cause = str(error) or type(error).__name__
        raise RefusedError(
            "malformed", f"The frame is not one msgpack map with string keys ({cause:.100})."
        ) from None
    return _checked(Envelope, content)


def check_size(size: int, limit: int = MAX_FRAME_BYTES) -> None:
    if size > limit:
        raise RefusedError(
            "too_large",
            f"The message is {size:,} bytes, over the limit of {limit:,}; send less at a time.",
        )


def encode_request(number: int, request: Request[Any]) -> bytes:
    return _frame(number, method=request.method, params=request.to_record())


def encode_reply(number: int, reply: Value | RefusedError) -> bytes:
    if isinstance(reply, RefusedError):
        return _frame(number, error={"code": reply.code, "message": reply.message})
    return _frame(number, result=reply.to_record())


def _frame(number: int, **content: object) -> bytes:
    frame: bytes = msgpack.packb({"v": VERSION, "id": number, **content})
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
