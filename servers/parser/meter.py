"""Throughput and latency counters. No I/O, and no clock of its own."""

import bisect
from collections.abc import Callable, Iterable

from trevi.protocol.parser import LATENCY_BOUNDS_S, Flow


class Meter:
    def __init__(self, clock: Callable[[], float]) -> None:
        """The clock is the one that stamps are read from."""
        self._clock = clock
        self._fed = 0
        self._latencies = [0] * (len(LATENCY_BOUNDS_S) + 1)
        self._latency_sum_s = 0.0
        self._moved_at = clock()

    def count_fed(self, count: int) -> None:
        self._fed += count

    def count_delivered(self, stamps: Iterable[int]) -> None:
        self.moved()
        for stamp in stamps:
            latency_s = max(0, self._moved_at - stamp / 10**6)
            self._latencies[bisect.bisect_left(LATENCY_BOUNDS_S, latency_s)] += 1
            self._latency_sum_s += latency_s

    def moved(self) -> None:
        """A story has left the backlog, or the backlog has begun."""
        self._moved_at = self._clock()

    def flow(self, backlog: int, refusal: str | None) -> Flow:
        return Flow(
            fed=self._fed,
            delivered=sum(self._latencies),
            latencies=self._latencies,
            latency_sum_s=self._latency_sum_s,
            stalled_s=max(0, self._clock() - self._moved_at) if backlog else 0,
            refusal=refusal,
        )
