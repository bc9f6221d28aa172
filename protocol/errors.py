"""The errors of a call to a server."""

from lstc.errors import TreviError, first_fault

__all__ = ["RefusedError", "TreviError", "UnreachableError", "first_fault"]


class RefusedError(TreviError):
    """The server answered, and the answer is no. docs/protocol.md lists the codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class UnreachableError(TreviError):
    """No answer came in time. The request may or may not have been carried out."""
