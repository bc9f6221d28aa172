"""The loop of the two workers that connect: lease, prepare, work, report."""

import contextlib
import faulthandler
import logging
import os
import resource
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import ClassVar

from trevi.protocol import parser
from trevi.protocol.errors import RefusedError, TreviError
from trevi.protocol.lexical import Catalogue, GetCatalogue
from trevi.protocol.message import Reply, Request
from trevi.protocol.parser import Abandon, Begin, Finish, Lease, Stage, TakeLease
from trevi.protocol.proxy import Servers
from trevi.protocol.retry import repeat

_log = logging.getLogger(__name__)
# Short, because a worker notices that it should stop only between requests.
_WAIT_S = 1.0
# A slow worker asks for less, so that it sits on no stories that others could be doing.
_WORK_IN_HAND_S = 1.0
# A backstop for leaks in libraries: supervisor starts a fresh process.
_MAX_GROWTH_KB = 1_500_000

MODELS_KEPT = 16
"""Enough for every live language; older ones are fetched again if a lease names them."""

ModelIds = tuple[str, tuple[str, ...]]
"""A main model's id, and those of the named models beside it."""


class Worker(ABC):
    stage: ClassVar[Stage]
    credit: ClassVar[int] = 256
    """The most stories that it takes at once."""

    def __init__(self, servers: Servers) -> None:
        self._servers = servers
        self._peak_when_ready = 0
        self._asks_for, self._waited_s = 1, 0.0
        self._is_warm = self._has_connected = False

    @abstractmethod
    def prepare(self, models: set[str], lexicon: int) -> None:
        """Get all that work with these snapshots depends on, or raise TreviError."""

    @abstractmethod
    def work(self, lease: Lease) -> Finish: ...

    def prepare_named(self, sets: Collection[ModelIds]) -> None:  # noqa: B027
        """After `prepare`, get the named models that are to run beside those."""

    def lacks(self) -> dict[str, str]:
        """The models that `prepare` had to go without, and why. Their stories wait for others."""
        return {}

    def skips(self) -> dict[str, str]:
        """The named models that it goes without, and why."""
        return {}

    def reconnected(self, catalogue: Catalogue) -> None:  # noqa: B027
        """At the start and after an outage: drop or check what that may have changed."""

    def use_transformers(self, names: dict[str, str]) -> None:  # noqa: B027
        """Take note, before `prepare`, of the transformer that each language is to have."""

    def run(self, stopping: Callable[[], bool]) -> None:
        """Work until told to stop, and wait out whatever is missing: never exit for it."""
        repeat(self._step, TreviError, lambda: stopping() or self._is_bloated())
        _log.info("Stopped, with no work in hand.")

    def _hand_on(self, request: Request[Reply]) -> None:
        """Send results. The wait is not counted as work: smaller leases only slow a busy server."""
        began = time.monotonic()
        self._servers.call(request)
        self._waited_s += time.monotonic() - began

    def _step(self) -> None:
        """After any failure, the next step warms up again."""
        was_warm, self._is_warm = self._is_warm, False
        if not was_warm:
            self._warm_up()
        self._take_turn()
        if not was_warm:
            _log.info("Ready for work.")
        self._is_warm = True

    def _is_bloated(self) -> bool:
        grown = _peak_kb() - self._peak_when_ready if self._peak_when_ready else 0
        if grown > _MAX_GROWTH_KB:
            _log.warning("Grew by %d MB; making way for a fresh process.", grown // 1_000)
        return grown > _MAX_GROWTH_KB

    def _warm_up(self) -> None:
        """Take no lease until work could start at once."""
        catalogue = self._servers.call(GetCatalogue())
        if not self._has_connected:  # `trevi up` reads this as the end of any waiting.
            _log.info("Loading the models and the lexicon.")
        self._has_connected = True
        self.reconnected(catalogue)
        self.use_transformers(catalogue.names or {})
        self.prepare({model.id for model in catalogue.models.values()}, catalogue.lexicon)
        self.prepare_named(
            [(it.id, catalogue.named_ids.get(tag, ())) for tag, it in catalogue.models.items()]
        )
        self._peak_when_ready = self._peak_when_ready or _peak_kb()

    def _take_turn(self) -> None:
        me = parser.WorkerId(host=socket.gethostname(), pid=os.getpid())
        request = TakeLease(
            stage=self.stage,
            worker=me,
            credit=self._asks_for,
            wait=_WAIT_S,
            lacks=self.lacks(),
            skips=self.skips() or None,
        )
        lease = self._servers.call(request)
        if lease.names is not None:
            self.use_transformers(lease.names)
        if not lease.jobs:
            return
        models = {job.model for job in lease.jobs if job.model}
        self.prepare(models, max(job.lexicon or 0 for job in lease.jobs))
        if models & self.lacks().keys():
            return  # The next request gives the lease back, and says why.
        alike = {(job.model, job.named): job for job in lease.jobs}.values()
        self.prepare_named([(job.model, lease.named_for(job)) for job in alike if job.model])
        if not self._servers.call(Begin(lease=lease.id)).held:
            return
        try:
            began, self._waited_s = time.monotonic(), 0.0
            with _watchdog(lease.deadline):
                finish = self.work(lease)
            rate = len(lease.jobs) / max(time.monotonic() - began - self._waited_s, 1e-6)
            self._asks_for = max(1, min(self.credit, int(rate * _WORK_IN_HAND_S)))
            self._servers.call(finish)
        except Exception as error:
            if not _is_the_stories_fault(error):
                self._servers.call(Abandon(lease=lease.id))
                raise
            _log.exception("Failed on %s", ", ".join(repr(job.story.id) for job in lease.jobs))
            self._servers.call(Abandon(lease=lease.id, fault=f"{error!r:.300}"))


def _peak_kb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _is_the_stories_fault(error: Exception) -> bool:
    """As opposed to that of a server, a key, a model or a pipeline."""
    if isinstance(error, RefusedError):
        return error.code in ("malformed", "too_large", "internal")
    return not isinstance(error, TreviError)


@contextlib.contextmanager
def _watchdog(seconds: float) -> Iterator[None]:
    """End the process at the deadline, from a C thread that needs no GIL."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
