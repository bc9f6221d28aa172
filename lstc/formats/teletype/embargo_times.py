"""When an embargo that is given in words ends. Whatever is not understood gives no time at all."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from lstc.formats.dates import in_zone, zones

_MONTHS = (
    *("jan(?:uary?|vier)?", "feb(?:ruary?)?|f[ée]v(?:rier)?", "mar(?:ch|s)?|mär(?:z)?|mrz"),
    *("apr(?:il)?|avr(?:il)?", "ma[yi]", "jun[ei]?|juin", "jul[yi]?|juillet", "aug(?:ust)?|août"),
    *("sep(?:t|tember|tembre)?", "o[ck]t(?:ober|obre)?", "nov(?:ember|embre)?"),
    "d[eé][cz](?:ember|embre)?",
)
_WEEKDAYS = (
    *("monday|montag|lundi", "tuesday|dienstag|mardi", "wednesday|mittwoch|mercredi"),
    *("thursday|donnerstag|jeudi", "friday|freitag|vendredi", "saturday|samstag|samedi"),
    "sunday|sonntag|dimanche",
)
_ZONE, _MONTH, _WEEKDAY = ("|".join(it) for it in (zones(), _MONTHS, _WEEKDAYS))
_UNIT = r"[ap]\.?m\b\.?|(?:uhr|hrs|hours|h)\b"
_YEAR = rf"(?:,? (20\d\d)\b(?! ?(?:{_UNIT}|(?:{_ZONE})\b)))?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
# Four digits alone may be a year, and two may be anything.
CLOCK = rf"\b(?:\d\d?[:.h]\d\d|\d{{1,4}}(?= ?(?:{_UNIT}))|\d{{4}}(?= ?(?:{_ZONE})\b)|noon|midnight)"
WHEN = (
    rf"(?:{CLOCK}|\b(?:{_WEEKDAY}|tomorrow|morgen|demain|next week|\d+/\d+|\d{{4}}-\d\d)\b"
    rf"|\b(?:{_MONTH})\.? \d|\d(?:st|nd|rd|th|\.)? (?:{_MONTH})\b)"
)
"""Anything that speaks of a time or a day."""

_PARTS = {
    "iso": r"(\d{4})-(\d\d)-(\d\d)\b",
    "dotted": r"(\d\d?)\.(0?[1-9]|1[0-2])\.(20\d\d)?",
    "day first": rf"{_DAY}\.? ({_MONTH})\b{_YEAR}",
    "month first": rf"({_MONTH})\.? {_DAY}{_YEAR}",
    "weekday": rf"({_WEEKDAY})\b",
    "clock": rf"({CLOCK}) ?({_UNIT})? ?(?:({_ZONE})\b)?",
    "filler": r"[ ,:(]|(?:until|till|to|at|on|after|before|for|release|use|publication"
    r"|bis|am|um|den|jusqu'(?:à|au)|à|le)\b",
}
_END = re.compile(r"$|[.;)\]=]|[-–—] |/$")
_LONG_PAST = timedelta(days=30)


def time_sent(year: str, month: str, day: str, clock: str, zone: str) -> datetime | None:
    """Naive if the message names no zone."""
    try:
        sent = date(2000 + int(year) % 100, _month(month), int(day))
        named = zones()[zone.upper()] if zone else None
        return datetime.combine(sent, time(int(clock[:2]), int(clock[2:])), named)
    except (ValueError, KeyError):
        return None


def release_time(
    wordings: Iterable[str], context: str, sent: datetime | None, time_zone: str | None
) -> datetime | None:
    """`wordings` are what follows each word of embargo; `context` is the rest of the notes."""
    zone = ZoneInfo(time_zone) if time_zone else None
    if sent and zone and not sent.tzinfo:
        sent = in_zone(sent, zone)
    try:
        parts = [part for wording in wordings for part in _parts(wording)]
        days = {_date(kind, it, sent) for kind, it in parts if kind not in ("clock", "weekday")}
        weekdays = {_index(it[1], _WEEKDAYS) for kind, it in parts if kind == "weekday"}
        # The day may be given elsewhere, as in the slug "Adv26".
        is_elsewhere = not days and re.search(rf"{WHEN}|\badv\d\d", context, re.I)
        if len(days) > 1 or len(weekdays) > 1 or is_elsewhere:
            return None
        clocks = [_clock(it, zone) for kind, it in parts if kind == "clock"]
        return max(_instant(*clock, days, weekdays, sent) for clock in clocks)
    except (ValueError, OverflowError):
        return None


def _parts(wording: str) -> list[tuple[str, re.Match[str]]]:
    parts = []
    while not _END.match(wording):
        for kind, pattern in _PARTS.items():
            if match := re.match(pattern, wording, re.I):
                parts += [] if kind == "filler" else [(kind, match)]
                wording = wording[match.end() :]
                break
        else:
            raise ValueError("an unknown word may be a day or a zone")
    if re.search(WHEN, wording, re.I):
        raise ValueError("a later sentence may change the time")
    return parts


def _index(word: str, names: Iterable[str]) -> int:
    return [bool(re.fullmatch(name, word, re.I)) for name in names].index(True)


def _month(word: str) -> int:
    return int(word) if word.isdecimal() else _index(word, _MONTHS) + 1


def _date(kind: str, match: re.Match[str], sent: datetime | None) -> date:
    order = {"iso": (3, 2, 1), "month first": (2, 1, 3)}.get(kind, (1, 2, 3))
    day, month, year = (match[at] for at in order)
    if year:
        return date(int(year), _month(month), int(day))
    if sent is None:
        raise ValueError("no year")
    earliest = sent.date() - _LONG_PAST
    read = date(earliest.year, _month(month), int(day))
    return read if read >= earliest else read.replace(year=read.year + 1)


def _clock(match: re.Match[str], default: tzinfo | None) -> tuple[timedelta, tzinfo]:
    """The time since the day began. Midnight is its end, which is the later reading."""
    written, unit = match[1].lower(), (match[2] or "").lower()
    digits = {"noon": "1200", "midnight": "2400"}.get(written) or re.sub(r"\D", "", written)
    hour, minute = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    zone = zones()[match[3].upper()] if match[3] else default
    if zone is None or minute > 59 or hour > 24:
        raise ValueError("no zone, or no time")
    if unit.startswith(("a", "p")) and hour <= 12:
        hour = hour % 12 + (12 if unit.startswith("p") else 0)
    elif not unit and re.match("[1-9][:.]", written):
        raise ValueError("4:00 may be in the afternoon")
    return timedelta(hours=hour, minutes=minute), zone


def _instant(
    clock: timedelta, zone: tzinfo, days: set[date], weekdays: set[int], sent: datetime | None
) -> datetime:
    """On the stated day, or else the next such time after the message was sent."""
    if sent and not days:
        sent = sent.astimezone(zone) if sent.tzinfo else in_zone(sent, zone)
        days = {sent.date() + timedelta(days=ahead) for ahead in range(8)}
    else:
        sent = None
    fitting = (day for day in days if not weekdays or day.weekday() in weekdays)
    instants = (in_zone(datetime.combine(day, time()) + clock, zone) for day in fitting)
    return min(it for it in instants if sent is None or it >= sent)
