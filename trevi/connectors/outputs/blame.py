"""Decide whether a webhook fails because of one event, or because its receiver is down. No I/O."""

from dataclasses import dataclass, field

ATTEMPTS = 3
OTHERS_TAKEN = 20
"""Each is posted just before or just after the failing event, by the toss of a coin. So however
an outage comes and goes, the chance that it lets this many through, and never that one, is 2**-20.
"""
FAILURES_ALONE = 6

_ABOUT_THE_EVENT = {400, 409, 413, 422, 451}
_ABOUT_THE_RECEIVER = {None, 408, 429, 502, 503, 504}  # None is no answer.


@dataclass(slots=True)
class FailureRecord:
    """What the receiver has answered since one event began to fail."""

    earlier_status: int | None = None
    """What the event got when it was tried out of turn, while the receiver was taking others."""
    failures: int = 0
    others_taken: int = 0
    others_failed: dict[int, int | None] = field(default_factory=dict)
    """Each one's status, by its number, since the first was taken."""
    _rejections: int = 0
    _failures_alone: int = 0

    def failed(self, status: int | None, is_alone: bool) -> None:
        """`is_alone` says that no other event is waiting to be tried."""
        is_rejection = status in _ABOUT_THE_EVENT or (status and status == self.earlier_status)
        self.failures += 1
        self._rejections = self._rejections + 1 if is_rejection else 0
        is_telling = is_alone and self.others_taken and status not in _ABOUT_THE_RECEIVER
        self._failures_alone = self._failures_alone + 1 if is_telling else 0

    def other_failed(self, seq: int, status: int | None) -> None:
        if self.others_taken:
            self.others_failed[seq] = status

    def is_proven(self) -> bool:
        return self.others_taken >= OTHERS_TAKEN

    def blames_the_event(self) -> bool:
        return (
            self._rejections >= ATTEMPTS
            or self.is_proven()
            or self._failures_alone >= FAILURES_ALONE
        )
