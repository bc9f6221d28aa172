"""The subscriber's side of the log: pull, hand over, and only then acknowledge."""

import logging
import math
import time
from collections import deque
from typing import Self

from lstc.data.result import Result
from trevi.client.retry import RETRY_TIMEOUT_S, RetryingProxy
from trevi.deploy.home import Home
from trevi.protocol.delivery import (
    Ack,
    Cursor,
    Filter,
    IsWithdrawn,
    Page,
    Pull,
    SetAside,
    Subscribe,
)
from trevi.protocol.errors import RefusedError, TreviError
from trevi.protocol.message import Reply, Request
from trevi.protocol.proxy import SharedProxy

_log = logging.getLogger(__name__)
_PAGE = 200
_WAIT_S = 2.0
# Passing over other people's stories moves the cursor too, but is not worth a commit each time.
_SAVE_EVERY_S = 5.0


class Subscription:
    """An iterator of results, from `Client.subscribe`.

    A result counts as dealt with when the next is asked for, or at `ack()`. So the one in hand
    when a loop breaks or raises is sent again to the next connection with this name.
    """

    def __init__(
        self,
        home: Home,
        request: Subscribe,
        count: int | None,
        idle: float | None,
        shared: SharedProxy | None = None,
    ) -> None:
        self._idle = math.inf if idle is None else idle
        self._remaining = math.inf if count is None else count
        self._servers = RetryingProxy(home, "subscribe", max(self._idle, RETRY_TIMEOUT_S), shared)
        try:
            self._check_query(request)
            self._start(request)
        except TreviError:
            self._servers.proxy.close()
            raise

    def _check_query(self, request: Subscribe) -> None:
        """Ask without the name, so that an older server stores nothing in the query's place."""
        if request.query is None and request.skip is None:
            return
        from trevi.protocol.queries import query_tree  # Slow to import, and feeders never need it.

        query_tree(Filter(), request.query)
        terms = self._servers.call(Subscribe(query=request.query, skip=request.skip))
        if terms.query != request.query or bool(terms.repeats) != bool(request.skip):
            raise TreviError(
                "The delivery server is from before there were queries and storylines, and would "
                "send every story; upgrade it, or use the filter options."
            )

    def _start(self, request: Subscribe) -> None:
        self._terms = self._servers.call(request)
        self._page: deque[Result] = deque()
        self._pulled = self._terms.cursor
        self._retry: Result | None = None
        self._in_hand = 0
        self._handed = self._done = self._saved = self._pulled.seq
        self._saved_at = time.monotonic()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        self._finish()
        if not self._page or not self._remaining:
            self._save()
        if not (self._remaining and (self._page or self._fill())):
            raise StopIteration
        result = self._page.popleft()
        self._in_hand, self._handed = result.seq, max(self._handed, result.seq)
        self._remaining -= 1
        if result.event == "gap":
            _log.warning("%s", result.reason)
        return result

    def ack(self) -> None:
        """Record now that every result handed over so far is dealt with."""
        self._finish()
        self._save()

    def set_aside(self, reason: str) -> None:
        """Pass over the result in hand. `trevi parked` lists it, and can have it sent again."""
        if self._terms.claim is None:
            raise TreviError("Only a durable subscription can set a result aside; give it a name.")
        self._report(reason.strip()[:1_000] or "no reason was given")

    def upcoming(self) -> list[Result]:
        """Some of the results that wait behind the one in hand. They will still come in turn."""
        if len(self._page) < _PAGE and (page := self._pull(_PAGE, wait=0, retries=False)):
            self._page.extend(page.events)
        return list(self._page)

    def still_stands(self, result: Result) -> bool:
        """False if the story has been killed or withheld since this result of it."""
        cursor = Cursor(log=self._pulled.log, seq=result.seq)
        answer = self._call(IsWithdrawn(cursor=cursor))
        return answer is not None and not answer.withdrawn

    def close(self) -> None:
        try:
            if ack := self._due_ack():
                self._saved = self._done
                self._servers.proxy.call(ack)
        except TreviError as error:
            _log.warning("The last results will be sent again: %s", error)
        finally:
            self._servers.proxy.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, request: Request[Reply]) -> Reply | None:
        """None if the log has been restored from a backup, and was taken up afresh."""
        try:
            return self._servers.call(request)
        except RefusedError as refusal:
            if refusal.code != "stale_cursor":
                raise
        _log.warning(
            "The servers were restored from a backup. A subscription that was in it goes back to "
            "its place there; any other goes on from now, and may have missed some stories."
        )
        name = self._terms.claim.name if self._terms.claim else None
        wanted, query, repeats = self._terms.filter, self._terms.query, self._terms.repeats
        skip = repeats.skip if repeats else None
        self._start(Subscribe(name=name, filter=wanted, query=query, skip=skip, replace=True))
        return None

    def _fill(self) -> bool:
        """Wait for the next page with results in it; False if the idle time passes first."""
        due = time.monotonic() + self._idle
        while True:
            wait = min(_WAIT_S, max(0, due - time.monotonic()))
            if not (page := self._pull(int(min(_PAGE, self._remaining)), wait, retries=True)):
                continue
            self._retry = page.again
            self._page.extend([page.again, *page.events] if page.again else page.events)
            if self._page:
                return True
            self._handed = self._done = page.cursor.seq
            is_idle = not page.more and time.monotonic() >= due
            if is_idle or time.monotonic() > self._saved_at + _SAVE_EVERY_S:
                self._save()
            if is_idle:
                return False

    def _pull(self, limit: int, wait: float, retries: bool) -> Page | None:
        terms = dict(self._terms) | {"cursor": self._pulled}
        if self._terms.claim:
            del terms["query"]  # The server has it, and it may be long.
        if page := self._call(Pull(**terms, limit=limit, wait=wait, retries=retries)):
            self._pulled = page.cursor
        return page

    def _finish(self) -> None:
        if self._retry:
            self._report(None)
        self._done = self._handed

    def _report(self, reason: str | None) -> None:
        assert self._terms.claim
        cursor, self._retry = Cursor(log=self._pulled.log, seq=self._in_hand), None
        self._call(SetAside(claim=self._terms.claim, cursor=cursor, reason=reason))

    def _save(self) -> None:
        if (ack := self._due_ack()) and self._call(ack):
            self._saved, self._saved_at = self._done, time.monotonic()

    def _due_ack(self) -> Ack | None:
        if self._terms.claim is None or self._done == self._saved:
            return None
        return Ack(claim=self._terms.claim, cursor=Cursor(log=self._pulled.log, seq=self._done))
