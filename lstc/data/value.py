"""The base of every plain data type that is stored or sent."""

from typing import Annotated, Any, TypeVar

import msgpack
from pydantic import BaseModel, Field

Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]
"""pydantic reads a text of any length as a number, and msgpack could not write it again."""


class Value(BaseModel, frozen=True, defer_build=True):
    """An immutable, validated record. Unknown fields are ignored, so formats can grow."""

    def to_record(self) -> dict[str, Any]:
        """The value as plain dicts and lists, without the fields that are None."""
        return self.model_dump(exclude_none=True)


V = TypeVar("V", bound=Value)


def pack(value: Value) -> bytes:
    packed: bytes = msgpack.packb(value.to_record())
    return packed


def unpack(kind: type[V], packed: bytes) -> V:
    return kind.model_validate(msgpack.unpackb(packed))
