"""Feed what a web address has, once or again and again."""

import contextlib
import io
import itertools
import re
import time
from collections.abc import Callable
from typing import BinaryIO

import httpx

from lstc.errors import TreviError
from lstc.formats.decoding import codec_for, superset
from trevi.connectors.http import open_client, retry_after, shown
from trevi.protocol.retry import retry

MAX_BYTES = 64 * 2**20
_WHOLE_WITHIN_S = 120
_LONGEST_PAUSE_S = 900
_FAILURES_NOTED = 2
_DECLARES_ENCODING = re.compile(
    rb"\s*<\?xml[^>]*encoding|\xef\xbb\xbf|\xff\xfe|\xfe\xff|\x1f\x8b|PK"
)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class FetchError(TreviError):
    def __init__(self, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


def fetch(url: str) -> tuple[BinaryIO, str]:
    """The document, and its address without secrets."""
    fetched: list[tuple[BinaryIO, str]] = []
    Poller(url, lambda content, name: fetched.append((content, name))).poll()
    return fetched[0]


class Poller:
    """`take` feeds a document, and returns when its stories are acknowledged."""

    def __init__(self, url: str, take: Callable[[BinaryIO, str], None]) -> None:
        self._url, self._name, self._take = url, shown(url), take
        self._client = open_client()
        self._conditions: dict[bytes, bytes] = {}

    def run(
        self,
        every_s: float,
        sleep: Callable[[float], None] = time.sleep,
        note_trouble: Callable[[str | None], None] = lambda _: None,
    ) -> None:
        """`note_trouble` is told why it keeps failing, and None after each success."""

        def note_and_go_on(error: BaseException) -> bool:
            if next(failures) >= _FAILURES_NOTED:
                note_trouble(str(error))
            return False

        longest_s = max(_LONGEST_PAUSE_S, every_s)
        while True:
            failures = itertools.count(1)
            retry(
                self.poll,
                FetchError,
                give_up=note_and_go_on,
                first_pause_s=2 * every_s,
                longest_pause_s=longest_s,
                sleep=sleep,
            )
            note_trouble(None)
            sleep(every_s)

    def poll(self) -> None:
        try:
            with self._client.stream("GET", self._url, headers=self._conditions) as answer:
                if answer.status_code == httpx.codes.NOT_MODIFIED and self._conditions:
                    return
                content = self._content(answer)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = error or type(error).__name__
            raise FetchError(f"Cannot fetch {self._name} ({cause}); check the address.") from error
        self._take(content, self._name)
        # Only now, or a failure to feed would be answered with "not modified".
        self._conditions = {
            condition.encode(): answer.headers[validator].encode(answer.headers.encoding)
            for validator, condition in _CONDITIONS.items()
            if validator in answer.headers
        }

    def _content(self, answer: httpx.Response) -> BinaryIO:
        if not answer.is_success:
            message = f"{self._name} answered {answer.status_code}; check the address."
            raise FetchError(message, retry_after(answer))
        content, due = io.BytesIO(), time.monotonic() + _WHOLE_WITHIN_S
        for chunk in answer.iter_bytes():
            content.write(chunk)
            if content.tell() > MAX_BYTES or time.monotonic() > due:
                raise FetchError(
                    f"{self._name} is over {MAX_BYTES // 2**20} MiB or {_WHOLE_WITHIN_S} s; "
                    "download it, and feed the file."
                )
        return io.BytesIO(in_utf8(content.getvalue(), answer.charset_encoding))


def in_utf8(content: bytes, charset: str | None) -> bytes:
    """The charset that HTTP states holds for a document that cannot say its own."""
    # Browsers take "ascii" for Windows-1252, but from a program it is more often UTF-8.
    codec = charset and "ascii" not in charset.lower() and codec_for(charset)
    if codec and not _DECLARES_ENCODING.match(content):
        wider, marks = superset(codec)
        with contextlib.suppress(ValueError):  # Servers often state a wrong one.
            return content.decode(wider).translate(marks).encode()
    return content
