"""A file, a pipe or a download as a stream: unzipped, decoded, and with its beginning in view."""

import contextlib
import gzip
import io
import logging
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from lstc.errors import StoryError
from lstc.formats.decoding import encoding_of, superset
from lstc.formats.intake import MAX_STORY_BYTES

_log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
# Room for a story at the limit with every character escaped, or with what a result adds.
MAX_LINE = 16 * MAX_STORY_BYTES
TOO_LONG = f"far over the limit of {MAX_STORY_BYTES:,} bytes a story"

Placed = Iterator[tuple[str, object]]
"""Each record, or what is wrong with it, after its place: "wire.csv:7"."""

_GZIP_MAGIC = b"\x1f\x8b"
_HEAD_BYTES = 1 << 20
_PIECE = 1 << 16
_KEEP_BYTES = "surrogateescape"
# The start of a line of JSON, past any byte order mark, in UTF-8 or UTF-16.
_JSON_LINE = re.compile(rb"(?m)^[\0 \t\xbb\xbf\xef\xfe\xff]*\{")
_UNDECODED = re.compile("[\udc80-\udcff]")


class StreamError(StoryError):
    """The bytes themselves cannot be read. Its message has the place already."""


class InputStream:
    """It is read once, as `bytes` or as text. A fault that ends the reading is a StoryError."""

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None = None) -> None:
        self.name = name
        self.is_download = name.startswith(("http://", "https://"))
        path = urlsplit(name).path if self.is_download else name
        self.suffix = PurePath(path.lower().removesuffix(".gz")).suffix
        self._named_encoding = encoding
        raw = _Previewed(stream, name)
        if raw.head[:2] in (_GZIP_MAGIC, _GZIP_MAGIC[:1]):  # It may be cut anywhere.
            raw = _Previewed(gzip.GzipFile(fileobj=io.BufferedReader(raw)), name)
        self.head = raw.head
        self.bytes: BinaryIO = io.BufferedReader(raw)

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.head, self._named_encoding, self.name)

    @cached_property
    def beginning(self) -> str:
        """Enough of the text to tell its format by."""
        text = self.head[:_PIECE].decode(superset(self.encoding)[0], "replace")
        return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()

    def lines(self) -> Iterator[str]:
        """Each ends in a line feed, however it was saved. An endless one comes in pieces."""
        if self.encoding.startswith("sloppy-"):
            _log.info("%s is not UTF-8, so it is read as Windows-1252.", self.name)
        # Files that were joined with cat keep their byte order marks.
        return (line.removeprefix("\ufeff") or "\n" for line in self._text(by_line=True))

    def pieces(self) -> Iterator[str]:
        """For markup and teletype, in which a stray byte is nearly always Windows-1252's."""
        for piece in self._text(by_line=False):
            yield _UNDECODED.sub(_as_windows_1252, piece)

    def _text(self, by_line: bool) -> Iterator[str]:
        codec, marks = superset(self.encoding)
        text = io.TextIOWrapper(self.bytes, codec, _KEEP_BYTES, None if by_line else "")
        try:
            while piece := text.readline(MAX_LINE) if by_line else text.read(_PIECE):
                yield piece.translate(marks) if marks else piece
        except UnicodeError:
            raise StreamError(f"{self.name}: {self._not_text('file')}.") from None

    def fault_in(self, text: str, what: str) -> StoryError | None:
        """Bad bytes are found record by record, so that they spoil no other."""
        if "\0" in text:
            return StoryError(
                f"the {what} has NUL characters; remove them, "
                "or if the file is UTF-16, give --encoding utf-16-le"
            )
        return self._not_text(what) if not text.isascii() and _UNDECODED.search(text) else None

    def _not_text(self, what: str) -> StoryError:
        encoding = self.encoding.removeprefix("sloppy-").upper()
        return StoryError(
            f"the {what} is not {encoding} text; "
            "save the file as UTF-8, or name its encoding, as in --encoding cp1252"
        )


@contextlib.contextmanager
def opened(file: str | os.PathLike[str], encoding: str | None = None) -> Iterator[InputStream]:
    piped = os.fspath(file) == STANDARD_INPUT
    name = "standard input" if piped else os.fspath(file)
    with contextlib.ExitStack() as stack:
        try:
            stream = stack.enter_context(open(0 if piped else file, "rb", closefd=not piped))
        except OSError as error:
            raise unreadable(name, error) from None
        yield InputStream(stream, name, encoding)


def read_text(file: str | os.PathLike[str]) -> str:
    with opened(file) as source:
        text = "".join(source.lines())
    if source.fault_in(text, "file"):
        raise StoryError(f"{source.name} is not text; save it as CSV or plain text, in UTF-8.")
    return unicodedata.normalize("NFC", text)


def unreadable(name: str, error: OSError) -> StreamError:
    return StreamError(f"{name}: {error.strerror or error}; name a file that you can read.")


def _as_windows_1252(stray: re.Match[str]) -> str:
    import ftfy.bad_codecs  # noqa: F401  # It has a Windows-1252 with no gaps.

    return stray[0].encode(errors=_KEEP_BYTES).decode("sloppy-windows-1252")


class _Previewed(io.RawIOBase):
    """A stream whose head has been read already, and is given again: a pipe cannot seek."""

    def __init__(self, stream: BinaryIO | gzip.GzipFile, name: str) -> None:
        self._name = name
        # `read` would wait for a buffer to fill.
        self._read = getattr(stream, "read1", stream.read)
        head = bytearray()
        while len(head) < _HEAD_BYTES and (more := self._arrived(_HEAD_BYTES)):
            head += more
            json_line = _JSON_LINE.search(head, 0, 4096)
            if head.startswith(_GZIP_MAGIC) or (json_line and b"\n" in head[json_line.end() :]):
                break  # A live feed's next line may be hours away.
        self.head = bytes(head)
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = len(buffer)
        chunk, self._unread = self._unread[:size] or self._arrived(size), self._unread[size:]
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def _arrived(self, size: int) -> bytes:
        try:
            return self._read(size)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise StreamError(
                f"{self._name}: the gzip data is cut short or damaged; copy it again."
            ) from None
        except OSError as error:
            raise unreadable(self._name, error) from None
