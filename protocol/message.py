"""The base of all requests: each has a method, a server, the roles allowed, and a reply."""

from typing import ClassVar, Generic, Literal, TypeVar

from pydantic import Field

from lstc.data.value import Value

__all__ = ["MAX_WAIT_S", "Done", "LongPoll", "Request", "Role", "ServerName", "Value"]

Role = Literal["feed", "subscribe", "worker", "admin"]
ServerName = Literal["parser", "lexical", "delivery"]
Reply = TypeVar("Reply", bound=Value)

MAX_WAIT_S = 30


class Done(Value, frozen=True):
    """The reply that says only that a request was carried out."""


class Request(Value, Generic[Reply], frozen=True):
    server: ClassVar[ServerName]
    method: ClassVar[str]
    roles: ClassVar[tuple[Role, ...]]
    """A key needs one of these."""

    @classmethod
    def reply_type(cls) -> type[Reply]:
        parents = (it.__pydantic_generic_metadata__ for it in cls.mro() if issubclass(it, Request))
        kind: type[Reply] = next(parent["args"][0] for parent in parents if parent["args"])
        return kind


class LongPoll(Request[Reply], Generic[Reply], frozen=True):
    """A request that the server may keep until it has something to say."""

    wait: float = Field(default=0, ge=0, le=MAX_WAIT_S)
