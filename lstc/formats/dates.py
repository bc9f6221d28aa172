"""Times as wires write them: ISO 8601, basic or extended, and RFC 822."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from email.utils import parsedate_to_datetime

# The mail parser forgives too much: it would read "02:00 PM" as two in the morning.
_RFC_822 = re.compile(
    r"(\w+, *)?\d\d? \w+ \d{2,4} \d\d?:\d\d(:\d\d)?( [+-]\d{4}| UTC?| GMT| Z| [ECMP][SD]T)?"
)


def moment(written: str) -> datetime | None:
    """None if it cannot be read, and naive if it names no zone."""
    try:
        if _RFC_822.fullmatch(written):
            read = parsedate_to_datetime(written)
        else:
            read = datetime.fromisoformat(written.upper())
        return read.astimezone(UTC) if read.tzinfo else read
    except (ValueError, OverflowError):
        return None


def in_zone(local: datetime, zone: tzinfo) -> datetime:
    """When the clocks change, a time may mean two instants; the later releases nothing early."""
    readings = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    return min(readings, key=lambda it: it.utcoffset() or timedelta())


def timestamp(written: str) -> str:
    """ISO 8601 where it can be read, and otherwise as written."""
    read = moment(written)
    return read.isoformat() if read else written


def last_written(updated: str, published: str) -> datetime | None:
    """When a feed's item was last changed. It only orders the item's copies, so UTC is assumed."""
    times = (moment(written) for written in (updated, published))
    return max((it.replace(tzinfo=UTC) for it in times if it), default=None)


def as_version(written: str) -> str:
    """Text that sorts as the times do, or nothing."""
    read = moment(written)
    if read is None or read.tzinfo is None:
        return ""
    return read.isoformat(timespec="milliseconds").replace("+00:00", "Z")
