"""Read stories from files, and say exactly where the bad ones are."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, cast

from lstc.errors import StoryError
from lstc.formats import jsonl
from lstc.intake import admit
from lstc.story import Story

STANDARD_INPUT = "-"
_GZIP_MAGIC = b"\x1f\x8b"


def read_stories(
    *files: str | os.PathLike[str],
    labelled: bool = False,
    on_error: Callable[[StoryError], None] | None = None,
) -> Iterator[Story]:
    """Yield the stories of JSON Lines files, gzipped or not; "-" is standard input.

    A bad line or file raises StoryError, unless there is an `on_error` to hand it to: then
    reading goes on. With `labelled`, a story that comes with no topics field is bad.
    """
    for file in files:
        for place, record in read_records(os.fspath(file)):
            if isinstance(record, dict) and record.get("event") == "gap":
                continue  # A subscriber's output can be read again, and a gap is no story.
            try:
                yield _story(record, labelled)
            except StoryError as error:
                placed = StoryError(f"{place}: {error}.")
                if on_error is None:
                    raise placed from None
                on_error(placed)


def _story(record: object, labelled: bool) -> Story:
    if isinstance(record, StoryError):
        raise record
    story = admit(record)
    if labelled and story.source_topics is None:
        raise StoryError("the story has no labels; give it 'topics', a list that may be empty")
    return story


def read_records(file: str) -> Iterator[tuple[str, object]]:
    name = "standard input" if file == STANDARD_INPUT else file
    line = 0
    try:
        with open(
            0 if file == STANDARD_INPUT else file, "rb", closefd=file != STANDARD_INPUT
        ) as raw:
            for line, record in jsonl.records(_unzipped(raw)):
                yield f"{name}:{line}", record
    except (gzip.BadGzipFile, EOFError, zlib.error):
        yield (
            f"{name}:{line + 1}",
            StoryError("the gzip data is cut short or damaged; copy it again"),
        )
    except OSError as error:
        yield name, StoryError(f"{error.strerror}; name a JSON Lines file that you can read")


def _unzipped(raw: io.BufferedReader) -> BinaryIO:
    return cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == _GZIP_MAGIC else raw
