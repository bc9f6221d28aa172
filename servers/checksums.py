"""Store a value with a checksum, so that a damaged row is noticed when it is read."""

import zlib

import msgpack

from lstc.data.value import V, Value

# The checksum is the map's last entry, so a row is plain msgpack with it or without.
_CRC_KEY = b"\xa3crc\xc4\x04"


class DamagedRowError(Exception):
    """A stored value is not what was written."""


def seal(value: Value) -> bytes:
    content: bytes = msgpack.packb(value.to_record() | {"crc": bytes(4)})[:-4]
    return content + _crc(content)


def unseal(kind: type[V], stored: object) -> V:
    """Rows from before there were checksums are checked only by being read."""
    if not isinstance(stored, bytes):
        raise DamagedRowError("it is missing, or not binary")
    if stored[-10:-4] == _CRC_KEY and not has_right_checksum(stored):
        raise DamagedRowError("its checksum is wrong")
    try:
        record = msgpack.unpackb(stored)
        record.pop("crc", None)
        return kind.model_validate(record)
    except (ValueError, TypeError, AttributeError):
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


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
