"""How much of the log keeps its text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from lstc.data.result import Result


@dataclass(frozen=True, slots=True)
class Retention:
    seconds: float = math.inf
    size: float = math.inf
    """Of the stored results, in bytes."""

    def expired(
        self, oldest: Iterable[tuple[int, float, int]], stored: int, now: float
    ) -> tuple[int, int] | None:
        """From (seq, time of release, size) in order: the last seq to go, and the size left."""
        cut = None
        for seq, released_at, size in oldest:
            if now - released_at <= self.seconds and stored <= self.size:
                break
            stored -= size
            cut = seq, stored
        return cut


def gap(horizon: int) -> Result:
    """It stands in for all that was removed, under the number of the last."""
    return Result(
        id=f"gap-{horizon}",
        seq=horizon,
        event="gap",
        reason=f"Retention removed stories up to event {horizon} before you received them.",
    )
