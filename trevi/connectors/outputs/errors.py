"""How a post to a webhook can fail."""

from lstc.errors import TreviError


class PostError(TreviError):
    """The receiver did not take an event. With no answer at all, there is no status."""

    def __init__(self, reason: str, status: int | None = None, retry_after_s: float = 0) -> None:
        super().__init__(reason)
        self.status, self.retry_after_s = status, retry_after_s


class ReceiverGoneError(TreviError):
    """The receiver answered 410, by which Standard Webhooks asks the sender to stop."""
