"""When a digest is due: `daily 07:00 Europe/Rome`, or `hourly :30`."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

_WRITTEN = re.compile(
    r"(?:daily +(?P<hour>[01]?[0-9]|2[0-3])(?=:)|hourly(?: +(?=:))?)"
    r"(?::(?P<minute>[0-5][0-9]))?(?: +(?P<zone>\S+))?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class DigestSchedule:
    hour: int | None
    """None means every hour."""
    minute: int
    zone: ZoneInfo

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _WRITTEN.fullmatch(text)):
            raise ValueError('is no schedule; write "daily 07:00 Europe/Rome" or "hourly :30"')
        try:
            zone = ZoneInfo(found["zone"] or "UTC")
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f"has the unknown time zone {found['zone']!r:.60}; name one as in Europe/Rome"
            ) from None
        return cls(int(found["hour"]) if found["hour"] else None, int(found["minute"] or 0), zone)

    def next_after(self, instant: float) -> float:
        """In Unix time. A daily digest comes once on the days when the clocks change, too."""
        local = datetime.fromtimestamp(instant, self.zone)
        if self.hour is None:
            start_of_minute = instant - instant % 60
            return start_of_minute + 60 * ((self.minute - local.minute - 1) % 60 + 1)
        at = time(self.hour, self.minute, tzinfo=self.zone)
        days = (datetime.combine(local.date() + timedelta(days=n), at) for n in range(3))
        return next(due for day in days if (due := day.timestamp()) > instant)
