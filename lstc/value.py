"""The base of every plain data type that is stored or sent."""

from typing import Any, TypeVar

import msgpack
from pydantic import BaseModel


class Value(BaseModel, frozen=True, defer_build=True):
    """Immutable, and checked when made. Unknown fields are ignored, so formats can grow."""

    def to_record(self) -> dict[str, Any]:
        """The value as plain dicts and lists, without the fields that are None."""
        return self.model_dump(exclude_none=True)


V = TypeVar("V", bound=Value)


def pack(value: Value) -> bytes:
    packed: bytes = msgpack.packb(value.to_record())
    return packed


def unpack(kind: type[V], packed: bytes) -> V:
    return kind.model_validate(msgpack.unpackb(packed))
