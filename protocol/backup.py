"""The backup message, which all three servers answer."""

from pydantic import Field

from trevi.protocol.message import LongPoll, Value


class BackedUp(Value, frozen=True):
    done: bool


class BackUp(LongPoll[BackedUp], frozen=True):
    """Copy the server's file, as it is now, into a folder on its host. Ask again until done."""

    method, roles = "back_up", ("admin",)
    folder: str = Field(pattern=r"^/[^\x00]*$", max_length=4_000)
