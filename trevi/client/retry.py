"""Ride out a server's restart or a full backlog."""

import logging
import time

from trevi.deploy.home import Home
from trevi.deploy.supervisor import Supervisor
from trevi.protocol.errors import RefusedError, TreviError, UnreachableError
from trevi.protocol.message import Reply, Request, Role

_log = logging.getLogger(__name__)
PATIENCE_S = 120
_RESTART_S = 15
_PAUSE_S = 0.25
_REMIND_EVERY_S = 60


class RetryingProxy:
    """Asks again, which every request of a client allows.

    A server that has never answered gets only the time that a restart takes, and none if the
    deployment is down.
    """

    def __init__(self, home: Home, role: Role, patience_s: float = PATIENCE_S) -> None:
        self.proxy = home.proxy(role)
        self._home = home
        self._patience_s = patience_s
        self._has_answered = False
        self._last_warning = -float("inf")

    def call(self, request: Request[Reply]) -> Reply:
        due = time.monotonic() + (self._patience_s if self._has_answered else _RESTART_S)
        while True:
            try:
                reply = self.proxy.call(request)
            except RefusedError as refusal:
                if refusal.code not in ("busy", "unavailable"):
                    raise
                self._has_answered, due = True, time.monotonic() + self._patience_s
                self._pause(refusal)
            except UnreachableError as error:
                if time.monotonic() > due or not (self._has_answered or self._may_be_up()):
                    raise
                self._pause(error)
            else:
                self._has_answered = True
                return reply

    def _may_be_up(self) -> bool:
        return self._home.is_joined() or Supervisor(self._home).is_running()

    def _pause(self, error: TreviError) -> None:
        if time.monotonic() > self._last_warning + _REMIND_EVERY_S:
            _log.warning("Waiting: %s", error)
            self._last_warning = time.monotonic()
        time.sleep(_PAUSE_S)
