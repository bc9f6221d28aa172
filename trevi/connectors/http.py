"""What fetching a feed and calling a webhook have in common."""

import contextlib
import email.utils
import random
import time
from importlib.metadata import version

import httpx

from lstc.errors import TreviError

TIMEOUT_S = 30
_MAX_RETRY_AFTER_S = 3_600


def open_client(follow_redirects: bool) -> httpx.Client:
    headers = {"User-Agent": f"trevi/{version('trevi-news')}"}
    return httpx.Client(headers=headers, timeout=TIMEOUT_S, follow_redirects=follow_redirects)


def shown(url: str) -> str:
    """Without the password and the query, which may be secret. Refuses what is no web address."""
    with contextlib.suppress(httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return str(parsed.copy_with(userinfo=b"", query=None, fragment=None))
    raise TreviError("That is not a web address; write one as in https://example.org/path.")


def back_off(failures: int, first_s: float, longest_s: float) -> float:
    """Doubling, with jitter, so that many clients do not come back at one moment."""
    return min(first_s * 2.0 ** min(failures - 1, 30), longest_s) * random.uniform(0.8, 1)


def retry_after(response: httpx.Response) -> float:
    """The seconds that the other side asks us to wait."""
    value = response.headers.get("Retry-After", "")
    try:
        is_number = value.isdecimal()
        when = None if is_number else email.utils.parsedate_to_datetime(value)
    except ValueError:
        return 0
    seconds = when.timestamp() - time.time() if when else float(value)
    return min(max(seconds, 0), _MAX_RETRY_AFTER_S)
