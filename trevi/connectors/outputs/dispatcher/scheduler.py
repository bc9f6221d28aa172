"""Give every turn a thread while it sends, and none while it waits."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from trevi.connectors.outputs.dispatcher.channels import Channels
from trevi.connectors.outputs.dispatcher.exchange import Exchange
from trevi.connectors.outputs.dispatcher.turn import TurnInHand
from trevi.connectors.outputs.sender import LONGEST_PAUSE_S
from trevi.protocol.dispatch import PullMany, Turn

_log = logging.getLogger(__name__)
# Apart, so that neither a slow mail server nor any number of dead receivers can take them all.
_THREADS = {"sound": 1_000, "failing": 250, "mail": 16, "pull": 1}
# Hundreds of busy threads would spend their time in handing Python's lock to each other. So a few
# start at a time, and one that takes long is taken to be waiting for its receiver.
_BUSY_AT_ONCE, _COUNTS_AS_WAITING_S = 12, 0.06
_PULL_WAIT_S = 10
_TICK_S = 0.1
_TICKS_A_REFRESH = 10
_FINISH_WITHIN_S = 5


@dataclass(slots=True)
class _Work:
    task: asyncio.Task[None] = field(init=False)
    should_end: asyncio.Event = field(default_factory=asyncio.Event)


class Dispatcher:
    def __init__(self, exchange: Exchange, channels: Channels) -> None:
        self._exchange, self._channels = exchange, channels
        self._pools = {name: ThreadPoolExecutor(size, name) for name, size in _THREADS.items()}
        self._starting = {name: asyncio.Semaphore(_BUSY_AT_ONCE) for name in _THREADS}
        self._work: dict[str, _Work] = {}

    def run(self, stopping: Callable[[], bool]) -> None:
        """It returns soon after being told to, though a thread may still wait for a receiver."""
        asyncio.run(self._run(stopping))

    async def _run(self, stopping: Callable[[], bool]) -> None:
        puller = asyncio.create_task(self._pull())
        _log.info("Ready for work.")
        for tick in itertools.count(1):
            await asyncio.wait([puller], timeout=_TICK_S)
            if stopping() or puller.done():
                break
            if tick % _TICKS_A_REFRESH == 0:
                self._channels.refresh()
        puller.cancel()
        for work in self._work.values():
            work.should_end.set()
        if self._work:  # What is being sent now should be recorded, or it is sent again.
            await asyncio.wait([it.task for it in self._work.values()], timeout=_FINISH_WITHIN_S)
        with contextlib.suppress(asyncio.CancelledError):
            await puller

    async def _pull(self) -> None:
        after, loop = 0, asyncio.get_running_loop()
        while True:
            request = PullMany(after=after, wait=_PULL_WAIT_S)
            pulled = await loop.run_in_executor(self._pools["pull"], self._exchange.call, request)
            self._begin(pulled.turns)
            after = pulled.last

    def _begin(self, turns: list[Turn]) -> None:
        for turn in turns:
            if earlier := self._work.get(turn.ticket.name):
                earlier.should_end.set()
            work = self._work[turn.ticket.name] = _Work()
            work.task = asyncio.create_task(self._take(turn, work, earlier))

    async def _take(self, turn: Turn, work: _Work, earlier: _Work | None) -> None:
        """One turn of a subscription at a time, so that its events stay in order."""
        if earlier:
            await earlier.task
            del earlier  # Or a busy subscription would keep a chain of them.
        while not work.should_end.is_set():
            try:
                await self._step_through(turn, work)
                break
            except Exception:
                _log.exception("Failed on %r, and will try again", turn.ticket.name)
                await _pause(LONGEST_PAUSE_S, work)
        if self._work[turn.ticket.name] is work:
            del self._work[turn.ticket.name]

    async def _step_through(self, turn: Turn, work: _Work) -> None:
        in_hand = TurnInHand(turn, self._exchange, self._channels)
        steps, loop = in_hand.steps(), asyncio.get_running_loop()
        while not work.should_end.is_set():
            pool = (
                "mail" if turn.destination.email else "failing" if in_hand.is_failing else "sound"
            )
            async with self._starting[pool]:
                step = loop.run_in_executor(self._pools[pool], next, steps, None)
                await asyncio.wait([step], timeout=_COUNTS_AS_WAITING_S)
            if (pause_s := await step) is None:
                return
            if pause_s:
                await _pause(pause_s, work)


async def _pause(seconds: float, work: _Work) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(work.should_end.wait(), seconds)
