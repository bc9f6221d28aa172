"""Decide whether sending fails because of one event, or because the receiver is down. No I/O."""

from dataclasses import dataclass, field

from trevi.protocol.dispatch import ATTEMPTS

OTHERS_TAKEN = 20
"""Each is posted just before or just after the failing event, by the toss of a coin. So however
an outage comes and goes, the chance that it lets this many through, and never that one, is 2**-20.
"""

_ABOUT_THE_EVENT = {400, 409, 413, 422, 451}


@dataclass(slots=True)
class FailureRecord:
    """What the receiver has answered since one event began to fail."""

    earlier_status: int | None = None
    """What the event kept getting out of turn, while the receiver was taking others."""
    failures: int = 0
    others_taken: int = 0
    _status: int | None = None
    _rejections: int = 0
    _first_failed_at: dict[int, int] = field(default_factory=dict)
    """By seq: how many others had been taken when that one first failed."""
    _failed_again: dict[int, int | None] = field(default_factory=dict)
    """By seq: the status of each that failed again after another was taken."""
    _is_flapping: bool = False

    def failed(self, status: int | None) -> None:
        is_rejection = status in _ABOUT_THE_EVENT or (status and status == self.earlier_status)
        self.failures, self._status = self.failures + 1, status
        self._rejections = self._rejections + 1 if is_rejection else 0

    def other_failed(self, seq: int, status: int | None) -> None:
        if self.is_due_again(seq):
            self._failed_again[seq] = status
        elif self.others_taken:
            self._first_failed_at.setdefault(seq, self.others_taken)

    def other_taken(self, seq: int) -> None:
        self.others_taken += 1
        self._is_flapping |= seq in self._first_failed_at

    def is_due_again(self, seq: int) -> bool:
        """Whether another try of that event would tell a bad story from an outage."""
        failed_at = self._first_failed_at.get(seq, self.others_taken)
        return failed_at < self.others_taken and seq not in self._failed_again

    def blames_the_event(self) -> bool:
        return self._rejections >= ATTEMPTS or self.others_taken >= OTHERS_TAKEN

    def suspects(self) -> dict[int, int | None]:
        """The others that failed as this one did, unless the receiver was seen to come and go."""
        if self._is_flapping or self.others_taken < OTHERS_TAKEN:
            return {}
        return {seq: it for seq, it in self._failed_again.items() if it == self._status}
