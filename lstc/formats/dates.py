"""Times as wires write them: ISO 8601, RFC 822, and the spellings that feeds make of those."""

import contextlib
import functools
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

from dateutil import parser

# The mail parser forgives too much: it would read "02:00 PM" as two in the morning.
_RFC_822 = re.compile(
    r"(\w+, *)?\d\d? \w+ \d{2,4} \d\d?:\d\d(:\d\d)?( [+-]\d{4}| UTC?| GMT| Z| [ECMP][SD]T)?"
)
# dateutil fills in what is missing, and guesses at 02/03/2030.
_WHOLE_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?\w*\W+[^\W\d]+\W+\d{2,4}|[^\W\d]+\W+\d\d?\w*\W+\d{4})"
    r"\D+\d\d?:\d\d|[^\W\d]+ +\d\d? \d\d:\d\d.* \d{4}$"
)
# A weekday, a comment, and a name beside an offset: dateutil takes "GMT+1" for an hour behind.
_NOISE = re.compile(
    r"^[^\W\d]+\.?, *|\(.*\)$|(?!OCT|SEPT)(?<![A-Z])(?:UTC|[A-Z]{2,3}T)(?= ?[+-]\d)"
    r"|(?<=[+-]\d{4}) [A-Z]{3,4}$"
)
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}
# Their abbreviations are known. India's is left out, as IST is also Ireland's and Israel's.
_PLACES = """UTC Europe/London Europe/Lisbon Europe/Berlin Europe/Athens Europe/Moscow Asia/Tokyo
    Asia/Seoul Asia/Hong_Kong Australia/Sydney Pacific/Auckland Africa/Johannesburg
    America/New_York America/Chicago America/Denver America/Los_Angeles"""


@functools.cache
def zones() -> dict[str, tzinfo]:
    """By their abbreviations, such as CEST."""
    seasons = [
        datetime(2025, it, 1, tzinfo=ZoneInfo(at)) for at in _PLACES.split() for it in (1, 7)
    ]
    known = {str(it.tzname()): timezone(it.utcoffset() or timedelta()) for it in seasons}
    others = {"UT": UTC, "Z": UTC, "MEZ": known["CET"], "MESZ": known["CEST"]}
    return {**known, **others, **{name: ZoneInfo(place) for name, place in _REGIONS.items()}}


@functools.lru_cache(maxsize=64)  # An item asks for one time several times.
def moment(written: str) -> datetime | None:
    """None if it cannot be read, and naive if it is ISO 8601 or RFC 822 with no zone."""
    for parse in (_standard, _spelled):
        with contextlib.suppress(ValueError, OverflowError):
            read = parse(written)
            return read.astimezone(UTC) if read.tzinfo else read
    return None


def _standard(written: str) -> datetime:
    if _RFC_822.fullmatch(written):
        return parsedate_to_datetime(written.replace("-0000", "+0000"))
    return datetime.fromisoformat(written.upper())


def _spelled(written: str) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        return zones().get(name or "") if offset is None else offset

    written = _NOISE.sub("", written[:100])
    if not _WHOLE_DATE.search(written):
        raise ValueError("not a whole date")
    if not (read := parser.parse(written, tzinfos=zone)).tzinfo:
        raise ValueError("no known zone")
    return in_zone(read.replace(tzinfo=None), read.tzinfo)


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
