"""Read a command's files, reporting bad input and carrying on past it."""

import contextlib
from collections.abc import Iterator, Sequence

import typer

from lstc.errors import TreviError
from lstc.formats.reading import read_stories
from lstc.story import Story
from trevi.cli.output import say

_SHOWN_IN_A_ROW = 10  # A file of the wrong kind fails on every line.


class Refusals:
    def __init__(self) -> None:
        self.count = self._in_a_row = 0

    def add(self, error: TreviError) -> None:
        self.count += 1
        self._in_a_row += 1
        if self._in_a_row <= _SHOWN_IN_A_ROW:
            say(str(error))

    def sum_up(self) -> None:
        """A run of refusals has ended."""
        if self._in_a_row > _SHOWN_IN_A_ROW:
            say(f"The next {self._in_a_row - _SHOWN_IN_A_ROW:,} were refused too.")
        self._in_a_row = 0

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)


@contextlib.contextmanager
def stories_in(files: Sequence[str], labelled: bool = False) -> Iterator[Iterator[Story]]:
    """The good stories. If there was anything else, the command ends with status 1."""
    refusals = Refusals()

    def stories() -> Iterator[Story]:
        story = None
        for story in read_stories(*files, labelled=labelled, on_error=refusals.add):
            refusals.sum_up()
            yield story
        refusals.sum_up()
        if story is None:
            refusals.exit_if_any()  # With nothing to work on, any other error would be noise.

    yield stories()
    refusals.exit_if_any()
