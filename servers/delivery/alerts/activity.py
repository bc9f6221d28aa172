"""What has lately been sent to a destination, and how it has failed. No I/O."""

from lstc.data.value import Value
from trevi.protocol.dispatch import ATTEMPTS, Report

KEEPS_FAILING = 3
"""Failures in a row, after which the operator is told."""
_DELIVERIES_KEPT = 10


class Activity(Value, frozen=True):
    deliveries: list[tuple[int, float]] = []
    """Each seq with its time, newest first."""
    failures: int = 0
    error: str | None = None
    error_at: float | None = None
    is_testing: bool = False
    test_error: str | None = None

    def after(self, report: Report, now: float) -> "Activity":
        if report.about == "test":
            return self.model_copy(update={"is_testing": False, "test_error": report.error})
        changes: dict[str, object] = {}
        if report.sent:
            latest = [(seq, now) for seq in reversed(report.sent)]
            latest += [it for it in self.deliveries if it[0] not in report.sent]
            changes |= {"deliveries": latest[:_DELIVERIES_KEPT], "failures": 0}
        if report.error:
            changes |= {"error": report.error, "error_at": now}
            changes["failures"] = self._failures_after(report)
        return self.model_copy(update=changes)

    def _failures_after(self, report: Report) -> int:
        if report.about in ("gone", "digest"):  # It is not tried again.
            return max(self.failures, KEEPS_FAILING)
        earlier = 0 if report.sent else self.failures
        if report.dead_letter is not None:  # All the tries of a refused story count as one.
            earlier = max(0, earlier - (ATTEMPTS - 1))
        return earlier + 1
