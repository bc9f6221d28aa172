"""Delivery's log as server-sent events."""

import re
from collections.abc import AsyncIterator
from typing import NamedTuple

import anyio
import anyio.to_thread
from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from lstc.data.result import Result
from trevi.connectors.outputs.rendering import json_line
from trevi.deploy import tokens
from trevi.desk.web.context import Desk
from trevi.protocol.delivery import Cursor, Filter, Pull, Repeats, Skip, Subscribe
from trevi.protocol.errors import RefusedError, TreviError
from trevi.protocol.message import Reply, Request

MAX_STREAMS = 64
_WAIT_S = 2
_EVENT_ID = re.compile(r"(?:([0-9a-f]{1,64})-)?([0-9]{1,18})")
_RESTORED = Result(
    id="gap-restored",
    event="gap",
    reason="Your last event is not in this log, as after a restore; stories go on from now.",
)
# Streams wait in threads of their own, so that they leave the pages theirs.
_threads = anyio.CapacityLimiter(MAX_STREAMS)
_open: set[object] = set()


class Asked(NamedTuple):
    filter: Filter
    query: str | None
    skip: Skip | None

    def starting_at(self, cursor: Cursor) -> Pull:
        """Repeats are judged by what is sent from there on."""
        repeats = Repeats(skip=self.skip, since=cursor.seq) if self.skip else None
        return Pull(
            cursor=cursor, filter=self.filter, query=self.query, repeats=repeats, wait=_WAIT_S
        )


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Counted with no wait after the check, since clients come back all at once."""
        if len(_open) >= MAX_STREAMS:
            raise HTTPException(503, f"{MAX_STREAMS} streams are open; close one, or use ZeroMQ.")
        _open.add(self)
        try:
            await super().__call__(scope, receive, send)
        finally:
            _open.discard(self)


async def stream(
    desk: Desk, token: tokens.Token, wanted: Asked, from_start: bool, last_event_id: str
) -> EventStream:
    resumed = _EVENT_ID.fullmatch(last_event_id.strip())
    if last_event_id and not resumed:
        raise HTTPException(422, "Last-Event-ID is not one of ours; send an event's id, or none.")
    if resumed and resumed[1]:  # This needs no server: EventSource gives up for good on an error.
        cursor = Cursor(log=resumed[1], seq=int(resumed[2]))
    else:
        cursor = (await _call(desk, Subscribe(from_start=from_start))).cursor
        cursor = Cursor(log=cursor.log, seq=int(resumed[2])) if resumed else cursor
    return EventStream(_events(desk, token, wanted, cursor), headers={"X-Accel-Buffering": "no"})


async def _events(
    desk: Desk, token: tokens.Token, wanted: Asked, cursor: Cursor
) -> AsyncIterator[bytes]:
    messages, pull = b"retry: 1000\n", wanted.starting_at(cursor)
    while not desk.stopping() and tokens.holder(desk.home, token.secret):
        # An id alone keeps the connection alive, and moves the client past what was left out.
        yield messages + _id(pull.cursor.log, pull.cursor.seq) + b"\n"
        try:
            messages, pull = await _next(desk, wanted, pull)
        except TreviError:
            messages = b": the delivery server is away\n"
            await anyio.sleep(1)


async def _next(desk: Desk, wanted: Asked, pull: Pull) -> tuple[bytes, Pull]:
    try:
        page = await _call(desk, pull)
    except RefusedError as refusal:
        if refusal.code != "stale_cursor":
            raise
        cursor = (await _call(desk, Subscribe())).cursor
        gap = _RESTORED.model_copy(update={"seq": cursor.seq})
        return _message(cursor.log, gap), wanted.starting_at(cursor)
    messages = b"".join(_message(pull.cursor.log, event) for event in page.events)
    return messages, pull.model_copy(update={"cursor": page.cursor})


async def _call(desk: Desk, request: Request[Reply]) -> Reply:
    return await anyio.to_thread.run_sync(desk.link.call, request, limiter=_threads)


def _message(log: str, event: Result) -> bytes:
    return _id(log, event.seq) + b"data: " + json_line(event.to_record()) + b"\n"


def _id(log: str, seq: int) -> bytes:
    """With the log's id, since a restore numbers events anew."""
    return f"id: {log}-{seq}\n".encode()
