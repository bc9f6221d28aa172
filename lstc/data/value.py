"""The base of every plain data type that is stored or sent."""

from typing import Annotated, Any, TypeVar

from msgspec import msgpack
from pydantic import BaseModel, Field

Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]
"""pydantic reads a text of any length as a number, and msgpack could not write it again."""


class Value(BaseModel, frozen=True, defer_build=True):
    """An immutable, validated record. Unknown fields are ignored, so formats can grow."""

    def to_record(self) -> dict[str, Any]:
        """The value as plain dicts and lists, without the fields that are None."""
        # As `model_dump`, whose many options take longer to pass on than a small value to write.
        record: dict[str, Any] = self.__pydantic_serializer__.to_python(self, exclude_none=True)
        return record


V = TypeVar("V", bound=Value)


def _as_builtin(value: object) -> str | int | float:
    """msgspec refuses their subclasses, such as NumPy's float64 and lxml's strings."""
    match value:
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float():
            return float(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as msgpack")


def pack_record(record: dict[str, Any]) -> bytes:
    return msgpack.encode(record, enc_hook=_as_builtin)


def pack(value: Value) -> bytes:
    return pack_record(value.to_record())


def unpack(kind: type[V], packed: bytes) -> V:
    return kind.model_validate(msgpack.decode(packed))
