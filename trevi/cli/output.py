"""Results go to standard output, and everything else to standard error."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import rich.progress
from rich.console import Console

from trevi.connectors.outputs.rendering import json_line

T = TypeVar("T")

# A story must not be able to move the cursor, recolour the terminal or reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def wants_table(as_json: bool) -> bool:
    return sys.stdout.isatty() and not as_json


def write_json(record: Mapping[str, object]) -> None:
    write_bytes(json_line(record))


def write_bytes(content: bytes) -> None:
    """Write to standard output, unbuffered."""
    unwritten = memoryview(content)
    while unwritten:
        unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]


def count_of(number: int, singular: str = "story", plural: str = "stories") -> str:
    return f"{number:,} {singular if number == 1 else plural}"


def analysing(analyses: Iterator[T], total: int) -> Iterable[T]:
    """Show progress: as a bar on a terminal, and as a line for each quarter in a log."""
    if sys.stderr.isatty():
        console = Console(stderr=True)
        yield from rich.progress.track(
            analyses, "Analysing", total, console=console, transient=True
        )
        return
    quarters = {total * quarter // 4 for quarter in range(1, 5)} if total >= 1_000 else {total}
    for done, analysis in enumerate(analyses, start=1):
        if done in quarters:
            say(f"Analysed {done:,} of {count_of(total)}.")
        yield analysis
