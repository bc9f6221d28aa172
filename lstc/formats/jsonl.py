"""JSON Lines: one story a line, in UTF-8."""

import io
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from lstc.errors import StoryError
from lstc.intake import MAX_STORY_BYTES

# Room for a story at the limit with every character escaped, or with what a result adds.
MAX_LINE = 16 * MAX_STORY_BYTES

# What decoding leaves of bytes that are not UTF-8; UTF-16 shows as NULs.
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")


def records(stream: BinaryIO) -> Iterator[tuple[int, object | StoryError]]:
    """Yield each line's number with its record, or with what is wrong with it."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), start=1):
        if len(line) == MAX_LINE and not line.endswith("\n"):
            cause = f"the line is far over the limit of {MAX_STORY_BYTES:,} bytes a story"
            yield number, StoryError(f"{cause}; write one story a line")
            while line and not line.endswith("\n"):
                line = text.readline(MAX_LINE)
        # Files that were joined with cat keep their byte order marks.
        elif line := line.strip().removeprefix("\ufeff"):
            yield number, _record(line)


def _record(line: str) -> object | StoryError:
    if _NOT_UTF8.search(line):
        return StoryError("the line is not UTF-8 text; save the file with the UTF-8 encoding")
    try:
        record: object = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        cause = f"not JSON at column {error.colno} ({error.msg.removesuffix(' at').lower()})"
        return StoryError(f"{cause}; write one JSON object on each line")
    except (RecursionError, ValueError):
        return StoryError("the JSON is nested too deeply or has too long a number; simplify it")
    return record
