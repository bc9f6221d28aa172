"""The dispatcher's connection to the delivery server. It waits out any outage."""

import threading
from collections.abc import Callable

from lstc.query import StoryDocument
from trevi.client.batching import Batcher
from trevi.protocol import dispatch as messages
from trevi.protocol.dispatch import MAX_A_REQUEST, Report, Ticket, Wanted
from trevi.protocol.errors import RefusedError, TreviError, UnreachableError
from trevi.protocol.message import Reply, Request
from trevi.protocol.proxy import Servers
from trevi.protocol.retry import retry

_CALLS_AT_ONCE = 8


class VoidedError(TreviError):
    """The subscription was changed or removed after its turn was pulled."""


class Exchange:
    """For any number of threads. Their fetches and reports travel in batches."""

    def __init__(self, servers: Servers, stopping: Callable[[], bool]) -> None:
        self._servers, self._stopping = servers, stopping
        self._calls = threading.Semaphore(_CALLS_AT_ONCE)
        self._fetches = Batcher(self._fetch_all, MAX_A_REQUEST)
        self._reports = Batcher(self._report_all, MAX_A_REQUEST)

    def call(self, request: Request[Reply]) -> Reply:
        def give_up(error: BaseException) -> bool:
            is_outage = not isinstance(error, RefusedError) or error.code == "unavailable"
            return self._stopping() or not is_outage

        with self._calls:
            failures = RefusedError, UnreachableError
            return retry(lambda: self._servers.call(request), failures, give_up=give_up)

    def fetch(self, ticket: Ticket, seq: int) -> StoryDocument | None:
        """None if the event is not to be sent."""
        instruction, document = self._fetches.ask(Wanted(ticket=ticket, seq=seq))
        if instruction == "void":
            raise VoidedError
        return document if instruction == "send" else None

    def report(self, report: Report) -> None:
        """It returns once the report is stored."""
        self._reports.ask(report)

    def _fetch_all(self, wanted: list[Wanted]) -> list[tuple[str, StoryDocument | None]]:
        fetched = self.call(messages.Fetch(wanted=wanted))
        documents = {event.seq: StoryDocument(event) for event in fetched.events}
        return [
            (instruction, documents.get(it.seq))
            for it, instruction in zip(wanted, fetched.instructions, strict=False)
        ]

    def _report_all(self, reports: list[Report]) -> list[None]:
        self.call(messages.SendReports(reports=reports))
        return [None] * len(reports)
