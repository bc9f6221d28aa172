"""What fetching a feed and calling a webhook have in common."""

import contextlib
import email.utils
from datetime import UTC, datetime
from importlib.metadata import version

import httpx

from lstc.errors import TreviError

TIMEOUT_S = 30
USER_AGENT = f"trevi/{version('trevi-news')}"
_MAX_RETRY_AFTER_S = 365 * 86_400  # `sleep` refuses a number that is too large.


def open_client() -> httpx.Client:
    return httpx.Client(
        headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT_S, follow_redirects=True
    )


def shown(url: str) -> str:
    """Without the password and the query, which may be secret. Refuses what is no web address."""
    with contextlib.suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return str(parsed.copy_with(userinfo=b"", query=None, fragment=None))
    raise TreviError("That is not a web address; write one as in https://example.org/path.")


def retry_after(response: httpx.Response) -> float:
    """The seconds that `Retry-After` asks for. A date is read by the other side's own clock."""
    value, seconds = response.headers.get("Retry-After", ""), 0.0
    if value.isdecimal():
        seconds = float(value)
    elif until := _date(value):
        now = _date(response.headers.get("Date", "")) or datetime.now(UTC)
        seconds = (until - now).total_seconds()
    return min(max(seconds, 0), _MAX_RETRY_AFTER_S)


def _date(text: str) -> datetime | None:
    try:
        when = email.utils.parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return when if when.tzinfo else when.replace(tzinfo=UTC)
