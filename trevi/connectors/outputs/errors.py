"""How sending to a destination can fail."""

from lstc.errors import TreviError


class SendError(TreviError):
    """The receiver did not take an event. `status` is HTTP's, or None if there was no answer."""

    def __init__(self, reason: str, status: int | None = None, retry_after_s: float = 0) -> None:
        super().__init__(reason)
        self.status, self.retry_after_s = status, retry_after_s


class ReceiverGoneError(TreviError):
    """The receiver answered 410, by which Standard Webhooks asks the sender to stop."""
