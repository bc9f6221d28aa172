"""Store a value with a checksum, so that a damaged row is noticed when it is read."""

import zlib
from typing import Any

from msgspec import msgpack

from lstc.data.value import V, Value, pack_record

# The checksum is the map's last entry, so a row is plain msgpack with it or without.
_CRC_KEY = b"\xa3crc\xc4\x04"
_LONG_MAP, _SHORT_COUNT = 0xDE, 0x0F


class DamagedRowError(Exception):
    """A stored value is not what was written."""


def seal(value: Value) -> bytes:
    return seal_record(value.to_record())


def seal_record(record: dict[str, Any]) -> bytes:
    content = pack_record(record | {"crc": bytes(4)})[:-4]
    return content + _crc(content)


def with_fields(sealed: bytes, fields: dict[str, Any]) -> bytes:
    """A sealed value with a few new fields in front of its own, which are not decoded."""
    size = header_size(sealed)
    count = len(fields) + (sealed[0] & _SHORT_COUNT if size == 1 else int.from_bytes(sealed[1:3]))
    header, own = (_LONG_MAP << 16 | count).to_bytes(3), memoryview(sealed)[size:-4]
    content = b"".join([header, pack_record(fields)[1:], own])
    return content + _crc(content)


def unseal(kind: type[V], stored: object) -> V:
    """Rows from before there were checksums are checked only by being read."""
    if not isinstance(stored, bytes):
        raise DamagedRowError("it is missing, or not binary")
    if stored[-10:-4] == _CRC_KEY and not has_right_checksum(stored):
        raise DamagedRowError("its checksum is wrong")
    try:
        record = msgpack.decode(stored)
        record.pop("crc", None)
        return kind.model_validate(record)
    except (ValueError, TypeError, AttributeError, RecursionError):
        # Not chained: the cause would quote the story in a log.
        raise DamagedRowError("it cannot be decoded") from None


def is_sound(kind: type[Value], stored: object) -> bool:
    try:
        unseal(kind, stored)
    except DamagedRowError:
        return False
    return True


def has_right_checksum(stored: bytes) -> bool:
    """Far quicker than `is_sound`, but false of a row from before there were checksums."""
    return stored[-4:] == _crc(stored[:-4])


def is_sealed(stored: bytes) -> bool:
    return stored[-10:-4] == _CRC_KEY and has_right_checksum(stored)


def without_checksum(stored: object) -> bytes | None:
    """The value as plain msgpack, with no decoding. None unless it has a right checksum."""
    if not (isinstance(stored, bytes) and is_sealed(stored)):
        return None
    size = header_size(stored)
    return (int.from_bytes(stored[:size]) - 1).to_bytes(size) + stored[size:-10]


def header_size(packed: bytes) -> int:
    """Of a value's map. The header ends with the count of its entries."""
    return 3 if packed[0] == _LONG_MAP else 1


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
