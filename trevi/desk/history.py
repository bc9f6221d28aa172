"""The last hour's throughput and backlog, for the operations page. No I/O, and no clock."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from trevi.protocol.parser import LATENCY_BOUNDS_S, Flow

KEPT_S = 3_600
_LEAST_STEP_S = 5


@dataclass(frozen=True, slots=True)
class Sample:
    at: float
    backlog: int
    rate: float
    """Stories delivered a second, since the sample before."""
    latencies: Sequence[int]
    """Of those stories, by LATENCY_BOUNDS_S."""


@dataclass(frozen=True, slots=True)
class History:
    samples: tuple[Sample, ...] = ()
    last: tuple[float, Flow] | None = None

    def then(self, now: float, backlog: int, flow: Flow) -> "History":
        if self.last is None:
            return History((), (now, flow))
        at, before = self.last
        if now - at < _LEAST_STEP_S:
            return self
        since = [new - old for new, old in zip(flow.latencies, before.latencies, strict=True)]
        if min(since) < 0:  # The parser server has restarted, and counts from nothing.
            since = flow.latencies
        kept = (sample for sample in self.samples if now - sample.at <= KEPT_S)
        return History((*kept, Sample(now, backlog, sum(since) / (now - at), since)), (now, flow))

    def latency_s(self, share: float) -> float | None:
        """The least of the bounds within which this share of the stories went through."""
        counts = list(map(sum, zip(*(sample.latencies for sample in self.samples), strict=True)))
        if not any(counts):
            return None
        within = zip([*LATENCY_BOUNDS_S, math.inf], itertools.accumulate(counts), strict=True)
        return next(bound for bound, count in within if count >= share * sum(counts))
