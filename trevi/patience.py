"""Ride out a server's restart or a full backlog."""

import logging
import time

from protocol.errors import RefusedError, TreviError, UnreachableError
from protocol.message import Reply, Request
from protocol.proxy import Proxy

_log = logging.getLogger(__name__)
_PAUSE_S = 0.25
_REMIND_EVERY_S = 60


class PatientProxy:
    """Asks again, which every request of a client allows.

    A server that has never answered is reported at once: most likely it was never started.
    """

    def __init__(self, proxy: Proxy, patience_s: float) -> None:
        self.proxy = proxy
        self._patience_s = patience_s
        self._has_answered = False
        self._last_warning = -float("inf")

    def call(self, request: Request[Reply]) -> Reply:
        due = time.monotonic() + self._patience_s
        while True:
            try:
                reply = self.proxy.call(request)
            except RefusedError as refusal:
                if refusal.code not in ("busy", "unavailable"):
                    raise
                self._has_answered, due = True, time.monotonic() + self._patience_s
                self._pause(refusal)
            except UnreachableError as error:
                if not self._has_answered or time.monotonic() > due:
                    raise
                self._pause(error)
            else:
                self._has_answered = True
                return reply

    def _pause(self, error: TreviError) -> None:
        if time.monotonic() > self._last_warning + _REMIND_EVERY_S:
            _log.warning("Waiting: %s", error)
            self._last_warning = time.monotonic()
        time.sleep(_PAUSE_S)
